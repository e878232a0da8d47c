"""New arrays, in memory that is used again once the caller has let go of it.

Whenever a caller allocates between steps, the allocator hands the freed blocks back to the system,
and each of their pages faults again at the next step. That costs more than most steps do.
"""

import math
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from plygym.envs.compiled.bits import Array

_FEWEST_BYTES = 16 << 10
_MOST_KEPT = 4


def _references(arrays: list[Array], index: int) -> int:
    return sys.getrefcount(arrays[index])


_UNUSED = _references([np.empty(0)], 0)


class _Reusing:
    """Gives out views. Whatever shares a view's memory holds its base, and so is counted."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype = shape, dtype
        self.bases: list[Array] = []

    def __reduce__(self) -> tuple[object, ...]:
        return _Reusing, (self.shape, self.dtype)

    def __call__(self) -> Array:
        bases = self.bases
        for index in range(len(bases)):
            if _references(bases, index) == _UNUSED:
                return bases[index].view()
        # The oldest is forgotten, so a caller who keeps every array is their only owner.
        bases[:] = [*bases[1 - _MOST_KEPT :], np.empty(self.shape, self.dtype)]
        return bases[-1].view()


def array_maker(shape: tuple[int, ...], dtype: DTypeLike) -> Callable[[], Array]:
    """Like `np.empty` for one shape and type, and for one thread at a time."""
    is_small = math.prod(shape) * np.dtype(dtype).itemsize < _FEWEST_BYTES
    return partial(np.empty, shape, dtype) if is_small else _Reusing(shape, dtype)
