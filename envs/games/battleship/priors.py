"""The option `placement` as a mixture of priors, for the env and for an attacker's prior."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from plygym.envs.core.options import check_float
from plygym.envs.errors import InputError, unknown
from plygym.envs.games.battleship.sea import MOST_PRIORS, PLACEMENTS

LEAN = len(PLACEMENTS)
_LIMITS = ((0.001, 1000), (1, 30), (0.001, 1000))  # Beyond them, weights could underflow.
NAMES = (*PLACEMENTS, "robust", "lean-RIM-SNUG-SINGLES")


class PlacementPrior(NamedTuple):
    """One way to hide a fleet."""

    style: int
    """An index of `PLACEMENTS`, or `LEAN`."""
    leanings: tuple[float, ...] = (1.0, 1.0, 1.0)
    """How much likelier a position is: on the rim, for each cell less that it blocks, and on the
    rim if the ship is a single cell. The first two are for the longer ships."""

    def __str__(self) -> str:
        if self.style != LEAN:
            return PLACEMENTS[self.style]
        return "-".join(["lean", *(f"{each:g}" for each in self.leanings)])


@cache
def equilibrium() -> dict[str, Any]:
    """The mixtures of both `robust`s, as `plygym study equilibrium` found them."""
    found: dict[str, Any] = json.loads(files(__package__).joinpath("robust.json").read_text())
    return found


def mixture(option: str, given: Any) -> dict[PlacementPrior, float]:
    """The chance of each prior in a name, or in a mapping of names to weights."""
    weights: dict[PlacementPrior, float] = {}
    for name, weight in given.items() if isinstance(given, Mapping) else [(given, 1)]:
        weight = check_float(f"the weight of {name}", weight, 0, 1e100)
        is_robust = isinstance(name, str) and name == "robust"
        parts = (
            mixture(option, equilibrium()["placement"])
            if is_robust
            else {_parse_prior(option, name): 1}
        )
        for prior, share in parts.items() if weight else ():
            weights[prior] = weights.get(prior, 0) + weight * share
    if not weights:
        raise InputError(f"some {option} must have a weight above 0")
    if len(weights) > MOST_PRIORS:
        raise InputError(f"{option} mixes at most {MOST_PRIORS} placements, not {len(weights)}")
    return {prior: weights[prior] / sum(weights.values()) for prior in sorted(weights)}


def _parse_prior(option: str, name: Any) -> PlacementPrior:
    if isinstance(name, str) and name in PLACEMENTS:
        return PlacementPrior(PLACEMENTS.index(name))
    if not isinstance(name, str) or not name.startswith("lean-"):
        raise unknown(option, name, NAMES)
    try:
        rim, snug, singles = map(float, name.split("-")[1:])
    except ValueError:
        raise InputError(f"{name!r} needs three numbers, as in lean-4-2-1") from None
    pairs = zip(("rim", "snug", "singles"), (rim, snug, singles), _LIMITS, strict=True)
    return PlacementPrior(
        LEAN, tuple(check_float(f"{part} in {name}", each, *span) for part, each, span in pairs)
    )
