"""Tell ordinary words from the names of places, among the columns of a table.

`Predicted, Verified` and `Thames, Severn` look alike, and so may their numbers. Words that often
name a place too, such as north, mill and central, are not listed.
"""

import re

from stes.io.tables import names, terms

_WORDS = frozenset(
    names.keys(
        "absent accident acre active actual acute admission admit adult age alarm alert all amount "
        "annual answer apparent area arrival assist asymptomatic attend available baseline bed "
        "birth booster burn calculate call cancel capacity change child children clear close cloud "
        "complete computed conf confirm consumption correct cost cover critical current daily "
        "damage day decease deficit demand departure detect diff difference diffuse direct "
        "discharge dissolved distance dose dry duration emergency emission energy entries error "
        "event excess exit expect export extent factor fail fatal felony filter final fire first "
        "fit flood fraction frequency frost fully gain generation global gross hail heat high hour "
        "hurricane illness import incident increase infection injury input interpolate lightning "
        "linear load loss low major measure melt men mild minor misdemeanor model moderate monthly "
        "mortality name net new night normal number occupancy occupied other outbreak output "
        "partial peak pending people person potential power preliminary present prevalence price "
        "probable production proportion provisional quadratic quantity range ratio recharge record "
        "reference release report residual respond response result revise risk sale sample score "
        "seasonal second serious severe severity share size slight solar sort specimen stop storm "
        "supply surge survey symptomatic target test third tide tornado trend uncertainty unknown "
        "usage use valid validate variance verified verify weekly weight wet withdrawal women "
        "yield antal aantal cantidad nombre numero pocet nuevos nuovi novos neue totale gesamt "
        "hombres mujeres manner frauen hommes femmes"
    )
).union(terms.QUANTITY_WORDS, terms.COUNTED_WORDS, terms.STATISTIC_WORDS)
_JOINING = frozenset(names.keys("of the by per in to and no n"))
_ENDINGS = ("", "e?s", "e?d", "(?<=t)ted", "ing")


def is_common(name: str) -> bool:
    """Return whether a name consists of ordinary words for what is measured or counted.

    >>> [is_common(name) for name in ("Predicted (m)", "NamedStorms", "Fires", "High Wycombe")]
    [True, True, True, False]
    """
    words = names.tokens(name) - _JOINING
    return bool(words) and all(map(_is_listed, words))


def _is_listed(word: str) -> bool:
    stems = (re.sub(f"{ending}$", "", word) for ending in _ENDINGS)
    return any(stem in _WORDS or f"{stem}e" in _WORDS for stem in stems)
