"""What `master` knows of a game beyond its rules."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from plygym.baselines.search.base import Scale
from plygym.baselines.search.negamax import DEEPEST, WIN, Heuristics, heuristics_of
from plygym.envs.compiled.bits import Array, Bits, i64
from plygym.envs.compiled.jit import rule
from plygym.envs.core.game import Game
from plygym.envs.core.spec import loaded
from plygym.envs.core.state import State

WON = WIN + 1000  # A win in so many plies is worth that many less.
UNSETTLED = 4 * WIN
EXACT = DEEPEST  # A search that is deeper than this prunes nothing, and goes to the game's end.


class Tuning(NamedTuple):
    """Values are in the evaluation's units. A 0 turns a piece of the search off."""

    window: int = 0
    """How far from its last value the root is first searched."""
    history: int = 64
    """The most that an action's record of cut-offs adds to its hint."""
    killer: int = 64
    """What is added to the hint of the last action that cut at the same ply."""
    margin: int = 0
    """For ProbCut: by how much a shallow value must pass beta, with `margin_a_ply` for each ply."""
    margin_a_ply: int = 0
    low_margin: int = 0
    """The same below alpha, in hundredths of that margin."""
    reduction: int = 0
    """Hundredths of a ply, times the logarithms of the depth and of the action's rank."""
    hint_a_ply: int = 0
    """An action is searched a ply less for each so much that its hint lies below the best."""
    width: int = 0
    """Unless they all lose, only so many actions are tried, and as many more for each ply."""
    leap: int = 0
    """Once the depth is this near to the game's end, the next iteration goes to the end."""
    kept: int = 8
    """One entry of the table in so many is kept for the game's next move."""


@rule
def _outcome(state: State) -> int:
    return i64(2 * state.score[state.player] - 1) * WON


@rule
def _unsettled(state: State, work: Any, depth: int, alpha: int, beta: int) -> int:
    return UNSETTLED


@rule
def _endless(state: State) -> int:
    return DEEPEST


class Hooks(NamedTuple):
    """Functions marked with `@rule`. Their `Any` is the `knowledge` of the game's `Expertise`."""

    heuristics: Heuristics
    """Only `is_quiet`, `recall` and `notes` are used. A move that is not quiet costs no depth."""
    prepare: Callable[[State, Any], None]
    apply: Callable[[State, int, Any], None]
    candidates: Callable[[State, Any, int, Array, Array], int]
    """As that of `Heuristics`, with the knowledge and the depth that is left."""
    evaluate: Callable[[State, Any], int]
    key: Callable[[State], Bits]
    outcome: Callable[[State], int] = _outcome
    """The value of a game that has ended."""
    settle: Callable[[State, Any, int, int, int], int] = _unsettled
    """`settle(state, work, depth, alpha, beta)` is a value that needs no search, or `UNSETTLED`."""
    moves_left: Callable[[State], int] = _endless
    """A depth that reaches the game's end on every line, if there is one below `DEEPEST`."""
    features: Any = None
    """For learning: `features(state, knowledge, out)` lists the network's entries, and returns how
    many there are and the stage."""
    move_features: Any = None
    """For learning: `move_features(state, knowledge, action)` are the hints' entries to add up."""


class Expertise(NamedTuple):
    hooks: Hooks
    knowledge: Any = 0
    """Weights and tables, and arrays for one agent to work in."""
    tuning: Tuning = Tuning()
    most_features: int = 52
    scale: Scale = Scale()


@cache
def _plain_hooks(heuristics: Heuristics, key: Callable[[State], Bits]) -> Hooks:
    apply, candidates, evaluate, prepare = *heuristics[:3], heuristics.prepare
    return Hooks(
        heuristics,
        rule(lambda state, _: prepare(state)),
        rule(lambda state, action, _: apply(state, action)),
        rule(lambda state, _, depth, actions, hints: candidates(state, actions, hints)),
        rule(lambda state, _: evaluate(state)),
        key,
    )


def expertise_of(game: Game) -> Expertise:
    """Without any of its own, a game is searched to full width: its values have no known scale."""
    own: Expertise | None = game.spec.expertise and loaded(game.spec.expertise)(game)
    return own or Expertise(_plain_hooks(heuristics_of(game), game.full_rules.key))
