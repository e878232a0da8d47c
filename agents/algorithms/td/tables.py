"""N-tuple tables: a position's value is the sum of an entry for each group of cells.

A group's entry is a linear function of the observation. So from one position to the next, only the
groups over the cells that changed are looked at again.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from plygym.baselines.search.negamax import Heuristics, heuristics_of
from plygym.envs.compiled.bits import Array, count, has, i64, lowest, without_lowest
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import LANES, matches
from plygym.envs.core.game import Game
from plygym.envs.core.ntuples import Cell, Design, Shape
from plygym.envs.core.state import State
from plygym.envs.core.symmetry import TURNS, turned

SCALE = 10_000  # A search's whole numbers for a sum of 1. The value of a sum is its tanh.
UNUSED = 0  # The weight of a sliding group that is empty. It stays 0, as hundreds would share it.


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


def _groups(shape: Shape, rows: int, columns: int) -> list[list[Cell]]:
    """Every place of a shape on the board. Some hold the same cells in another order."""
    turns = TURNS if shape.turns else TURNS[:1]
    groups = [[turned(*cell, turn, rows, columns) for cell in shape.cells] for turn in turns]
    if shape.slides:
        corners = [np.min(group, axis=0).tolist() for group in groups]
        groups = [
            [(row - top + down, column - left + right) for row, column in group]
            for group, (top, left) in zip(groups, corners, strict=True)
            for down, right in product(range(rows), range(columns))
        ]
    board = set(product(range(rows), range(columns)))
    return [group for group in groups if board.issuperset(group)]


def _table(shape: Shape, groups: list[list[Cell]]) -> tuple[Array, Array]:
    """The cells' places, and a number for each entry that its images share."""
    radix = max(shape.digits) + 1
    if shape.places is not None:
        most = shape.most or sum(shape.places) * max(shape.digits)
        return np.array(shape.places), np.arange(most + 1)
    places = radix ** np.arange(len(shape.cells))
    digits = np.arange(radix * places[-1])[:, None] // places % radix
    orders = [
        [groups[0].index(cell) for cell in each] for each in groups if set(each) == set(groups[0])
    ]
    least = np.min([digits[:, order] @ places for order in orders], axis=0)
    return places, np.unique(least, return_inverse=True)[1]


def build_tables(design: Design, trained: tuple[int, ...], played: tuple[int, ...]) -> Tables:
    """Blank tables for observations of the shape `trained`, to read those of the shape `played`."""
    planes, (_, rows, columns) = max(len(shape.digits) for shape in design.shapes), played
    terms: list[list[tuple[int, int]]] = [[] for _ in range(planes * rows * columns)]
    firsts: list[int] = []
    weight_of, weights = [np.array([UNUSED])], 1
    for shape in design.shapes:
        groups = _groups(shape, *trained[1:])
        if not groups:
            continue
        places, numbers = _table(shape, groups)
        first = sum(map(len, weight_of))
        for group in {frozenset(group): group for group in reversed(groups)}.values():
            for ((row, column), place), plane in product(
                zip(group, places.tolist(), strict=True), range(len(shape.digits))
            ):
                if shape.digits[plane] and row < rows and column < columns:
                    term = len(firsts), place * shape.digits[plane]
                    terms[(plane * rows + row) * columns + column].append(term)
            firsts.append(first)
        weight_of.append(np.where(shape.slides & (numbers == 0), UNUSED, weights + numbers))
        weights += numbers.max() + 1
    pieces = np.arange(len(terms) + 1)
    return Tables(
        np.zeros((design.stages, weights), np.float32),
        np.concatenate(weight_of).astype(np.uint32),
        np.minimum(pieces * design.stages // (design.most_pieces + 1), design.stages - 1),
        np.cumsum([0, *map(len, terms)]).astype(np.uint32),
        np.array([term for each in terms for term in each], np.uint32),
        np.zeros((played[0], rows * columns), np.int8),
        np.zeros((2, planes, -(-rows * columns // LANES)), np.uint64),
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
