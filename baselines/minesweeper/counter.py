"""The arrays in which layouts are counted, and the answers that a count leaves in them."""

import enum
from typing import NamedTuple

import numpy as np
from scipy import special

from plygym.baselines.minesweeper.frontier import CLUE, GROUP, NO_GROUP
from plygym.baselines.minesweeper.notes import SURVEY
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import rule


class Outcome(enum.IntEnum):
    COUNTED = 0
    IMPOSSIBLE = 1
    OVER_BUDGET = 2


SEATS = 32  # Open clues: four bits each, in two words.

_NODE = np.dtype(
    [("clues", "u8", (2,)), ("weight", "f8"), ("onward", "f8"), ("mines", "i8")], align=True
)
_EDGE = np.dtype([("source", "i4"), ("target", "i4"), ("mines", "i4")], align=True)
_LAYER = np.dtype([("group", "i4"), ("first_edge", "i4"), ("first_node", "i4")], align=True)
_REGION = np.dtype(
    [(name, "i4") for name in ("first_node", "end_node", "fewest", "most", "before", "counts")],
    align=True,
)
_RESULT = np.dtype(
    [
        ("log_layouts", "f8"),
        ("risk_elsewhere", "f8"),  # of an unknown cell that touches no clue
        ("log_scale", "f8"),
        *((name, "i8") for name in ("elsewhere", "groups", "layers", "regions", "nodes", "edges")),
        ("painted", "i8"),
    ],
    align=True,
)


class Counter(NamedTuple):
    """The arrays that a count works in. It reads the first two, and its answer is in the next."""

    surveys: Array
    clue_cells: Array
    results: Array
    groups: Array
    group_of: Array
    clues: Array
    painted: Array
    seats: Array
    nodes: Array
    edges: Array
    table: Array
    layers: Array
    regions: Array
    sums: Array
    log_factorials: Array


def new_counter(cells: int, budget: int) -> Counter:
    """Room for notes of `cells` cells, and for counts of up to `budget` edges."""
    return Counter(
        np.zeros(1, SURVEY),
        np.zeros(cells, np.int64),
        np.zeros(1, _RESULT),
        np.zeros(8 * cells, GROUP),
        np.full(cells, NO_GROUP, np.int32),
        np.zeros(cells, CLUE),
        np.zeros(cells, np.int64),
        np.zeros(SEATS, np.int64),
        np.zeros(budget + cells + 9, _NODE),
        np.zeros(budget + 9, _EDGE),
        np.zeros(4 * budget + 64, np.int32),
        np.zeros(cells + 1, _LAYER),
        np.zeros(cells + 1, _REGION),
        np.zeros(budget + 8 * cells, np.float64),
        special.gammaln(np.arange(cells + 1) + 1.0),
    )


@rule
def risk_of(counter: Counter, cell: int) -> float:
    """The chance of a mine on an unknown cell, by the last count."""
    group = counter.group_of[cell]
    if group == NO_GROUP:
        return float(counter.results[0].risk_elsewhere)
    return float(counter.groups[group].risk)
