"""Find the table in a JSON document, whichever way a provider's service lays it out."""

import re
from typing import Any, TypeAlias

from stes.io.tables import names, terms
from stes.io.tables.cells import COMPACT_DATE, DATE_LIKE, is_value

Records: TypeAlias = list[dict[str, Any]]

_TIME = re.compile(f"{DATE_LIKE}|{COMPACT_DATE}|(19|20)\\d\\d(0[1-9]|1[0-2])$|1\\d{{9}}(000)?$")


def records_in(content: Any) -> Records:
    """Return the largest table in a JSON document, with a dictionary for each row.

    >>> records_in({"hourly": {"time": ["2020-01-01", "2020-01-02"], "rain": [0, 2]}})[1]
    {'time': '2020-01-02', 'rain': 2}
    >>> records_in([["date", "rain"], ["2020-01-01", 0]])
    [{'date': '2020-01-01', 'rain': 0}]
    >>> records_in({"rain": {"20200101": 0, "20200102": 2}})[1]
    {'time': '20200102', 'rain': 2}
    """
    if isinstance(content, dict):
        if rows := _by_time(content):
            return rows
        tables = [*map(records_in, content.values()), _from_columns(content), _named_rows(content)]
        return max(tables, key=lambda records: sum(map(len, records)))
    if not (isinstance(content, list) and content):
        return []
    if _are_rows(content) and all(isinstance(n, str) and not is_value(n) for n in content[0]):
        return [dict(zip(content[0], row, strict=True)) for row in content[1:]]
    if _are_rows(content) and len(content[0]) == 2 and _is_time(content[0][0]):
        return [{"time": time, "value": value} for time, value in content]
    if not all(isinstance(item, dict) for item in content):
        return []
    # Each station of a reply may have its own list of times, or each time its list of values.
    inner = records_in(content[0])
    if not inner or not ("value" in inner[0] or _has_time(inner[0]) > _has_time(content[0])):
        return list(content)
    flat = (
        {k: v for k, v in outer.items() if not (isinstance(v, list) or records_in(v))}
        for outer in content
    )
    pairs = zip(flat, map(records_in, content), strict=True)
    return [outer | record for outer, records in pairs for record in records]


def _has_time(record: dict[str, Any]) -> bool:
    return any(names.key(name) in terms.TIME or terms.says_time(name) for name in record)


def _is_time(cell: Any) -> bool:
    return bool(_TIME.match(str(cell)))


def _are_times(keys: Any) -> bool:
    return len(keys) > 1 and all(map(_is_time, keys))


def _is_plain(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _are_rows(content: Any) -> bool:
    are_lists = isinstance(content, list) and all(isinstance(row, list) for row in content)
    return are_lists and len(set(map(len, content))) == 1


def _from_columns(content: dict[str, Any]) -> Records:
    """Read a list of times, and lists of as many values."""
    lists = {k: v for k, v in content.items() if isinstance(v, list) and all(map(_is_plain, v))}
    times = next((v for k, v in lists.items() if _has_time({k: v}) or _are_times(v[:5])), [])
    columns = {name: cells for name, cells in lists.items() if len(cells) == len(times)}
    rows = zip(*columns.values(), strict=True) if len(columns) > 1 else ()
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _named_rows(content: dict[str, Any]) -> Records:
    """Read a list of rows, whose columns another list names, as `columns` and `data` do."""
    for rows in filter(_are_rows, content.values()):
        for named in content.values():
            other = named.split(",") if isinstance(named, str) and "," in named else named
            if isinstance(other, list) and other is not rows and len(other) == len(rows[0]):
                header = [each.get("name") if isinstance(each, dict) else each for each in other]
                if all(isinstance(name, str) for name in header):
                    return [dict(zip(map(str, header), row, strict=True)) for row in rows]
    return []


def _by_time(content: dict[str, Any]) -> Records:
    """Read values whose keys are times, within or around the keys for variables or sites."""
    inner = [each for each in content.values() if isinstance(each, dict)]
    if inner and len(inner) == len(content) and all(map(_are_times, inner)):
        times = dict.fromkeys(time for each in inner for time in each)
        content = {t: {name: each.get(t) for name, each in content.items()} for t in times}
    if not _are_times(content):
        return []
    rows: Records = []
    for time, held in content.items():
        values = held if isinstance(held, dict) else {"value": held}
        sites = {site: each for site, each in values.items() if isinstance(each, dict)}
        by_site = [{"time": time, "site": site} | each for site, each in sites.items()]
        rows += by_site or [{"time": time} | values]
    return rows
