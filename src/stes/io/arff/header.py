"""Parse the header of an ARFF file: the declarations before `@data`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from stes.io.arff import tokens
from stes.io.arff.tokens import QUOTED, Malformed, on_line
from stes.runtime import InputError

KIND_COMMENT = "% kind: "
"""This comment prefix declares what the next string attribute holds, such as sets."""

_ATTRIBUTE = re.compile(rf"""({QUOTED}|[^\s{{'"]++)\s*+(.*)""")
_NOMINAL = re.compile(rf"""\{{((?:{QUOTED}|[^}}])*+)\}}\s*(?:%.*)?""")
_TYPES = {
    **dict.fromkeys(["numeric", "real", "integer"], "numeric"),
    **{name: name for name in ("string", "date", "relational")},
}


@dataclass
class Attribute:
    """An attribute is one column of an ARFF file, as its `@attribute` line declares it."""

    name: str
    type: str
    """The ARFF type is numeric, nominal, string, date or relational."""
    line: int
    kind: str | None = None
    """A `% kind:` comment above the attribute may declare what its strings hold."""
    values: list[str] = field(default_factory=list)
    """These are a nominal attribute's allowed values, or a date attribute's pattern."""
    inner: list["Attribute"] = field(default_factory=list)


def read_header(lines: Iterator[tuple[int, str]]) -> tuple[str, list[Attribute]]:
    """Parse the relation's name and its attributes, consuming `lines` through `@data`."""
    relation, kind, number = "", None, 1
    outer: list[Attribute] = []
    current = outer
    for number, line in lines:
        if line.startswith("%"):
            kind = line.removeprefix(KIND_COMMENT) if line.startswith(KIND_COMMENT) else None
            continue
        keyword, rest = [*line.split(maxsplit=1), ""][:2]
        with on_line(number):
            match keyword.lower():
                case "@relation":
                    relation = tokens.unquote(tokens.fields(rest)[0] if rest.strip(",%") else "")
                case "@attribute":
                    current.append(attribute := _attribute(rest, number, kind))
                    if attribute.type == "relational":
                        if current is not outer:
                            raise Malformed("a relational attribute inside another cannot be read.")
                        current = attribute.inner
                case "@end" if current is not outer and current:
                    current = outer
                case "@data" if current is outer and outer:
                    return relation, outer
                case _:
                    expected = "@end" if current is not outer else "@relation, @data"
                    expected = f"{expected} or @attribute" if current else "@attribute"
                    raise Malformed(f"expected {expected}, not {line[:40]!r}.")
        kind = None
    raise InputError(f"line {number}: the file ends before @data.")


def _attribute(text: str, line: int, kind: str | None) -> Attribute:
    match = _ATTRIBUTE.fullmatch(text)
    if match is None:
        raise Malformed("@attribute needs a name and a type.")
    name, declared = tokens.unquote(match[1]), match[2]
    if nominal := _NOMINAL.fullmatch(declared):
        listed = tokens.fields(nominal[1])
        listed = listed if len(listed) > 1 else tokens.words(nominal[1])
        values = dict.fromkeys(tokens.unquote(token) for token in listed if token)
        return Attribute(name, "nominal", line, values=list(values))
    word, *pattern = tokens.words(declared) or [""]
    if word.lower() not in _TYPES:
        raise Malformed(
            f"the type of {name} must be {', '.join(_TYPES)} or a list in braces, not "
            f"{declared[:40]!r}. A name with spaces needs quotes."
        )
    return Attribute(name, _TYPES[word.lower()], line, kind, [*map(tokens.unquote, pattern)])
