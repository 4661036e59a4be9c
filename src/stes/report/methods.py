"""The methods paragraph that ends a report, and the references that it cites."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Methods:
    """How an analysis was done, in words that a user can paste into a paper."""

    sentences: Sequence[str]
    """They cite works by the keys of `references.toml`, as in "(Mantel 1967)"."""

    @property
    def paragraph(self) -> str:
        """The sentences as one text."""
        return " ".join(filter(None, self.sentences))

    @property
    def references(self) -> list[str]:
        """The full reference of each work that the paragraph cites, in alphabetical order."""
        works = tomllib.loads(files("stes.report").joinpath("references.toml").read_text("utf-8"))
        return sorted(work for citation, work in works.items() if citation in self.paragraph)
