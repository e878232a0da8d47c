"""Tables of priorities: what each shape is worth to make, and to deny the other side.

The report that describes the method names five strategies and prints no table, so these are ours.
"""

from pathlib import Path

import numpy as np

from plygym.baselines.gomoku.shapes import SHAPES, Shape
from plygym.envs.compiled.bits import Array
from plygym.envs.core.options import check_float, one_of, read_toml
from plygym.envs.errors import InputError, unknown

_SIDES = ("attack", "defence")
_NAMES = [shape.name.lower() for shape in Shape][1:]

# By shape: two, open two, three, open three, four, open four, five.
TABLES = {
    "attack1": ((4, 16, 30, 150, 400, 5000, 100_000), (1, 3, 6, 30, 40, 1000, 20_000)),
    "attack2": ((3, 14, 16, 90, 80, 5000, 100_000), (2, 10, 10, 60, 50, 1000, 20_000)),
    "defence": ((1, 4, 5, 30, 30, 5000, 100_000), (4, 18, 20, 120, 110, 1000, 20_000)),
    # It only counts stones, and cannot tell an open shape from a closed one.
    "presentation": ((2, 2, 10, 10, 50, 50, 100_000), (1, 1, 6, 6, 30, 30, 20_000)),
}


def load_table(name: object) -> Array:
    """The (2, shapes) priorities of a built-in table or of a TOML file: attack, then defence."""
    table = np.zeros((2, SHAPES))
    if isinstance(name, str) and name in TABLES:
        table[:, 1:] = TABLES[name]
        return table
    if not isinstance(name, str) or not Path(name).is_file():
        raise unknown("table", name, [*TABLES, "FILE.toml"])
    for side, priorities in read_toml(Path(name)).items():
        row = _SIDES.index(one_of(f"section of {name}", side, _SIDES))
        if not isinstance(priorities, dict):
            raise InputError(f"{name}: [{side}] must be a table of shapes and their priorities")
        for shape, priority in priorities.items():
            column = 1 + _NAMES.index(one_of(f"shape in {name}", shape, _NAMES))
            table[row, column] = check_float(f"{name}: {side}.{shape}", priority, -1e12, 1e12)
    if not table.any():
        raise InputError(f"{name} gives no priorities; it needs [attack] or [defence]")
    return table
