"""pandas objects that print as R's vectors, matrices, data frames and tables do."""

from typing import TYPE_CHECKING

from rstyle.core.exports import Exports

if TYPE_CHECKING:
    from rstyle.labelled.classes import Frame as Frame
    from rstyle.labelled.classes import Matrix as Matrix
    from rstyle.labelled.classes import Vector as Vector
    from rstyle.labelled.constructors import frame as frame
    from rstyle.labelled.constructors import matrix as matrix
    from rstyle.labelled.constructors import numbered as numbered
    from rstyle.labelled.constructors import vector as vector
    from rstyle.labelled.tables import AnovaTable as AnovaTable
    from rstyle.labelled.tables import Table as Table
    from rstyle.labelled.tables import anova_table as anova_table
else:
    __getattr__ = Exports(__name__).load
