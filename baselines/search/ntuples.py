"""Where each group of cells of a `Design` has its entries."""

from itertools import product
from typing import NamedTuple

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.core.game import Game
from plygym.envs.core.ntuples import Cell, Design, Shape, blocks_and_diagonals
from plygym.envs.core.spec import loaded
from plygym.envs.core.symmetry import TURNS, turned

UNUSED = 0  # The weight of a sliding group that is empty. It stays 0, as hundreds would share it.


class Layout(NamedTuple):
    weight_of: Array
    """By entry. Entries that are each other's images share a weight."""
    firsts: list[int]
    """Each group's entry when it is empty."""
    terms: list[list[tuple[int, int]]]
    """By plane and cell: the groups over it, each with what a piece there adds to its entry."""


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


def lay_out(design: Design, trained: tuple[int, ...], played: tuple[int, ...]) -> Layout:
    """For observations of the shape `trained`, to read those of the shape `played`."""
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
    return Layout(np.concatenate(weight_of).astype(np.uint32), firsts, terms)


def design_for(game: Game) -> Design:
    design: Design = loaded(game.spec.ntuples or blocks_and_diagonals)(*game.shape)
    return design
