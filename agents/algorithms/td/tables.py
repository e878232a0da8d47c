"""N-tuple tables: a position's value is the sum of an entry for each group of cells.

A group's entry is a linear function of the observation. So from one position to the next, only the
groups over the cells that changed are looked at again.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from plygym.baselines.search.negamax import Heuristics, heuristics_of
from plygym.baselines.search.ntuples import lay_out
from plygym.envs.compiled.bits import Array, count, has, i64, lowest, without_lowest
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import LANES, matches
from plygym.envs.core.game import Game
from plygym.envs.core.ntuples import Design
from plygym.envs.core.state import State

SCALE = 10_000  # A search's whole numbers for a sum of 1. The value of a sum is its tanh.


class Tables(NamedTuple):
    weights: Array
    """float32 (stages, weights)."""
    weight_of: Array
    """By entry. Entries that are each other's images share a weight."""
    stage_of: Array
    """By the number of pieces."""
    starts: Array
    """By plane and cell: where its rows of `terms` begin."""
    terms: Array
    """Rows of a group, and what a piece adds to that group's entry."""
    planes: Array
    seen: Array
    """By player and plane: the pieces of the last position, 32 cells to a word."""
    entries: Array
    """By player: each group's entry in that position."""


def build_tables(design: Design, trained: tuple[int, ...], played: tuple[int, ...]) -> Tables:
    """Blank tables for observations of the shape `trained`, to read those of the shape `played`."""
    weight_of, firsts, terms = lay_out(design, trained, played)
    cells = played[1] * played[2]
    pieces = np.arange(len(terms) + 1)
    return Tables(
        np.zeros((design.stages, weight_of.max() + 1), np.float32),
        weight_of,
        np.minimum(pieces * design.stages // (design.most_pieces + 1), design.stages - 1),
        np.cumsum([0, *map(len, terms)]).astype(np.uint32),
        np.array([term for each in terms for term in each], np.uint32),
        np.zeros((played[0], cells), np.int8),
        np.zeros((2, len(terms) // cells, -(-cells // LANES)), np.uint64),
        np.array([firsts, firsts], np.uint32),
    )


@rule
def look(tables: Tables, player: int) -> int:
    """Bring a player's `entries` up to date with `planes`, and return the stage."""
    entries, seen, pieces = tables.entries[player], tables.seen[player], 0
    for plane in range(len(seen)):
        for word in range(seen.shape[1]):
            now = matches(tables.planes[plane], LANES * word, 1)
            changed, seen[plane, word] = now ^ seen[plane, word], now
            pieces += count(now)
            while changed:
                cell = plane * tables.planes.shape[1] + LANES * word + lowest(changed)
                sign = 1 if has(now, lowest(changed)) else -1
                for term in range(
                    np.uint64(tables.starts[cell]), np.uint64(tables.starts[cell + 1])
                ):
                    entries[tables.terms[term, 0]] += sign * i64(tables.terms[term, 1])
                changed = without_lowest(changed)
    return i64(tables.stage_of[pieces])


@rule
def weight_at(tables: Tables, entry: int) -> int:
    # A position that was typed in may hold more pieces than a game can.
    return tables.weight_of[min(np.uint64(entry), np.uint64(len(tables.weight_of) - 1))]  # type: ignore[no-any-return]


@rule
def summed(tables: Tables, stage: int, entries: Array) -> float:
    weights, total = tables.weights[stage], np.float32(0)
    for entry in entries:
        total += weights[weight_at(tables, entry)]
    return float(total)


@cache
def _value_fn(observe: Callable[[State, int, Array], None]) -> Callable[[State, Tables], int]:
    @rule
    def value_fn(state: State, tables: Tables) -> int:
        observe(state, state.player, tables.planes)
        total = summed(tables, look(tables, state.player), tables.entries[state.player])
        return int(SCALE * max(-50.0, min(total, 50.0)))

    return value_fn


def learned_heuristics(game: Game) -> Heuristics:
    """The game's search, with tables in place of its evaluation."""
    return heuristics_of(game)._replace(value_fn=_value_fn(game.rules.observe))
