"""A player's view of a field, as people type it."""

import re

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.core.notation import grid_lines, read_grid
from plygym.envs.errors import InputError
from plygym.envs.games.minesweeper.rules import LONGEST_SIDE

_HIDDEN = ".?#-_HF!*"
_LABELLED_ROW = re.compile(r"^ *([0-9]+) (.*)$", re.MULTILINE)


def read_view(text: str) -> Array:
    """Each open cell's number, and -1 for a hidden one. A flag is a guess, so it is hidden too."""
    text = text.lstrip("\ufeff")
    if re.search(r"^ *a b\b", text, re.MULTILINE):  # As `plygym play --text` prints it.
        rows = enumerate(_LABELLED_ROW.findall(text), 1)
        text = "\n".join(
            cells for row, (label, cells) in rows if label == str(row) and "mines" not in cells
        )
    lines = grid_lines(text.upper().replace("/", "\n"))
    if not lines or max(len(lines), len(lines[0])) > LONGEST_SIDE:
        raise InputError(f"a view has 1 to {LONGEST_SIDE} rows and columns")
    about = "the digits 0 to 8, '.' for a hidden cell and 'F' for a flag"
    symbols = read_grid(lines, len(lines), len(lines[0]), f"012345678{_HIDDEN}", about)
    return np.where(np.char.isdigit(symbols), symbols, "-1").astype(np.int64)
