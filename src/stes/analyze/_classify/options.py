"""The options of `classify`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from stes.analyze.core.declaration import option


@dataclass(frozen=True)
class LabelOptions:
    """These options say where the known labels are, and how many sites vote on a new one."""

    labels: Annotated[
        Path | Any | None,
        option(
            "Labels", "FILE", "A table of sites and their labels. By default, that of `sites=`."
        ),
    ] = None
    label: Annotated[
        str | None,
        option("Labels", "COLUMN", "The column of labels, blank for new sites, if not evident."),
    ] = None
    k: Annotated[int, option("Labels", "N", "How many labelled sites vote.", min=1)] = 1
