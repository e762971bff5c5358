"""The three kinds of labelled values. Each is its pandas base in all but its printout."""

import pandas as pd

from rstyle.labelled import layouts


class Printed:
    """Shows `lines()` at the console and in notebooks, in place of pandas' own layouts."""

    def lines(self) -> list[str]:
        """R's printout."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> None:
        return None

    _repr_latex_ = _repr_data_resource_ = _repr_html_


class Vector(Printed, pd.Series):
    """A Series that prints as R's named vector."""

    @property
    def _constructor(self) -> type["Vector"]:
        return Vector

    @property
    def _constructor_expanddim(self) -> type["Frame"]:
        return Frame

    def lines(self) -> list[str]:
        return layouts.vector_lines(self)


class Matrix(Printed, pd.DataFrame):
    """A DataFrame that prints as R's matrix."""

    _constructor_sliced = Vector

    @property
    def _constructor(self) -> type["Matrix"]:
        return Matrix

    def lines(self) -> list[str]:
        return layouts.frame_lines(self)


class Frame(Printed, pd.DataFrame):
    """A DataFrame that prints as R's data frame."""

    _constructor_sliced = Vector

    @property
    def _constructor(self) -> type["Frame"]:
        return Frame

    def lines(self) -> list[str]:
        return layouts.frame_lines(self)
