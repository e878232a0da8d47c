"""A network over groups of cells of an 8x8 bitboard.

The groups' entries are kept from one evaluation to the next, and only the cells that have changed
are added in or taken out.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from plygym.baselines.search.network import WIDTH, Network, aligned, output, row_at, row_of
from plygym.baselines.search.ntuples import Layout
from plygym.envs.compiled.bits import Array, i64, lowest, u64, without_lowest
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.vectors import store, vector
from plygym.envs.core.state import State

GROUPS = 46
_LANES = 64  # LLVM takes a vector apart unless its length is a power of two.

_entries_at, _ = vector(np.uint16, _LANES)


class Patterns(NamedTuple):
    network: Network
    firsts: Array
    """Where each group's table begins, and then where the game's other entries do."""
    terms: Array
    """By plane, cell and whether the piece came or went: what it adds to each group's entry."""
    seen: Array
    """By player: the planes of the last position."""
    entries: Array
    """By player: each group's entry in that position."""


def with_more(layout: Layout, entries: int) -> Array:
    """The layout's `weight_of`, with room for a game's other entries."""
    return np.append(layout.weight_of, layout.weight_of.max() + 1 + np.arange(entries))


def terms_of(layout: Layout) -> Array:
    """By plane and cell: what a piece adds to each group's entry."""
    terms = np.zeros((len(layout.terms), _LANES), np.uint16)
    for cell, groups in enumerate(layout.terms):
        for group, term in groups:
            terms[cell, group] = term
    return terms.reshape(-1, 64, _LANES)


def patterns(network: Network, layout: Layout, terms: Array) -> Patterns:
    assert len(layout.firsts) == GROUPS
    return Patterns(
        network,
        np.array([*layout.firsts, len(layout.weight_of)], np.uint32),
        aligned(np.stack([-terms, terms], axis=2)),
        np.zeros((2, len(terms)), np.uint64),
        aligned(np.zeros((2, _LANES), np.uint16)),
    )


@rule
def _look(known: Patterns, player: int, planes: Any) -> None:
    entries = _entries_at(known.entries, _LANES * player)
    for plane in range(len(planes)):
        now = planes[plane]
        changed, known.seen[u64(player), plane] = now ^ known.seen[u64(player), plane], now
        while changed:
            cell = lowest(changed)
            came = i64(now >> np.uint64(cell)) & 1
            entries += _entries_at(known.terms, _LANES * (128 * plane + 2 * cell + came))
            changed = without_lowest(changed)
    store(known.entries, _LANES * player, entries)


def evaluation(describe: Callable[[State], Any]) -> tuple[Callable[..., int], Callable[..., Any]]:
    """The hooks `evaluate` and `features`.

    `describe(state)` gives the mover's planes, the game's other entries, and the stage.
    """

    @rule
    def evaluate(state: State, known: Patterns) -> int:
        planes, others, stage = describe(state)
        _look(known, state.player, planes)
        rows, entries, summed = known.network.rows, known.entries[u64(state.player)], row_of(0)
        for group in range(GROUPS):
            summed += row_at(rows, WIDTH * (i64(known.firsts[group]) + i64(entries[group])))
        for index in range(len(others)):
            summed += row_at(rows, WIDTH * (i64(known.firsts[GROUPS]) + others[index]))
        return output(known.network, summed, stage)

    @rule
    def features(state: State, known: Patterns, out: Array) -> tuple[int, int]:
        planes, others, stage = describe(state)
        _look(known, state.player, planes)
        for group in range(GROUPS):
            out[group] = known.firsts[group] + known.entries[state.player, group]
        for index in range(len(others)):
            out[GROUPS + index] = known.firsts[GROUPS] + others[index]
        return GROUPS + len(others), stage

    return evaluate, features
