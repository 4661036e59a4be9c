"""Plan how a table is read as series: its layout, its times and its sites."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stes.io.plans import evidence, keys, wide
from stes.io.plans.series_plan import Choices, SeriesPlan
from stes.io.plans.variables import find_parameter, with_variables
from stes.io.providers.adapting import adapted
from stes.io.series.sites import rows_for
from stes.io.series.units import table_unit
from stes.io.series.yearbooks import is_summary, melt_yearbook
from stes.io.tables import names, terms
from stes.io.tables.cells import DATE_LIKE, FULL_DATE, UNNAMED
from stes.io.tables.numbers import read_numbers
from stes.io.tables.positions import position_columns, with_positions
from stes.io.tables.table import Table
from stes.io.times.columns import TimeColumns
from stes.io.times.numeric_times import check_plain_numbers
from stes.io.times.reading import distinct_times
from stes.runtime import Bools, InputError, Ints, counted, listing, warn

_TIME_NAMES = frozenset(
    terms.TIME + terms.CLOCK + terms.ZONE + terms.YEAR + terms.MONTH + terms.DAY
    + terms.DAY_OF_YEAR + terms.MINUTE + ("calendar", "wateryear", "season", "weekday", "week")
    + names.keys("day_of_week dow day_name month_name wochentag dia_semana")
) - {"step", "period", "valid"}  # fmt: skip
_TOTAL = (
    r"(grand |annual )?tota|sum|gesamt|insgesamt|all[aet]?\b|tod[oa]s\b|tous\b|ensemble|yhteensä"
    r"|kaikki|annu[ae]l|anual|(\w+ )?year$|jahr$|[合総总][計计数]|[합총]계"
    r"|[a-z]{3}[^\w ][a-z]{3}\b"
)
_TIME_LIKE = re.compile(rf"{DATE_LIKE}|-?\d")


def plan_series(table: Table, choices: Choices) -> SeriesPlan:
    """Decide the layout of a table that has times, and the role of each of its columns."""
    if choices.is_transposed(table):
        return _transposed(table, choices)
    table = with_positions(adapted(table, keep_flagged=choices.keep_flagged))
    if (time := choices.time_of(table)) is None:
        raise InputError(f"Name the column of times with `time=`. {table.contents()}")
    time.check_rivals('`time="NAME"`')
    layout = choices.layout or (None if choices.site else table.provider.layout)
    choices = replace(choices, layout=layout, site=choices.site or table.known("site"))
    table, time = melt_yearbook(table, time, is_wide=layout == "wide")
    if choices.is_whole and not choices.time:
        time = evidence.with_hidden_clock(table, time)
    table, steps, times = without_blanks(*_timed(table, time), "time")
    if choices.is_whole:
        check_plain_numbers(table, time, times)
    rest = _besides_time(table, time, is_one_time=len(times) == 1)
    plan = SeriesPlan(table=table, layout="long", values=rest, time=time, steps=steps, times=times)
    plan = replace(plan, parameter=find_parameter(table, rest, choices))
    plan = keys.with_keys(replace(plan, site=keys.named_site(plan, choices)), choices)
    if plan.site:
        return with_variables(plan, choices)
    if layout == "long":
        raise _no_site(table)
    positions = position_columns(table) if table.above else {}
    rest = [name for name in rest if name not in positions.values()]
    if not rest:
        raise InputError(f"There is a time but no values. {table.contents()}")
    rest = [name for name in rest if not terms.is_flag(name) or name in choices.variables] or rest
    if layout == "per-file" or (layout is None and _is_one_site(plan, rest, choices)):
        if layout is None:
            warn(
                "No column names a site, so each file or sheet is taken as one. "
                'If each column is a site, give `layout="wide"`.'
            )
        return with_variables(replace(plan, layout="per-file"), choices)
    unit_column = table_unit(table)[0]
    parameter = table.find(terms.PARAMETER)
    others = unit_column, (parameter if parameter and table.count(parameter) == 1 else None)
    sites = _without_summaries(table, [name for name in rest if name not in others] or rest)
    if layout is None and _has_labels_beside_numbers(table, sites[:10]):
        raise _no_site(table)
    return replace(plan, layout="wide", values=sites)


def _timed(table: Table, time: TimeColumns) -> tuple[Table, Ints, pd.Index]:
    """Parse the times. One that is no date does no harm in a row of totals, or in an empty one."""
    try:
        return table, *distinct_times(table, time)
    except InputError:
        is_empty = np.ones(len(table), bool)
        for name in table.columns:
            if name not in time.columns and is_empty.any():
                is_empty &= ~table.matches(name, r".*\w")
        is_total = _are_totals(table, time)
        if (is_empty | is_total).all() or not (is_empty | is_total).any():
            raise
    found = distinct_times(kept := table.take(~(is_empty | is_total)), time)
    for rows, what in ((is_empty, "no value"), (is_total, "totals of longer periods")):
        if rows.any():
            warn(f"Left out the rows with {what}, at {table.at(np.flatnonzero(rows))}.")
    return kept, *found


def _are_totals(table: Table, time: TimeColumns) -> Bools:
    """Return which rows have a word such as Total for their time, or a year among its months."""
    found = np.any([table.matches(name, _TOTAL) for name in time.columns], axis=0)
    if time.date and not table.shows(time.date, FULL_DATE.pattern):
        found |= table.matches(time.date, r"(19|20)\d\d(JJ00|KW0[1-4])?$")
    return np.asarray(found & (2 * found.sum() < len(table)))


def without_blanks(
    table: Table, codes: Ints, labels: pd.Index, what: str
) -> tuple[Table, Ints, pd.Index]:
    """Drop the rows whose site or time is blank, and recode the rest to distinct labels."""
    recoded, distinct = pd.factorize(labels)
    if len(distinct) == len(labels):
        return table, codes, labels
    codes = recoded[codes]
    if (codes < 0).all():
        raise InputError(f"No row of {table.source} has a {what}.")
    if len(blank := np.flatnonzero(codes < 0)):
        warn(f"Left out {counted(len(blank), 'row')} with no {what}, at {table.at(blank)}.")
    return table.take(codes >= 0), codes[codes >= 0], distinct


def _transposed(table: Table, choices: Choices) -> SeriesPlan:
    dated = list(filter(_TIME_LIKE.match, table.columns))
    others = [name for name in table.columns if not _TIME_LIKE.match(name)]
    if not (dated and others):
        raise InputError(f"Expected site ids, then a column for each time. {table.contents()}")
    labels = [name for name in others if evidence.is_label(table, name)]
    ids = (name for name in others if table.count(name) == len(table))
    ids = (name for name in ids if not (labels and _counts_rows(table, name)))
    places = [name for name in others if terms.says_place(name) and table.count(name) > 1]
    site = (
        choices.site
        or table.find(terms.SITE)
        or next(ids, max(places, key=table.count, default=others[0]))
    )
    site = table.named("site", site)
    if (
        not (choices.site or choices.layout)
        and keys.is_group(table, site)
        and table.count(site) == len(table)
    ):
        warn(f"Each {site} in {table.source} makes a variable of its own.")
        return SeriesPlan(table=table, layout="transposed", values=dated, parameter=[site])
    others.remove(site)
    plan = SeriesPlan(table=table, layout="transposed", values=dated, site=[site])
    if choices.parameter:
        plan = replace(plan, parameter=table.several("parameter", choices.parameter))
    elif choices.is_whole and not choices.combines_repeats:
        plan = keys.with_row_keys(plan, others)
    used = {*plan.site, *plan.parameter}
    return replace(plan, attributes=[name for name in others if name not in used])


def _counts_rows(table: Table, name: str) -> bool:
    """Return whether a column with no name, or a technical one, just numbers the rows."""
    is_nameless = UNNAMED.fullmatch(name) or name.startswith("_")
    return bool(is_nameless) and table.is_numeric(name) and evidence.is_row_id(table, name)


def _besides_time(table: Table, time: TimeColumns, is_one_time: bool) -> list[str]:
    """Return the columns that are neither parts of the time, nor row ids, nor to be ignored.

    Short names such as T, MO and DD are kept, since they may also be variables or sites.
    """
    unwanted = set(table.matching(table.provider.ignore) if table.provider.ignore else ())
    unwanted.update(time.columns)
    ends = (name for name in table.columns[:60] if terms.subject(name) in terms.ENDS)
    unwanted.update(name for name in ends if table.mostly(name, DATE_LIKE))  # of each interval
    for name in table.columns:
        if name in unwanted or names.stem(name) not in _TIME_NAMES or len(names.stem(name)) <= 2:
            continue
        rows = table.excerpt()  # unless it tells apart the rows of a time
        if rows.count(*time.columns, name) < 1.5 * rows.count(*time.columns):
            unwanted.add(name)
    rest = [name for name in table.columns if name not in unwanted]
    unnamed = [name for name in rest if table.has_header and UNNAMED.fullmatch(name)]
    if lost := [name for name in unnamed if name != table.columns[0]]:  # the first numbers the rows
        warn(f"Left out {listing(lost)} of {table.source}, for having no column name.")
    for name in table.matching(r"index|row|no|nr|(object|row|record|obs|f|uu)?id|record"):
        if not is_one_time and evidence.is_row_id(table, name):
            unwanted.add(name)
    return [name for name in rest if name not in unwanted and name not in unnamed]


def _no_site(table: Table) -> InputError:
    return InputError(
        'Name the column of site ids with `site=`, or give `layout="wide"` if each column is a '
        f'site, or `layout="per-file"` if all are of one site. {table.contents()}'
    )


def _is_one_site(plan: SeriesPlan, columns: Sequence[str], choices: Choices) -> bool:
    """Return whether the columns are variables of one site, rather than sites of one variable."""
    table = plan.table
    is_grouped = all(keys.is_group(table, name) for name in plan.parameter)
    if plan.parameter and choices.is_whole and not choices.value and not is_grouped:
        _check_one_site(plan, [name for name in columns[:200] if name not in plan.parameter])
    if plan.parameter or wide.named_for_variables(table, columns[:200]):
        return True
    if not choices.is_whole or len(plan.times) < 0.75 * len(table):
        return False
    listed = (rows_for(sites, pd.Index(columns, dtype="str")) for sites in choices.site_tables)
    if any(map(len, listed)):
        return False
    # No time repeats, so that a column of labels beside the numbers cannot be naming several sites.
    if len(table) > 2 and _has_labels_beside_numbers(table, columns[:12]):
        numeric = list(filter(table.is_numeric, columns))
        fixed = (name for name in columns[:12] if terms.says_place(name) and table.count(name) == 1)
        return len(numeric) == 1 or any(fixed) or wide.hold_variables(table, numeric) is not False
    if (are_variables := wide.hold_variables(table, columns)) is None:
        raise InputError(
            f"Neither the names nor the numbers in {table.source} settle what its columns are. "
            'Give `layout="wide"` if each is a site, or `layout="per-file"` if each is a variable '
            f"of one site. {table.contents()}"
        )
    return are_variables


def _check_one_site(plan: SeriesPlan, columns: Sequence[str]) -> None:
    """Refuse to guess where each row is of one parameter, and the columns may be sites."""
    table, parameter = plan.table, plan.parameter[0]
    numeric = list(filter(table.is_numeric, columns))
    if len(numeric) < 2 or table.find(terms.VALUE) or wide.named_for_variables(table, numeric):
        return
    where = f'`where={{"{parameter}": "{table.sample(parameter)[0]}"}}`'
    raise InputError(
        f"Each row of {table.source} has a {parameter} and several numbers. If each column is a "
        f'site, give `layout="wide"` and pick one {parameter}, as in {where}. If all are of one '
        f'site, give `layout="per-file"`. {table.contents()}'
    )


def _has_labels_beside_numbers(table: Table, columns: Sequence[str]) -> bool:
    numeric = [name for name in columns if table.shows(name, r"^[-+−<>(.,]*\d")]
    others = [name for name in columns if name not in numeric]
    return bool(numeric) and any(read_numbers(table, [name]) is None for name in others)


def _without_summaries(table: Table, columns: Sequence[str]) -> Sequence[str]:
    """Drop a wide table's total and average columns, which are not sites."""
    summaries = list(filter(is_summary, columns))
    if not summaries or len(columns) - len(summaries) < 2:
        return columns
    warn(
        f"Left out {listing(summaries)} of {table.source}, as summing up the other columns. "
        "A site of such a name needs another."
    )
    return [name for name in columns if name not in summaries]
