"""Normalize column names, and split them into words."""

import re
import unicodedata
from functools import lru_cache

_BRACKETS = re.compile(r"\s*[(\[\uff08]([^()\[\]\uff08\uff09]*)[)\]\uff09]\s*$")
_OTHER_SCRIPT = re.compile(r"^[^\x00-\u036f]+ ?/")


@lru_cache(2**16, typed=True)  # a wide table asks for each of its names several times
def key(name: object) -> str:
    """Normalize a name for matching, by removing its case, accents, spaces and punctuation.

    >>> key(" Station_ID"), key("Date/Time"), key("Année")
    ('stationid', 'datetime', 'annee')
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", str(name)).casefold())


@lru_cache(2**16)
def stem(name: str) -> str:
    """Normalize a name for matching, without a trailing part in brackets or a translation.

    >>> stem("Longitude (x)"), stem("年/Year")
    ('longitude', 'year')
    """
    return key(bare(name if name.isascii() else _OTHER_SCRIPT.sub("", name)))


def bare(name: str) -> str:
    """Return a name without a trailing part in brackets."""
    return _BRACKETS.sub("", name) if name.rstrip().endswith((")", "]", "\uff09")) else name


def bracketed(name: str) -> str:
    """Return the text in brackets at the end of a name, often a unit or a time zone."""
    found = _BRACKETS.search(name)
    return found[1].strip() if found else ""


def words(name: str) -> list[str]:
    """Split a name into its lower-case alphabetic words."""
    return re.findall(r"[^\W\d_]+", name.casefold())


@lru_cache(2**16)
def tokens(name: str) -> frozenset[str]:
    """Split a name at punctuation and at changes of case, without a trailing part in brackets.

    >>> sorted(tokens("Max_TemperatureC (2 m)")), sorted(tokens("PM2.5"))
    (['c', 'max', 'temperature'], ['5', 'pm2'])
    """
    return frozenset(map(key, re.findall(r"[^\W_]+", spaced(name))))


@lru_cache(2**16)
def parts(name: str) -> frozenset[str]:
    """Split a name into words, even where it runs into its last one, as "countryname" does."""
    return frozenset(
        re.sub(r"(?<=...)(name|navn|namn|naam|code|id|nr|nummer)$", "", word)
        for word in tokens(name)
    )


@lru_cache(2**16)
def spaced(name: str) -> str:
    """Write a name in lower case, with a space for each underscore and change of case."""
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", bare(name)).casefold()


def keys(text: str) -> tuple[str, ...]:
    """Normalize each name in a space-separated list, for matching against column names."""
    return tuple(key(name) for name in text.split())
