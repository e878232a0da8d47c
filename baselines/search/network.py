"""The evaluation that `master` learns: n-tuple tables with a hidden layer.

Each entry of a table is a row of `WIDTH` small numbers. A position's rows are added up, and its
stage's head weighs that sum and the sum's positive part. All is in whole numbers, so that any
processor plays the same moves.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plygym.envs.compiled.bits import Array, i64, u64
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.vectors import Vector, lane_sum, vector, where_positive

WIDTH = 16
SCALE = 2048  # The value of an output of 1. Its tanh is the expected result.
HEAD_SHIFT = 10  # The heads are stored so many bits too large.

FOLDER = Path(__file__).parents[1] / "weights"

row_at, row_of = vector(np.int16, WIDTH)
_wide_at, _wide = vector(np.int32, WIDTH)


class Network(NamedTuple):
    rows: Array
    """(entries, WIDTH), int8 or int16."""
    heads: Array
    """int32 (stages, 2, WIDTH)."""
    hints: Array
    """int16, by entry of `move_features`."""
    weight_of: Array
    """By entry: its row in the file. Entries that are each other's images share one."""


def aligned(values: Array) -> Array:
    """A copy in which no row lies across two lines of the processor's cache."""
    raw = np.zeros(values.nbytes + 64, np.uint8)
    copy = raw[-raw.ctypes.data % 64 :][: values.nbytes].view(values.dtype).reshape(values.shape)
    copy[:] = values
    return copy


def blank_network(weight_of: Array, stages: int, dtype: Any, hints: int = 0) -> Network:
    rows = aligned(np.zeros((len(weight_of), WIDTH), dtype))
    return Network(
        rows, np.zeros((stages, 2, WIDTH), np.int32), np.zeros(hints, np.int16), weight_of
    )


def filled(network: Network, weights: Any) -> Network:
    """`network`, with a file's arrays written into it."""
    np.take(weights["rows"], network.weight_of, axis=0, out=network.rows)
    network.heads[:], network.hints[:] = weights["heads"], weights["hints"]
    return network


@cache
def shipped(name: str, blank: Any) -> Network:
    """The network in `FOLDER`, whose shape `blank()` gives. All agents read one copy."""
    with np.load(FOLDER / f"{name}.npz") as weights:
        return filled(blank(), weights)


@rule
def output(network: Network, summed: Vector, stage: int) -> int:
    hidden, first = _wide(summed), 2 * WIDTH * stage
    weighed = hidden * _wide_at(network.heads, first)
    weighed += where_positive(hidden, hidden) * _wide_at(network.heads, first + WIDTH)
    return i64(lane_sum(weighed)) >> HEAD_SHIFT


@rule
def hint_of(network: Network, entries: tuple[int, ...]) -> int:
    """A move's logit under the learned policy, in 64ths."""
    hint = 0
    for entry in entries:
        hint += network.hints[u64(entry)]
    return hint
