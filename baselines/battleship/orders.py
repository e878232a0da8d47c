"""The orders in which Didych and Malinetskiy's attacks fire. Each lists every cell once."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from plygym.envs.compiled.bits import Array

Variant = tuple[int, int]

FIGURE_SERIES = ((8, 4), (6, 8), (2, 8), (9, 2))  # The paper's Fig. 2a.


def diagonal_series(rows: int, columns: int, series: Iterable[Variant]) -> Array:
    """Each series (first, step) takes every step-th diagonal, then the same turned 180 degrees."""
    cells = np.arange(rows * columns).reshape(rows, columns)
    if rows > columns:
        cells = cells.T  # Only a wide board is covered by its upper diagonals and their images.
    turned = cells[::-1, ::-1]
    diagonals = {
        (is_turned, offset): None
        for first, step in series
        for is_turned in (False, True)
        for offset in range(first, -1, -step)
    }
    order = np.concatenate(
        [(turned if is_turned else cells).diagonal(offset) for is_turned, offset in diagonals]
    )
    return order[np.sort(np.unique(order, return_index=True)[1])]


def diagonal(rows: int, columns: int, first: int, step: int) -> Array:
    side = max(rows, columns)
    return diagonal_series(rows, columns, [((first - i) % side, step) for i in range(side)])


def linear(rows: int, columns: int, first: int, step: int) -> Array:
    return np.concatenate(
        [np.arange((first + i) % step, rows * columns, step) for i in range(step)]
    )


def _tile(side: int) -> Iterator[tuple[int, int]]:
    """A tile ring by ring inward: the corners clockwise, then their clockwise neighbours."""
    for near in range((side + 1) // 2):
        far = side - 1 - near
        if near == far:
            yield near, near
        for step in range(far - near):
            yield from (
                (near, near + step),
                (near + step, far),
                (far, far - step),
                (far - step, near),
            )


def square(rows: int, columns: int, side: int, shift: int) -> Array:
    first = shift % side - side
    corners = np.mgrid[first:rows:side, first:columns:side].reshape(2, -1, 1)
    row, column = (corners + np.array(list(_tile(side))).T[:, None]).reshape(2, -1)
    on_board = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    return np.asarray((row * columns + column)[on_board])


ORDERS = {"diagonal": diagonal, "linear": linear, "square": square}


def variants(order: str, rows: int, columns: int) -> list[Variant]:
    if order == "diagonal":
        return [(first, step) for first in range(max(rows, columns)) for step in range(1, 11)]
    if order == "linear":
        return [(first, step) for step in range(1, 11) for first in range(step)]
    return [(side, shift) for side in range(2, 9) for shift in range(7)]


@lru_cache(maxsize=16)
def table(order: str, rows: int, columns: int, chosen: tuple[Variant, ...]) -> Array:
    """The int16 (variants, cells) orders of the `chosen` variants."""
    return np.array([ORDERS[order](rows, columns, *variant) for variant in chosen], np.int16)
