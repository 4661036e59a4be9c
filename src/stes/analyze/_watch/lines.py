"""This module formats a stream's alerts, events and similarities as JSON lines."""

import json
from typing import Any

import numpy as np
import pandas as pd

from stes.compare import ALERT_COLUMNS
from stes.model.space import place_columns
from stes.runtime import fits_in_memory

_BYTES_PER_PAIR = 60
"""The line of all similarities takes this much for each pair, while it is copied and encoded."""


def alert_lines(alerts: pd.DataFrame) -> str:
    """Return a line for each alert, in order, with only the keys of its own kind."""
    lines = np.empty(len(alerts), object)
    for kind, rows in alerts.groupby("kind").indices.items():
        keys = ["kind", "time", "type", "case", *place_columns(alerts), *ALERT_COLUMNS[str(kind)]]
        lines[rows] = _records(alerts.iloc[rows][keys]).split("\n")[:-1]
    return "".join(f"{line}\n" for line in lines)


def event_lines(events: pd.DataFrame) -> str:
    """Return a line for each row of an event table."""
    return _records(events.assign(kind="event")[["kind", *events]])


def similarity_line(similarity: pd.DataFrame, latest: Any, *, nearest_only: bool) -> str:
    """Return the line of all pairs' similarities, or that of each site's most similar site."""
    sites = similarity.index.sort_values()
    order = similarity.index.get_indexer(sites)
    values = similarity.to_numpy()[np.ix_(order, order)]
    head = {"kind": "similarity", "time": iso(latest), "sites": sites.tolist()}
    if nearest_only:
        np.fill_diagonal(values, np.nan)
        best = np.nan_to_num(values, copy=False).argmax(axis=1)
        highest = values[np.arange(len(sites)), best].tolist()
        head["kind"] = "nearest"
        head["nearest"] = [
            site if value else None
            for site, value in zip(sites[best].tolist(), highest, strict=True)
        ]
        return json.dumps(head | {"similarity": [value or None for value in highest]}) + "\n"
    what = f"A line of {len(sites):,} sites' similarities"
    fits_in_memory(_BYTES_PER_PAIR * values.size, what, 'Give `similarity="nearest"`.')
    text = pd.DataFrame(values, copy=False).to_json(orient="values", double_precision=15)
    return f'{json.dumps(head)[:-1]}, "similarity": {text}}}\n'


def iso(moment: Any) -> Any:
    """Return a date as ISO 8601 text, and a numeric time as the plainest number."""
    if hasattr(moment, "isoformat"):
        return moment.isoformat()
    return int(moment) if pd.api.types.is_number(moment) and moment == int(moment) else moment


def _records(table: pd.DataFrame) -> str:
    for name in table.columns.intersection(["time", "start", "end", "since"]):
        codes, times = table[name].factorize()
        table = table.assign(**{name: times.map(iso)[codes]})
    text: str = table.to_json(orient="records", lines=True, double_precision=15)
    return text.replace("\\/", "/")
