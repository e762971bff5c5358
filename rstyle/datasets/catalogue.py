"""`data()`: the bundled datasets, by name."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError, suggestion
from rstyle.labelled import Frame
from rstyle.rlang.library.frames import data_frame

VALUES = Path(__file__).with_name("values")
DESCRIPTIONS = {
    "airquality": "Ozone and weather in New York on 153 days of 1973, with gaps",
    "anscombe": "Four very different scatters that share one regression line",
    "Auto": "Fuel economy and specifications of 392 cars, 1970 to 1982",
    "birthwt": "Weights of 189 newborns, with their mothers' risk factors",
    "cars": "How far 50 cars of the 1920s took to stop, by speed",
    "Carseats": "Made-up sales of children's car seats in 400 shops",
    "Duncan": "Income, schooling and prestige of 45 US occupations in 1950",
    "esoph": "Oesophageal cancer cases and controls by age, drink and tobacco",
    "faithful": "Lengths of 272 eruptions of a geyser, and the waits between them",
    "Hitters": "Batting records and 1987 salaries of 322 baseball players",
    "infert": "Infertile women and matched controls, with earlier abortions",
    "iris": "Sepal and petal sizes of 150 flowers of three species",
    "longley": "Seven nearly collinear US economic series, 1947 to 1962",
    "mtcars": "Fuel economy, build and speed of 32 cars tested in 1974",
    "PlantGrowth": "Dry weights of 30 plants: a control and two treatments",
    "Prestige": "Schooling, income and prestige of 102 Canadian occupations",
    "quine": "Days that 146 Australian children missed school",
    "swiss": "Fertility and social conditions in 47 Swiss districts around 1888",
    "titanic": "Survival, age, sex and class of each of 2,201 people aboard",
    "ToothGrowth": "Tooth cell length in 60 guinea pigs by dose and form of vitamin C",
    "trees": "Diameter, height and timber volume of 31 black cherry trees",
    "warpbreaks": "Yarn breaks on 54 looms by kind of wool and tension",
    "women": "Mean weight of US women in their thirties at each of 15 heights",
}


class Catalogue(dict[str, str]):
    """Each dataset's description, by name."""

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{name:{width}}  {description}" for name, description in self.items())


@public
def data(name: str | None = None) -> Any:
    """A fresh copy of a bundled dataset, as R has it; with no name, the list of them.

    >>> data("cars").head(2)
      speed dist
    1     4    2
    2     4   10
    >>> data()
    airquality   Ozone and weather in New York on 153 days of 1973, with gaps
    ...
    """
    if name is None:
        return Catalogue(DESCRIPTIONS)
    if not isinstance(name, str):
        raise RStyleError('data() takes a name in quotes, as in mtcars = data("mtcars").')
    if name not in DESCRIPTIONS:
        hint = suggestion(name, DESCRIPTIONS)
        raise RStyleError(f"No bundled dataset is named '{name}'.{hint} data() lists them.")
    return Frame(read_stored(VALUES / f"{name}.json"))


# Python reads R's `data.frame(...)` as an attribute of `data`.
data.frame = data_frame  # type: ignore[attr-defined]


def read_stored(path: Path) -> pd.DataFrame:
    """A plain frame from the JSON of `regenerate.R`, which keeps row names, types and levels."""
    stored = json.loads(path.read_bytes())
    columns = {name: _column(**column) for name, column in stored["columns"].items()}
    return pd.DataFrame(columns, index=stored["rows"])


def _column(type: str, values: list[Any], levels: list[str] | None = None) -> Any:
    if levels is not None:
        return pd.Categorical(values, levels, ordered=type == "ordered")
    if type == "double" or (type == "integer" and None in values):
        return np.array(values, dtype=float)
    return values
