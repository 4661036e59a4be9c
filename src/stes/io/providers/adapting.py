"""Recognize a table's provider, and adapt the table as the provider's entry says."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from stes.io.providers import steps
from stes.io.providers.entries import Provider, Storage, providers
from stes.io.tables import names, terms
from stes.io.tables.table import Table
from stes.runtime import counted, warn


def recognised(table: Table) -> Table:
    """Return a table with its provider, and with that provider's column names if it had none."""
    keys = " ".join(map(names.key, table.columns))
    for provider in providers().values():
        if table.has_header and provider.signature:
            is_signed = all(re.search(rf"\b(?:{form})\b", keys) for form in provider.signature)
            if is_signed and _shows(table, provider):
                return replace(table, provider=provider)
        elif not table.has_header and len(table) and len(provider.header) == len(table.columns):
            first = ",".join((cells[0].as_py() or "").strip() for cells in table.cells.columns)
            if re.fullmatch(provider.first_row, first):
                named = table.rename(dict(zip(table.columns, provider.header, strict=True)))
                return replace(named, provider=provider, has_header=True)
    return table


def _shows(table: Table, provider: Provider) -> bool:
    signs = provider.shows.items()
    return not signs or any(
        table.holds(name, cell) for keys, cell in signs for name in table.matching(keys)
    )


def adapted(table: Table, *, keep_flagged: bool = False) -> Table:
    """Apply the provider's entry to a table's rows and columns, leaving the cells unparsed."""
    provider = table.provider
    if not provider.name:
        return table
    for description, (keys, cell) in provider.leave_out.items():
        for name in table.matching(keys):
            if count := int((unwanted := table.matches(name, cell)).sum()):
                warn(f"Left out {counted(count, 'row')} {description} from {table.source}.")
                table = table.take(~unwanted)
    for wanted, codes in provider.recode.items():
        if column := table.get(wanted):
            table = table.assign({column: table.text(column).replace(dict(codes))})
    renamed = {table.get(old) or old: new for old, new in provider.rename.items()}
    table = table.rename({old: new for old, new in renamed.items() if not table.get(new)})
    if provider.step:
        table = getattr(steps, provider.step)(table)
    table = _with_sites(_with_legend(table if keep_flagged else _without_flagged(table)))
    spelling = replace(table.spelling, na_values=(*table.spelling.na_values, *provider.missing))
    return replace(table, spelling=spelling)


def report_flagged(count: int, source: str) -> None:
    """Warn how many values were set to missing because of the provider's quality flags."""
    if count:
        warn(
            f"{source} flags {counted(count, 'value')} as faulty, presumed or accumulated. They "
            "count as missing, unless you give `keep_flagged=True`."
        )


def _without_flagged(table: Table) -> Table:
    count = 0
    for form, pattern in table.provider.flags.items():
        own = table.find(terms.VALUE) or table.get(form.partition("_")[0])
        for name in table.columns if "{}" in form else filter(None, [own]):
            if flag := table.get(form.format(names.stem(name))):
                voided = table.matches(flag, pattern) & table.cells[name].is_valid().to_numpy()
                table = table.assign({name: pc.if_else(voided, None, table.cells[name])})
                count += int(voided.sum())
    report_flagged(count, table.source)
    return table


def _with_legend(table: Table) -> Table:
    """Take each variable's scale and unit from the legend above the header."""
    provider = table.provider
    if not provider.legend:
        return table
    stated = {}
    for line in filter(None, (re.match(provider.legend, text) for text in table.comments)):
        trace = line.groupdict().get("trace")
        stated[line["name"]] = replace(
            provider.storage(line["name"]) or Storage(),
            unit=html.unescape(line["unit"]).strip(),
            per=round(1 / float(line["step"])),
            trace=float(trace) if trace else None,
        )
    if not stated:
        warn(
            f"{table.source} lacks the legend that gives each variable's scale, so its numbers "
            f"stay as written. {provider.name} writes most of them in tenths."
        )
    others = {form: how for form, how in provider.variables.items() if form not in stated}
    return replace(table, provider=replace(provider, variables=stated | others))


def _with_sites(table: Table) -> Table:
    """Add the names and positions that the lines above the header give to the sites."""
    site, pattern = table.find(terms.SITE), table.provider.sites
    lines = filter(None, (re.match(pattern, text) for text in table.comments if pattern))
    known = pd.DataFrame([line.groupdict() for line in lines], dtype="str")
    if site is None or known.empty or table.find(terms.NAME):
        return table
    codes, ids = table.distinct(site)
    known = known.drop_duplicates("site").set_index("site").reindex(ids[site])
    return table.assign({name: known[name].array.take(np.asarray(codes)) for name in known})
