"""Attach a label to each case, such as a class to predict or a group to compare."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from stes.rules.cases.tables import Source, case_codes, case_table
from stes.runtime import InputError, counted, listing, uncollected, warn

Label: TypeAlias = str | pd.Series | Mapping[Any, Any]


@uncollected()
def split_cases(table: Source, *, label: Label) -> tuple[pd.Series, pd.Series]:
    """Split an event table into the `X` and `y` of scikit-learn, with one sample for each case.

    Parameters
    ----------
    table
        An event table with a `case` column, or event matrices, as for `mine_patterns`.
    label
        The source of each case's label: an attribute whose items (`activity=Running`) hold the
        labels, a column, or a mapping from case to label. Cases with no label are left out, with a
        warning.

    Returns
    -------
    X
        A Series that holds each case's own event table. The items of the `label` attribute are
        removed, since they would give the answer away.
    y
        A Series of the cases' labels, with the same index.

    Examples
    --------
    >>> table = pd.DataFrame({"case": [7, 7], "type": ["rain", "site=hill"], "start": [3, None]})
    >>> X, y = split_cases(table, label="site")
    >>> X[7]["type"].dropna().tolist(), y.to_dict()
    (['rain'], {7: 'hill'})
    """
    table, labels = labelled(table, label)
    tables = np.empty(len(labels), object)
    for position, rows in table.groupby(case_codes(table)[0]):
        tables[position] = rows
    return pd.Series(tables, labels.index), labels


def labelled(source: Source, label: Label) -> tuple[pd.DataFrame, pd.Series]:
    """Return the event table of the labelled cases, without the label items, and their labels."""
    table = case_table(source)
    if "case" not in table:
        raise InputError("Labels belong to cases, but the table has no column case.")
    if not isinstance(label, str):
        given = pd.Series(label)
    elif (is_label := _is_item(table) & table["type"].str.startswith(f"{label}=")).any():
        given = table[is_label].set_index("case")["type"].str.removeprefix(f"{label}=")
        table = table.assign(type=table["type"].mask(is_label))
    elif label in table:
        given = pd.Series(table[label].array, table["case"])
    else:
        raise InputError(
            f"`label=` names {label!r}, which is no attribute or column. "
            f"There are {listing([*attributes(table), *table.columns], 20)}."
        )
    labels = _one_each(given.dropna())
    ids = case_codes(table)[1]
    known = ids[ids.isin(labels.index)]
    if not len(known):
        raise InputError(f"`label=` has nothing for any of the cases {listing(ids)}.")
    if len(known) < len(ids):
        warn(f"Left out {counted(len(ids) - len(known), 'case')} with no label.")
    return table[table["case"].isin(known)], labels.reindex(known).rename(None)


def attributes(table: pd.DataFrame) -> list[str]:
    """List the attributes of a table's `attribute=value` items, in order of first appearance."""
    items = table["type"][_is_item(table)].unique()
    return list(dict.fromkeys(item.partition("=")[0] for item in items if "=" in item))


def _is_item(table: pd.DataFrame) -> pd.Series:
    return table["start"].isna() & table["type"].notna()


def _one_each(labels: pd.Series) -> pd.Series:
    repeated = pd.DataFrame({"case": labels.index, "label": labels.array}).duplicated()
    labels = labels[~repeated.to_numpy()]
    if labels.index.has_duplicates:
        case = labels.index[labels.index.duplicated()][0]
        raise InputError(
            f"`label=` must give each case one label, but case {case} has "
            f"{listing(labels[labels.index == case])}."
        )
    return labels
