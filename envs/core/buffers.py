"""New arrays, in memory that is used again once the caller has let go of it.

The allocator gives a block of many megabytes back to the system, and then each of its pages faults
at the next step. That made a large batch up to three times slower a game than a small one.
"""

import math
import weakref

import numpy as np

from plygym.envs.compiled.bits import Array

_FEWEST_BYTES = 8 << 20
_MOST_SPARES = 2


class Buffers:
    """Makes int8 arrays of one shape."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self.size = shape, math.prod(shape)
        self.spares: list[memoryview] = []

    def __reduce__(self) -> tuple[object, ...]:
        return Buffers, (self.shape,)

    def empty(self) -> Array:
        if self.size < _FEWEST_BYTES:
            return np.empty(self.shape, np.int8)
        memory = self.spares.pop() if self.spares else np.empty(self.size, np.int8).data
        # Every view of the result keeps this array alive, since its own base is no array.
        owner = np.frombuffer(memory, np.int8)
        weakref.finalize(owner, _keep, self.spares, memory).atexit = False
        return owner.reshape(self.shape)


def _keep(spares: list[memoryview], memory: memoryview) -> None:
    if len(spares) < _MOST_SPARES:
        spares.append(memory)
