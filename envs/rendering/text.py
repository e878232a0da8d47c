"""Boards as text for a terminal."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array


def column_name(column: int) -> str:
    """a to z, then aa, ab and so on."""
    before, letter = divmod(column, 26)
    return (column_name(before - 1) if before else "") + chr(ord("a") + letter)


def labelled_grid(
    symbols: Array, row_names: Sequence[object] | None = None, room: int = sys.maxsize
) -> str:
    """A grid for a terminal, with its columns' letters and its rows' numbers.

    One that is wider than `room` comes in several parts.
    """
    rows, columns = symbols.shape
    margin, width = len(str(rows)), int(np.char.str_len(symbols).max())
    letters = [column_name(column) for column in range(columns)]
    headers = [letters]
    if len(letters[-1]) > width:  # Two letters stand one above the other, or Expert would not fit.
        headers = [[name[:-1] for name in letters], [name[-1] for name in letters]]
    names = [""] * len(headers) + list(map(str, row_names or range(1, rows + 1)))
    step = max(1, (room - margin) // (width + 1))
    return "\n\n".join(
        "\n".join(
            " ".join([name.rjust(margin), *(cell.rjust(width) for cell in cells[first:][:step])])
            for name, cells in zip(names, headers + symbols.tolist(), strict=True)
        )
        for first in range(0, columns, step)
    )


def status(record: Any, names: Sequence[str]) -> str:
    """Who is to move in a two-player game, or how it ended."""
    if not record["end"]:
        return f"{names[record['player']]} to move"
    return "a draw" if record["score"][0] == 0.5 else f"{names[record['score'].argmax()]} wins"
