"""Which arrangements of events recur, and what do they predict? Interval patterns and rules."""

from typing import Any

from stes.analyze._rules.options import CuttingOptions, MiningOptions
from stes.analyze.core.declaration import spelled_out
from stes.analyze.core.execution import SeededExecution
from stes.analyze.core.result import Result
from stes.analyze.core.run import running
from stes.analyze.options.cases import CaseOptions, ColumnOptions
from stes.analyze.options.detecting import DetectOptions
from stes.analyze.options.reading import AnyOptions


@spelled_out
def rules(
    data: Any,
    mining: MiningOptions,
    cutting: CuttingOptions,
    columns: ColumnOptions,
    detecting: DetectOptions,
    cases: CaseOptions,
    reading: AnyOptions,
    execution: SeededExecution,
) -> Result:
    """Mine the arrangements of events in time that recur across cases, and the rules among them.

    Each rule is tested against chance, as by `rule_chance`. The summary and the report give only
    those that pass and are not redundant.

    Parameters
    ----------
    data
        An event table with cases, or series or detected events to cut into cases. Files may also be
        ARFF, or in one of the layouts of interval benchmarks.

    Returns
    -------
    A `Result` with the tables `patterns` and `rules`, and `contrasts` and `occurrences` if asked.

    References
    ----------
    Pray and Ruiz (2005); Webb (2007); Westfall and Young (1993).
    """
    from stes.analyze._rules.preparing import in_cases
    from stes.analyze._rules.report import page
    from stes.analyze._rules.steps import mine

    groups = mining, cutting, columns, detecting, cases, reading, execution
    with running("rules", data, *groups) as run:
        table = in_cases(cases.read(data, reading, detecting, run.client), cutting, columns)
        return run.result(page(mine(table, mining, run)))
