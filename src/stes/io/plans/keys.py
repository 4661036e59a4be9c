"""Find the columns that, with the time, identify a row of series: its site and its groups."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stes.io.plans import evidence
from stes.io.plans.common_words import is_common
from stes.io.plans.series_plan import Choices, SeriesPlan
from stes.io.series.units import is_unit
from stes.io.tables import names, terms
from stes.io.tables.positions import position_columns
from stes.io.tables.table import Table
from stes.runtime import InputError, Ints, listing, warn

_PAIR = r"[(\[]?-?\d+\.\d+, ?-?\d"
_NOTES = names.keys("note notes comment comments remark remarks")
_MOST_SPLIT = 2000
"""Groups make no more than about this many variables, unless `parameter=` asks for them."""
_MOST_LABELS = 2000
_CYCLES = ((1, 12), (1, 31), (1, 52), (1, 53), (1, 365), (1, 366), (0, 23), (1, 24), (0, 2300))
"""These are the ranges of months, days, weeks and hours."""


def named_site(plan: SeriesPlan, choices: Choices) -> list[str]:
    """Return the column that is named for the site ids, or else the two coordinates, or none."""
    table, rest = plan.table, [name for name in plan.values if name not in plan.parameter]
    if choices.site:
        return table.several("site", choices.site)
    if choices.layout in ("wide", "per-file"):
        return []
    times_repeat = len(plan.times) < len(table)
    usual = [table.find([key]) for key in (*terms.SITE, "id", "code", *terms.NAME, *terms.AREA)]
    first, others = usual[: len(terms.SITE)], usual[len(terms.SITE) :]
    first = [name for name in first if name and not table.mostly(name, _PAIR)]
    first += [name for name in rest[:60] if terms.says_site(name)]
    if not first:
        others = [*_recurring_place(plan, choices, rest, terms.SITE_WORDS), *others]
    # In a wide table, "Gauge" and "City" may themselves be sites, above their values.
    for site in (name for name in (*first, *others) if name and name in rest):
        sample = table.sample(site)
        if not sample and choices.is_whole and len(table) >= evidence.ENOUGH_ROWS:
            continue
        if times_repeat and site not in first and _numbers_rows(plan, choices, site):
            continue
        if not times_repeat and names.key(site) in ("stations", "sites") and table.shows(site, ","):
            continue  # which lists the sources of one record
        if not table.mostly(site, r"-?[\d.,]+$") or len(set(sample)) == 1:
            return [site]
        if times_repeat or (site in first and all(map(str.isdigit, sample))):
            return [site]
    positions = position_columns(table)
    is_stated = bool(table.above and positions) and table.excerpt().count(*positions.values()) == 1
    is_known = positions and not is_stated and all(map(table.sample, positions.values()))
    if is_known and (times_repeat or "lon" in positions):
        return list(positions.values())
    return _recurring_place(plan, choices, rest, terms.PLACE_WORDS)


def _recurring_place(
    plan: SeriesPlan, choices: Choices, rest: Sequence[str], words: frozenset[str]
) -> list[str]:
    """Return the finest column of labels that has one of these words, if its places recur."""
    table = plan.table
    if not choices.is_whole or len(table) < evidence.ENOUGH_ROWS:
        return []
    named = (name for name in rest[:60] if names.parts(name) & words)
    places = [n for n in named if evidence.is_label(table, n) and not table.mostly(n, _PAIR)]
    places = [name for name in places if 1 < table.count(name) <= len(table) / 3]
    are_unique = len(plan.times) == len(table)
    if not places or (plan.time and are_unique and evidence.is_regular(table, plan.time)):
        return []  # one logger's record, whose labels are observations
    return [max(places, key=table.count)]


def _numbers_rows(plan: SeriesPlan, choices: Choices, name: str) -> bool:
    """Return whether no id comes again at another time, as a site's would in a whole record."""
    is_long = choices.is_whole and len(plan.table) >= evidence.ENOUGH_ROWS and len(plan.times) > 1
    return is_long and plan.table.count(name) == len(plan.table)


def with_keys(plan: SeriesPlan, choices: Choices) -> SeriesPlan:
    """Give a role to the columns that tell apart the rows of one time, site and parameter.

    Those that name places belong to the site. Other labels, such as age groups, each make a
    variable. Numbers, which may be depths or replicates, are left for the user to settle.
    """
    table, known = plan.table, [*plan.site, *plan.parameter]
    is_open = not plan.site and choices.layout in (None, "long")
    if choices.layout == "wide" or len(plan.times) == len(table):
        return plan
    columns = [name for name in plan.values[: evidence.MOST_WEIGHED] if name not in known]
    columns = [name for name in columns if names.stem(name) not in _NOTES]
    columns = [name for name in columns if not table.shows(name, r"^-?\d*[.,:]\d")]
    if not is_open:
        may_split = choices.is_whole and not (choices.combines_repeats or table.provider.name)
        labels = (name for name in columns if may_split and evidence.is_label(table, name))
        columns = [name for name in labels if not terms.is_flag(name) and not is_unit(name)]
        if not columns:
            return plan
    keys = plan.steps.astype(np.int64)
    keys += len(plan.times) * table.distinct(*known)[0].astype(np.int64) if known else 0
    found = _key_in_words(plan, keys, columns)
    places = [name for name in found if _is_place(plan, name)] if is_open or plan.site else []
    candidates = [name for name in found if not is_group(table, name)]
    if is_open and candidates and not places:
        rivals = evidence.key_columns(table, keys, _without(columns, found))
        places = _only_site(plan, candidates, rivals)
    if places:
        warn(f"Took {listing(places)} as naming the sites, which tells apart the rows of a time.")
    others = _without(found, places)
    if others and table.count(*others) * len(plan.values) > _MOST_SPLIT:
        others = []  # so that the reader names them, and the user chooses
    if others:
        warn(f"Each {' and '.join(others)} in {table.source} makes a variable of its own.")
    count = table.count(*places) if places else 0  # a county's name may recur in another state
    site = [name for name in plan.site if not places or table.count(*places, name) > count]
    # A plain "Name" that comes with every place names what was measured there.
    plain = [name for name in site if places and names.key(name) == "name"]
    crossed = [name for name in plain if 2 * table.count(*places, name) > count * table.count(name)]
    site, parameter = _without(site, crossed), [*plan.parameter, *crossed, *others]
    return _with_enclosing_area(replace(plan, site=[*site, *places], parameter=parameter), columns)


