"""The options that the analyses of the timing of events at sites share."""

from typing import Annotated

from stes.analyze.core.declaration import option

MaxQ = Annotated[
    float, option("Chance", "SHARE", "The false discovery rate of the findings.", min=0, max=1)
]
Period = Annotated[
    int | str | None, option("Chance", "STEPS", "The steps in a year, if times are no dates.")
]
