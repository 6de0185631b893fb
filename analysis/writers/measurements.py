"""Recording the numbers that a query takes from a gallery's pictures, so that replay needs no picture."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from inkprism.core.arrays import Array
from inkprism.core.errors import InputError

T = TypeVar("T")


class Measurements:
    """Computes each value and records it, or reads it from an earlier record without computing.

    Parameters
    ----------
    earlier
        The `recorded` values of the query that is being replayed, if one is.
    """

    def __init__(self, earlier: Mapping[str, Array] | None = None) -> None:
        self._earlier = earlier
        self.recorded: dict[str, Array] = {}

    def array(self, key: str, measure: Callable[[], Array]) -> Array:
        """Return the array called `key`."""
        if self._earlier is None:
            self.recorded[key] = measure()
        elif key in self._earlier:
            self.recorded[key] = np.asarray(self._earlier[key])
        else:
            raise InputError(f"The stored measurements lack “{key}”, so they are of another query.")
        return self.recorded[key]

    def number(self, key: str, measure: Callable[[], float]) -> float:
        """Return the number called `key`."""
        return float(self.array(key, lambda: np.array([measure()], float)).item())

    def arrays_of(self, prefix: str, kind: Any, measure: Callable[[], T]) -> T:
        """Return an instance of `kind`, a dataclass whose constructor takes only arrays."""
        made = measure() if self._earlier is None else None

        def part(name: str) -> Array:
            return self.array(f"{prefix}_{name}", lambda: getattr(made, name))

        return kind(*(part(field.name) for field in fields(kind) if field.init))
