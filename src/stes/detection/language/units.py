"""The conversion of a rule's thresholds, such as 30 degC, to the units of the series, with Pint."""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from stes.detection.language.rule import Comparison, Quantity
from stes.runtime import InputError

_SPELLINGS = {
    r"(?:°|deg(?:rees?)?)?[ _]?([CF])": r"deg\1",
    "cfs": "ft3/s",
    "cms|cumecs": "m3/s",
    "mb": "mbar",
    "kts?": "knot",
}
"""Spellings that are common in files, but that Pint lacks or reads as something else."""
_PER_DAY = r"\s*/\s*d(ay)?$|\s+d(ay)?\^?-1$"


@dataclass(frozen=True)
class Measure:
    """What the values of a variable measure, after any aggregation and rolling windows."""

    units: str
    """The units that the series states for its samples, or an empty text."""
    seconds: float | None
    """The time for which one sample stands, or None if that varies."""
    is_sum: bool

    @property
    def result_units(self) -> str:
        """The units of the values. A sum of rates has none, unless they are daily and per day."""
        if not self.is_sum:
            return self.units
        units = re.sub(_PER_DAY, "", self.units) if self.seconds == 86_400 else self.units
        return "" if re.search(r"/|[a-z]\^?-1| per ", units) else units

    def in_series_units(self, rule: Comparison) -> Comparison:
        """Return a comparison with its threshold, if that has a unit, in the series' units."""
        quantity = rule.other
        if not isinstance(quantity, Quantity):
            return rule
        unit = _unit(quantity.unit)
        if not self.units:
            raise InputError(
                f'The rule has "{rule}", but the series states no units for {rule.variable.name}. '
                "Give a bare number in the data's own units."
            )
        is_rate = unit.dimensionality.get("[time]") == -1
        if self.is_sum and (is_rate or converted(0.0, quantity.unit, self.units, self.seconds)):
            raise InputError(
                f'In "{rule}" the values are sums, so the threshold must be an amount, such as '
                "50 mm. For a rate or a temperature, take the mean."
            )
        number = converted(quantity.number, quantity.unit, self.units, self.seconds)
        return replace(rule, other=float(f"{number:.13g}"))


def converted(values: Any, unit: str, target: str, seconds: float | None = None) -> Any:
    """Convert values from `unit` to `target`. A kilogram of water per m² is a millimetre.

    With the `seconds` for which a value stands, amounts and rates convert to each other too.
    """
    make = _registry().Quantity
    quantity, wanted = make(values, _unit(unit)), _unit(target)
    density, duration = make(1000.0, "kg/m**3"), make(seconds or 1.0, "s")
    for timed in (0, 1, -1) if seconds else (0,):
        for weighed in (0, 1, -1):
            factor = density**weighed * duration**timed
            if quantity.dimensionality * factor.dimensionality == wanted.dimensionality:
                return (quantity * factor if timed or weighed else quantity).to(wanted).magnitude
    raise InputError(
        f"A threshold in {unit} cannot be converted to the series' {target}. Give it in units of "
        "the same kind, or as a bare number."
    )


def _unit(text: str) -> Any:
    spelled = text
    for pattern, usual in _SPELLINGS.items():
        spelled = re.sub(rf"^(?:{pattern})$", usual, spelled)
    # Pint evaluates arithmetic, and a tower of powers would never finish.
    is_simple = len(text) < 60 and not re.search(r"\d{3}|(\^|\*\*)[\W\d]*(\^|\*\*)", text)
    try:
        if is_simple:
            return _registry().Unit(spelled)
    except Exception:  # Pint's parser raises errors of many unrelated classes.
        pass
    raise InputError(
        f'"{text}" is no known unit. Write units as in degC, K, mm/day, m3/s or kg m-2 s-1, and '
        "join comparisons with and or or."
    )


@cache
def _registry() -> Any:
    from cf_xarray.units import units

    return units
