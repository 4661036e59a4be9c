"""Find the units of measurement that a table states in its header or in a unit column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stes.io.tables import names, terms
from stes.io.tables.cells import UNIT
from stes.io.tables.table import Table
from stes.runtime import InputError, listing


@dataclass(frozen=True)
class SharedUnit:
    """This is a table's single stated unit, which could apply to any of several columns."""

    unit: str
    column: str
    source: str
    candidates: tuple[str, ...]


def unit_key(unit: str) -> str:
    """Normalize a unit so that variants such as "mg/L" and "mg / l" compare equal."""
    return unit.replace("L", "l").replace(" ", "")


def unit_of(table: Table, name: str) -> str:
    """Return a column's unit, from the units row or from brackets or a comma after its name."""
    if name.isidentifier():
        return table.units.get(name, "")
    stated = names.bracketed(name), *re.findall(r", ([^,(]+?) *(?:\(|$)", name)[:1]
    return table.units.get(name) or next(filter(UNIT.fullmatch, stated), "")


def is_unit(name: str) -> bool:
    """Return whether a column is named for the units of the values, or of one column of them."""
    return bool(re.search(r"^unit|(units?|uom)(name|code)?$", names.key(name)))


def unit_columns(
    table: Table, columns: Sequence[str], value: str | None
) -> tuple[dict[str, str], SharedUnit | None]:
    """Map each value column to the column that gives its unit in each row.

    A column named just `unit` belongs to `value`, the main column of values, if there is one. The
    second result is a unit that the table states without saying which column it applies to.
    """
    stems = {name: names.stem(name) for name in columns}
    found = {
        name: unit
        for name, stem in stems.items()
        if (unit := table.find([f"{stem}unit", f"{stem}units", f"{stem}uom", f"unit{stem}"]))
    }
    after = table.following(value) if value and value not in found else []
    shared = table.find(terms.UNIT) or next(filter(is_unit, after), None)
    if shared is None or shared in found.values():
        return found, None
    if value:
        return found | {value: shared}, None
    others = [name for name in columns if name not in (shared, *found, *found.values())]
    others = [name for name in others if table.shows(name, r"\d")]
    if not (others and (units := _units_in(table, shared))):
        return found, None
    if len(others) == 1:
        return found | {others[0]: shared}, None
    if len(units) > 1:
        raise _unclear(f"{shared} in {table.source} has {listing(units)}", shared, units[0], others)
    return found, SharedUnit(units[0], shared, table.source, tuple(others))


def table_unit(table: Table) -> tuple[str | None, str]:
    """Return the unit column of a one-variable table and its unit, or (None, "")."""
    column = table.find(terms.UNIT)
    if column is None or not (units := _units_in(table, column)):
        return None, ""
    if len(units) > 1:
        raise InputError(
            f"{column} in {table.source} has {listing(units)}. "
            f'Read one unit at a time: `where={{"{column}": "{units[0]}"}}`.'
        )
    return column, units[0]


def check_shared(stated: Sequence[SharedUnit]) -> None:
    """Raise an error if files state different units that may apply to the same column."""
    earliest: dict[str, SharedUnit] = {}
    for later in stated:
        for name in later.candidates:
            first = earliest.setdefault(names.key(name), later)
            if unit_key(first.unit) != unit_key(later.unit):
                found = f"{first.unit} in {first.source} but {later.unit} in {later.source}"
                raise _unclear(
                    f"{first.column} is {found}", first.column, first.unit, later.candidates
                )


def _units_in(table: Table, column: str) -> list[str]:
    """Return a column's distinct units, or none if it holds other "units" such as wards."""
    texts = table.unique_texts(column).tolist()
    if 2 * sum(bool(UNIT.fullmatch(text)) for text in texts) < len(texts):
        return []
    return list({unit_key(text): text for text in texts}.values())


def _unclear(found: str, column: str, unit: str, candidates: Sequence[str]) -> InputError:
    return InputError(
        f"{found}, and may describe any of {listing(candidates)}. Rename it after its column, as "
        f'in {candidates[0]}_unit, or read one unit at a time: `where={{"{column}": "{unit}"}}`.'
    )
