"""A base whose subclasses are frozen dataclasses without saying so."""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, dataclass_transform


@dataclass_transform(kw_only_default=True, eq_default=False, frozen_default=True)
class Frozen:
    """Its subclasses share these methods. `dataclass` would compile them anew for each of more than
    a hundred, which takes a sixth of the time of loading the package."""

    _field_names: ClassVar[frozenset[str]]
    _field_defaults: ClassVar[dict[str, Any]]
    _field_factories: ClassVar[dict[str, Callable[[], Any]]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` is slow to make one up
        declared: Any = dataclass(init=False, eq=False, repr=False, kw_only=True)(cls)
        every = fields(declared)
        cls._field_names = frozenset(f.name for f in every)
        cls._field_defaults = {f.name: f.default for f in every if f.default is not MISSING}
        cls._field_factories = {
            f.name: f.default_factory for f in every if f.default_factory is not MISSING
        }

    if not TYPE_CHECKING:  # a type checker derives stricter ones from the fields

        def __init__(self, **given: Any) -> None:
            values = self._field_defaults | given
            for name, factory in self._field_factories.items():
                if name not in values:
                    values[name] = factory()
            if values.keys() != self._field_names:
                wrong = sorted(values.keys() ^ self._field_names)
                raise TypeError(f"{type(self).__name__}(): missing or unknown fields {wrong}")
            object.__setattr__(self, "__dict__", values)

        def __setattr__(self, name: str, value: object) -> NoReturn:
            raise FrozenInstanceError(f"cannot assign to field {name!r}")

        def __delattr__(self, name: str) -> NoReturn:
            raise FrozenInstanceError(f"cannot delete field {name!r}")
