"""Observations that come from a caller: taken in any form that holds them exactly, or refused."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import kernel
from plygym.envs.core.game import Game
from plygym.envs.errors import InputError

_NOT_THE_GAMES = (
    "these are not the game's own observations, which are whole numbers within its "
    "observation_space; take them from before any wrapper that rescales them"
)


def as_int8(observations: Any) -> Array:
    """A contiguous int8 array with the same numbers."""
    given = np.asarray(observations)
    if given.dtype == np.int8:
        return np.ascontiguousarray(given)
    if given.dtype.kind not in "biuf":
        raise InputError(_NOT_THE_GAMES)
    with np.errstate(invalid="ignore"):
        exact = np.ascontiguousarray(given, np.int8)
    if not np.array_equal(exact, given):
        raise InputError(_NOT_THE_GAMES)
    return exact


def split_mask(observation: Mapping[str, Any]) -> tuple[Any, Any]:
    """The planes and the mask in PettingZoo's dict, or `MaskInObservation`'s with any keys."""
    if len(observation) != 2:
        raise InputError(f"a dict must hold an observation and a mask, not {list(observation)}")
    planes, mask = sorted(
        observation, key=lambda key: ("mask" in str(key), -np.size(observation[key]))
    )
    return observation[planes], observation[mask]


@kernel
def _check_and_sum(rows: Array, highs: Array, counted: Array, sums: Array) -> bool:
    excess = False
    for index in range(len(rows)):
        row, total = rows[index], np.int32(0)
        for cell in range(len(row)):
            excess |= row[cell] > highs[cell]
            total = np.int32(total + (row[cell] & counted[cell]))
        sums[index] = total
    return not excess


class ObservationReader:
    def __init__(self, game: Game) -> None:
        self.shape = game.shape
        self.highs = game.observation_space().high.view(np.uint8).ravel()
        counted = np.zeros(game.shape, np.uint8)
        counted[list(game.dwindling_planes)] = 255
        self.counted = counted.ravel()

    def read(self, observations: Any, games: int) -> tuple[Array, Array]:
        """The int8 (games, planes, rows, columns) array, and each sum of the dwindling planes."""
        exact, size = as_int8(observations), len(self.highs)
        forms = (games, *self.shape), (games, size)
        if exact.shape not in forms and (1, *exact.shape) not in forms:
            raise InputError(
                f"{games} games need observations of shape {self.shape} each, or those flattened, "
                f"not an array of shape {exact.shape}"
            )
        # A kernel takes one kind of array only, and one that is read-only is another kind.
        exact, sums = exact if exact.flags.writeable else exact.copy(), np.empty(games, np.int64)
        rows = exact.reshape(games, size).view(np.uint8)
        if not _check_and_sum(rows, self.highs, self.counted, sums):
            raise InputError(_NOT_THE_GAMES)
        return exact.reshape(forms[0]), sums
