"""This module builds the methods paragraph that ends a report, and its list of references."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Methods:
    """This says how an analysis was done, in words that a user can paste into a paper."""

    sentences: Sequence[str]
    """The sentences cite works by the keys of `references.toml`, as in "(Mantel 1967)"."""

    @property
    def paragraph(self) -> str:
        """This is the sentences, joined into one text."""
        return " ".join(filter(None, self.sentences))

    @property
    def references(self) -> list[str]:
        """These are the full references of the works that the paragraph cites, alphabetically."""
        works = tomllib.loads(files("stes.report").joinpath("references.toml").read_text("utf-8"))
        return sorted(work for citation, work in works.items() if citation in self.paragraph)