def _key_in_words(plan: SeriesPlan, keys: Ints, columns: Sequence[str]) -> list[str]:
    """Find the key, preferring labels to a code for each series, which says less than they do."""
    table, found = plan.table, evidence.key_columns(plan.table, keys, columns)
    if not plan.site or len(found) != 1 or terms.says_place(found[0]):
        return found
    if table.count(*found, *plan.site) > table.count(*found):
        return found
    labels = [name for name in columns if table.count(name) < table.count(*found)]
    return evidence.key_columns(table, keys, labels) or found


def _with_enclosing_area(plan: SeriesPlan, columns: Sequence[str]) -> SeriesPlan:
    """Add the larger area to a site's name where a few places share it, as counties do."""
    table, site = plan.table, plan.site
    if len(site) != 1 or terms.says_site(site[0]) or not evidence.is_label(table, site[0]):
        return plan
    areas = (name for name in columns if terms.says_place(name) and name not in plan.parameter)
    for area in (name for name in areas if table.count(name) < table.count(*site)):
        if table.count(area, *site) > table.count(*site):
            before, after = (_count_keys(plan, each) for each in (site, [area, *site]))
            if 2 * (len(table) - after) < len(table) - before:
                warn(f"Several places share a {site[0]}, so the sites are named with their {area}.")
                return replace(plan, site=[*site, area])
    return plan


def _count_keys(plan: SeriesPlan, site: Sequence[str]) -> int:
    codes = plan.table.distinct(*site, *plan.parameter)[0].astype(np.int64)
    return len(pd.unique(codes * len(plan.times) + plan.steps))


def _is_place(plan: SeriesPlan, name: str) -> bool:
    """Return whether a column is named for places, or divides areas, as towns do their regions."""
    table = plan.table
    if terms.says_place(name):
        return True
    if len(plan.site) != 1 or is_group(table, name):
        return False
    is_area = terms.says_place(plan.site[0]) and not terms.says_site(plan.site[0])
    is_nested = table.count(name, *plan.site) <= 1.1 * table.count(name)  # a few may straddle two
    return is_area and is_nested and table.count(name) > table.count(*plan.site) > 1


def is_group(table: Table, name: str) -> bool:
    """Return whether a column divides people or things, by its name or by its ordinary words."""
    if terms.says_place(name):
        return False
    if terms.says_group(name):
        return True
    labels = table.excerpt().unique_texts(name)[:_MOST_LABELS]
    return 2 * sum(map(is_common, labels)) > len(labels)


def with_row_keys(plan: SeriesPlan, columns: Sequence[str]) -> SeriesPlan:
    """Give a role to the labels that tell apart a site's rows, where the times are columns."""
    table, key = plan.table, list(plan.site)
    for name in sorted(columns, key=lambda name: not terms.says_place(name)):
        if evidence.is_label(table, name) and table.count(*key, name) > table.count(*key):
            key.append(name)
    places = [name for name in key[1:] if terms.says_place(name)]
    if table.count(*key) < len(table):
        return plan
    if groups := _without(key[1:], places):
        warn(f"Each {' and '.join(groups)} in {table.source} makes a variable of its own.")
    return replace(plan, site=[*plan.site, *places], parameter=groups)


def _without(columns: Sequence[str], unwanted: Sequence[str]) -> list[str]:
    return [name for name in columns if name not in unwanted]


def _only_site(plan: SeriesPlan, found: list[str], rivals: list[str]) -> list[str]:
    """Take a key for the sites, unless another may be, or it counts like a part of the time."""
    table = plan.table
    numbers = [pd.to_numeric(table.unique_texts(name), errors="coerce") for name in found]
    are_cycles = all((each.min(), each.max()) in _CYCLES for each in numbers)
    if plan.time and are_cycles and not terms.says_id(found[0]):
        raise InputError(
            f"{found[0]} of {table.source} counts from {numbers[0].min():g} to "
            f"{numbers[0].max():g}. If it is a part of the time, give "
            f'`time="{",".join([*plan.time.columns, *found])}"`, and if it numbers sites, '
            f'`site="{found[0]}"`.'
        )
    found = found + [other for other in rivals[:1] if table.count(other) != table.count(found[0])]
    if len(found) > 1:
        options = " or ".join(f'`site="{name}"`' for name in found)
        raise InputError(
            f"The sites of {table.source} could be {listing(found)}. Give {options}. If all rows "
            f'are of one site, give `parameter="{",".join(found)}"`.'
        )
    return found
