"""Derive a site id from a file's path when the file has no site column."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from stes.io.tables import names, terms


def site_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """Name each file's site after the file, or its folder if the name identifies no site.

    >>> list(site_titles({"A/data.csv": "data", "B/data.csv": "data"}).values())
    ['A', 'B']
    >>> list(site_titles({"2019/A.csv": "A", "2020/A.csv": "A"}).values())
    ['A', 'A']
    """
    folders: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for source, title in titles.items():
        folders[title][source] = Path(source).absolute().parent.parts
    found = dict(titles)
    for title, namesakes in folders.items():
        if len(folders) == 1 or _is_no_site(title):
            shared = set.intersection(*map(set, namesakes.values()))
            for source, parts in namesakes.items():
                own = [part for part in parts if part not in shared and not _is_no_site(part)]
                found[source] = "/".join(own) or title
    return found


def _is_no_site(name: str) -> bool:
    """Return whether a file or folder name is a year, date or quantity rather than a site."""
    is_period = re.fullmatch(r"(19|20)\d\d([-_]\d\d){0,2}", name)
    return bool(is_period) or names.key(name) in ("data", *terms.QUANTITY_WORDS)
