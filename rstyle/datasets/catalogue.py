"""`data()`: a dataset by name, bundled or from an R package."""

from typing import Any

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError, listing, suggestion
from rstyle.datasets.bundled import read_bundled
from rstyle.datasets.descriptions import DESCRIPTIONS, PACKAGES
from rstyle.rlang.library.frames import data_frame


class Catalogue(dict[str, str]):
    """Each dataset's description, by name."""

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{name:{width}}  {description}" for name, description in self.items())


@public
def data(name: str | None = None, *, package: str | None = None, repos: str | None = None) -> Any:
    """A fresh copy of a dataset, as R has it; with no name, the list of them.

    All of R's own are bundled. With `package`, as in `data("gala", package="faraway")`, any other
    comes from that package's source on CRAN, or on the mirror whose URL is `repos`. The source is
    downloaded once, into a cache, and none of its code is run.

    >>> data("cars").head(2)
      speed dist
    1     4    2
    2     4   10
    >>> data()
    ability.cov            Covariances of six ability tests taken by 112 people
    ...
    """
    if not isinstance(name, str | None):
        raise RStyleError('data() takes a name in quotes, as in mtcars = data("mtcars").')
    if not isinstance(package, str | None):
        raise RStyleError('package= takes one name in quotes, as in package="faraway".')
    if package is None and repos is not None:
        raise RStyleError("repos= says where a package comes from, so it needs package= too.")
    if package is None or package in ("datasets", PACKAGES.get(name or "")):
        return _bundled(name, package)
    from rstyle.datasets.mirror import source_package  # urllib and tarfile are slow to import

    source = source_package(package, repos)
    return Catalogue(source.contents()) if name is None else source.dataset(name)


# Python reads R's `data.frame(...)` as an attribute of `data`.
data.frame = data_frame  # type: ignore[attr-defined]


def _bundled(name: str | None, package: str | None) -> Any:
    known = [each for each in DESCRIPTIONS if package in (None, PACKAGES.get(each, "datasets"))]
    if name is None:
        return Catalogue({each: DESCRIPTIONS[each] for each in known})
    if name in known:
        return read_bundled(name)
    if name in PACKAGES:
        raise RStyleError(f"'{name}' is from the package {PACKAGES[name]}. Leave package= out.")
    if parts := [each for each in known if each.startswith(f"{name}.")]:
        raise RStyleError(f"Ask for the parts of '{name}' one at a time: {listing(parts)}.")
    raise RStyleError(
        f"No bundled dataset is named '{name}'.{suggestion(name, known)} data() lists them. "
        "For one from an R package, name that with package=."
    )
