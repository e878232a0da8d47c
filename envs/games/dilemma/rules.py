"""The rules of the iterated prisoner's dilemma.

The engine takes one action at a time, so player 0 chooses first and its choice stays hidden until
player 1 has chosen too.
"""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import ONE, ZERO, Array, i64
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.rng import randint, uniform
from plygym.envs.core.rules import Rules
from plygym.envs.core.state import End, state_dtype

Match = Any  # One record of `DTYPE`, in compiled code.

COOPERATE, DEFECT = 0, 1
LONGEST_MEMORY = 64  # A player's past is one word.
OWN_COOPERATED, OWN_DEFECTED, OTHER_COOPERATED, OTHER_DEFECTED, UNPLAYED = range(5)

DTYPE = state_dtype(
    ("payoffs", "f8", (2, 2)),  # by a player's own choice and the other's
    ("noise", "f8"),
    ("end_probability", "f8"),
    ("totals", "f8", (2,)),
    ("past", "u8", (2,)),  # each player's choices as bits, the latest lowest
    ("rounds", "i4"),
    ("played", "i4"),
    ("sealed", "u1"),  # player 0's choice in this round
)


@rule
def start(match: Match) -> None:
    match.played = match.sealed = 0
    for player in range(2):
        match.totals[player], match.past[player] = 0.0, ZERO


@rule
def is_legal(match: Match, choice: int) -> bool:
    return True


@rule
def _as_made(match: Match, choice: int) -> int:
    return (choice ^ i64(match.noise > 0 and uniform(match) < match.noise)) & 1


@rule
def apply(match: Match, choice: int) -> None:
    match.player = 1 - match.player
    if match.player == 1:
        match.sealed = choice
        return
    choices = _as_made(match, match.sealed), _as_made(match, choice)
    match.played += 1
    for player in range(2):
        payoff = match.payoffs[choices[player], choices[1 - player]]
        match.reward[player] += payoff
        match.totals[player] += payoff
        match.past[player] = match.past[player] << ONE | np.uint64(choices[player])
    stops = match.end_probability > 0 and uniform(match) < match.end_probability
    if stops or match.played == match.rounds:
        match.end = End.TERMINATED
        for player in range(2):
            match.score[player] = match.totals[player] / match.played


@rule
def mask(match: Match, legal: Array) -> None:
    legal[COOPERATE] = legal[DEFECT] = 1


@rule
def observe(match: Match, player: int, planes: Array) -> None:
    """The latest rounds, the last one first."""
    own, other, played = i64(match.past[player & 1]), i64(match.past[~player & 1]), match.played
    for ago in range(planes.shape[1]):
        was_played, mine, theirs = ago < played, own >> ago & 1, other >> ago & 1
        planes[OWN_COOPERATED, ago], planes[OWN_DEFECTED, ago] = was_played - mine, mine
        planes[OTHER_COOPERATED, ago], planes[OTHER_DEFECTED, ago] = was_played - theirs, theirs
        planes[UNPLAYED, ago] = 1 - was_played


@rule
def opening(match: Match) -> int:
    return randint(match, 2)


RULES = Rules(start, is_legal, apply, observe, mask=mask, opening=opening)
