"""The fields that every game's state has, and the shape of a game's rules."""

import enum
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import rule

State = Any  # One record of a game's dtype, in compiled code.

NOBODY = -1  # As a winner: a draw. As a seat: the caller moves for every player.
RANDOM_SEAT = 2


class End(enum.IntEnum):
    NOT_YET = 0
    TERMINATED = 1
    TRUNCATED = 2
    TIMED_OUT = 3
    """Lost by stalling. The envs call it terminated, or a learner would bootstrap past the loss."""


# The engine clears these at each start, and the rules write them.
_RULES_FIELDS = [
    ("rng", "u8"),  # the board's stream during `start`, chance's stream after it
    ("trace", "u8"),  # a hash of the game so far, to count distinct games
    ("reward", "f8", (2,)),  # to each player since the caller's last action
    ("score", "f8", (2,)),  # each player's, at the end
    ("player", "i1"),  # who moves next
    ("end", "i1"),
    ("wasted", "?"),
]
_ENGINE_FIELDS = [
    ("seed", "u8"),
    ("episode", "i8"),
    ("caller_seed", "u8"),
    ("opponent_seed", "u8"),
    ("illegal_actions", "i4", (2,)),  # each player's illegal actions in this game
    ("starts", "u4"),  # the games begun in this slot, whatever the seeds
    ("wanted_seat", "i1"),
    ("seat", "i1"),
    ("mover", "i1"),  # for whom the caller last moved
    ("illegal", "?"),
]
HEADER = frozenset(field[0] for field in _RULES_FIELDS + _ENGINE_FIELDS)


@cache
def state_dtype(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    """The record of a game with these `fields` of its own."""
    return np.dtype([*_RULES_FIELDS, *_ENGINE_FIELDS, *fields], align=True)


def capacity(needed: int, smallest: int = 128) -> int:
    """The size class for an array of `needed` items in a state.

    Each class is compiled once. With a few of them, small boards stay compact in a batch and a
    new size seldom compiles.
    """
    size = smallest
    while size < needed:
        size *= 4
    return size


@rule
def _no_opening(state: State) -> int:
    return 0


class Rules(NamedTuple):
    """A game, as functions marked with `@rule`."""

    start: Callable[[State], None]
    """Set up a new game. The options in the state stay as they are."""
    is_legal: Callable[[State, int], bool]
    apply: Callable[[State, int], None]
    """Play a legal action: add to `reward`, set `player`, and at the end `end` and `score`."""
    on_illegal: Callable[[State], None]
    """Deal with an illegal action."""
    mask: Callable[[State, Array], None]
    """Write all of an int8 (actions,) array for the player to move."""
    observe: Callable[[State, int, Array], None]
    """Write all of an int8 (planes, cells) array with what a player may know."""
    opening: Callable[[State], int] = _no_opening
    """A random legal action for the opening of a two-player game, drawn from the state's stream."""


class SearchRules(NamedTuple):
    """What a search needs beyond the `Rules`, in a game with no secrets and no chance."""

    actions: Callable[[State, Array], int]
    """List the legal actions in an array, and return how many there are."""
    any_action: Callable[[State, Any], int]
    """A uniformly random legal action, drawn from the given stream."""
    restore: Callable[[State, Array], None]
    """Rebuild the position from its mover's (planes, cells) observation, with player 0 to move."""
    key: Callable[[State], Any]
    """A 64-bit hash of all that decides the game's future."""


@rule
def is_terminal(end: int) -> bool:
    """Whether an `End` is `terminated` to Gymnasium and PettingZoo."""
    return bool(end & 1)


@rule
def declare(state: State, winner: int) -> None:
    """End a two-player game: +1 and -1 to winner and loser, or a draw if `NOBODY` won."""
    state.end = End.TERMINATED
    for player in range(2):
        result = 0 if winner == NOBODY else 1 if player == winner else -1
        state.reward[player] += result
        state.score[player] = (result + 1) / 2


@rule
def forfeit(state: State) -> None:
    """The player to move loses."""
    state.player = 1 - state.player
    declare(state, state.player)
