"""Decide which columns of a long table are variables, their names and units, or site attributes."""

from collections.abc import Sequence
from dataclasses import replace

from stes.io.plans import evidence
from stes.io.plans.series_plan import Choices, SeriesPlan
from stes.io.series.units import is_unit, unit_columns
from stes.io.tables import names, terms
from stes.io.tables.numbers import read_numbers
from stes.io.tables.positions import position_columns
from stes.io.tables.table import Table
from stes.runtime import InputError

_SITE_NAMES = frozenset(terms.SITE + terms.NAME)
_ATTRIBUTE_NAMES = frozenset(terms.AREA + terms.SITE_METADATA)


def find_parameter(table: Table, rest: Sequence[str], choices: Choices) -> list[str]:
    """Return the columns that say which variable a row holds, as in a table of samples."""
    if choices.parameter:
        return table.several("parameter", choices.parameter)
    if choices.layout == "wide":
        return []
    named = [name for name in rest[:60] if names.tokens(name) & terms.PARAMETER_WORDS]
    labelled = (name for name in named if table.sample(name) and not table.is_numeric(name))
    column = table.find(terms.PARAMETER) or next(labelled, None)
    if column is None or column not in rest or column == table.get(choices.site or ""):
        return []
    # Beside several columns of numbers, one that names a single parameter splits nothing.
    is_split = choices.value or table.find(terms.VALUE) or table.count(column) > 1
    return [column, *filter(None, map(table.get, table.provider.split_by))] if is_split else []


def with_variables(plan: SeriesPlan, choices: Choices) -> SeriesPlan:
    """Divide a plan's remaining columns into variables, their units, flags and site attributes."""
    table, wanted = plan.table, set(map(names.key, choices.variables))
    positions = list(position_columns(table).values())
    rest = [name for name in plan.values if name not in (*plan.site, *positions, *plan.parameter)]
    free = [name for name in rest if names.key(name) not in wanted]
    attributes = [name for name in free if _is_attribute(plan, name)]
    values = [n for n in rest if n not in attributes and not (n in free and terms.is_flag(n))]
    # With nothing else, a reservoir's elevation or a pump's status is what was observed.
    values = values or [name for name in rest if name != table.find(terms.NAME)][-1:]
    value = table.named("value", choices.value) if choices.value else table.find(terms.VALUE)
    if plan.parameter and not value and any(map(is_unit, table.columns[:60])):
        value = evidence.value_column(table)
    if plan.parameter and not value:
        numeric = [name for name in values if table.is_numeric(name)]
        values = [name for name in numeric if name != table.find(terms.LIMIT)] or values
        value = values[0] if len(values) == 1 else None
    units, shared = unit_columns(table, values, value)
    if value and (plan.parameter or choices.value):
        values = [value]
    values = [name for name in values if name not in units.values()]
    fixed = [name for name in values if name in free and _describes_sites(plan, name)]
    if len(fixed) < len(values):
        attributes, values = attributes + fixed, [name for name in values if name not in fixed]
    if not values:
        raise InputError(f"There are sites and times but no values. {table.contents()}")
    return replace(
        plan,
        values=values,
        units={name: units[name] for name in values if name in units},
        shared_unit=shared,
        attributes=[name for name in attributes if name not in values] + positions,
    )


def _is_attribute(plan: SeriesPlan, name: str) -> bool:
    """Return whether a column is named like a site attribute, and stays the same within sites."""
    table = plan.table
    if names.stem(name) in _SITE_NAMES or name in table.site_columns:
        return True
    is_named = names.stem(name) in _ATTRIBUTE_NAMES or terms.says_id(name)
    if is_named or names.words(name)[:1] in (["elevation"], ["elev"]):
        if plan.site:
            return not evidence.varies_within(table, plan.site, name)
        return table.count(name) == 1
    return False


def _describes_sites(plan: SeriesPlan, name: str) -> bool:
    """Return whether a column has one label for each site, throughout that site's rows."""
    table = plan.table
    if table.is_numeric(name) or terms.quantity(name) or table.cells[name].null_count:
        return False
    sites = table.count(*plan.site) if plan.site else 1
    if sites == len(table) or table.excerpt().count(name) > sites:
        return False
    is_fixed = table.count(name) == 1 or table.count(*plan.site, name) == sites
    return is_fixed and read_numbers(table.excerpt(), [name]) is None
