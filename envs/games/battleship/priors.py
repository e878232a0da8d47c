"""The option `placement` as a mixture of habits, for the env and for an attacker's prior."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from plygym.envs.core.errors import InputError, unknown
from plygym.envs.core.options import number
from plygym.envs.games.battleship.sea import MOST_HABITS, PLACEMENTS

LEAN = len(PLACEMENTS)
_LIMITS = ((0.001, 1000), (1, 30), (0.001, 1000))  # Beyond them, weights could underflow.
NAMES = (*PLACEMENTS, "robust", "lean-RIM-SNUG-SINGLES")


class Habit(NamedTuple):
    """One way to hide a fleet."""

    style: int
    """An index of `PLACEMENTS`, or `LEAN`."""
    leanings: tuple[float, ...] = (1.0, 1.0, 1.0)
    """How much likelier a berth is: on the rim, for each cell less that it blocks, and on the rim
    if the ship is a single cell. The first two are for the longer ships."""

    def __str__(self) -> str:
        if self.style != LEAN:
            return PLACEMENTS[self.style]
        return "-".join(["lean", *(f"{each:g}" for each in self.leanings)])


@cache
def equilibrium() -> dict[str, Any]:
    """The mixtures of both `robust`s, as `plygym study equilibrium` found them."""
    found: dict[str, Any] = json.loads(files(__package__).joinpath("robust.json").read_text())
    return found


def mixture(option: str, given: Any) -> dict[Habit, float]:
    """The chance of each habit in a name, or in a mapping of names to weights."""
    weights: dict[Habit, float] = {}
    for name, weight in given.items() if isinstance(given, Mapping) else [(given, 1)]:
        weight = number(f"the weight of {name}", weight, 0, 1e100)
        is_robust = isinstance(name, str) and name == "robust"
        parts = (
            mixture(option, equilibrium()["placement"]) if is_robust else {_habit(option, name): 1}
        )
        for habit, share in parts.items() if weight else ():
            weights[habit] = weights.get(habit, 0) + weight * share
    if not weights:
        raise InputError(f"some {option} must have a weight above 0")
    if len(weights) > MOST_HABITS:
        raise InputError(f"{option} mixes at most {MOST_HABITS} placements, not {len(weights)}")
    return {habit: weights[habit] / sum(weights.values()) for habit in sorted(weights)}


def _habit(option: str, name: Any) -> Habit:
    if isinstance(name, str) and name in PLACEMENTS:
        return Habit(PLACEMENTS.index(name))
    if not isinstance(name, str) or not name.startswith("lean-"):
        raise unknown(option, name, NAMES)
    try:
        rim, snug, singles = map(float, name.split("-")[1:])
    except ValueError:
        raise InputError(f"{name!r} needs three numbers, as in lean-4-2-1") from None
    pairs = zip(("rim", "snug", "singles"), (rim, snug, singles), _LIMITS, strict=True)
    return Habit(
        LEAN, tuple(number(f"{part} in {name}", each, *span) for part, each, span in pairs)
    )
