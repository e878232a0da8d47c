"""A batch of games. Every env, and the evaluator, runs on this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import Agent, AgentSpec
from plygym.envs.core.buffers import Buffers
from plygym.envs.core.errors import InputError, unknown
from plygym.envs.core.game import Game
from plygym.envs.core.kernels import kernels_for
from plygym.envs.core.options import check_int, one_of
from plygym.envs.core.spec import Score
from plygym.envs.core.state import HEADER, NOBODY, RANDOM_SEAT, End
from plygym.envs.registry import find_game

MOST_GAMES = 1 << 20
MOST_BYTES = 4 << 30


@dataclass(frozen=True)
class EnvConfig:
    """A game, and how the caller takes part in it."""

    game: Game
    opponent: AgentSpec
    seat: int
    opening: int
    """How many random moves each game begins with."""
    strict: bool
    """Whether an illegal action raises."""

    @classmethod
    def parse(cls, name: str, options: dict[str, Any]) -> "EnvConfig":
        """Read the keywords that an env is made with."""
        game_spec, registered = find_game(name)
        options = {**registered, **options}
        illegal = one_of("illegal", options.pop("illegal", "penalise"), ("penalise", "raise"))
        opponent, seat, opening = None, NOBODY, 0
        if game_spec.players == 2:
            opponent, seat = options.pop("opponent", "random"), options.pop("seat", "random")
            opening = check_int("opening", options.pop("opening", 0), 0, 100)
            if seat not in (0, 1, "random"):
                raise InputError(f"seat must be 0, 1 or 'random', not {seat!r}")
            seat = NOBODY if opponent is None else RANDOM_SEAT if seat == "random" else int(seat)
        elif game_spec.score is Score.SHOTS_SURVIVED:
            opponent, seat = options.pop("opponent", "random"), 0
            if opponent is None:
                raise InputError(f"{game_spec.name} needs an opponent to fire at the fleet")
        return cls(game_spec.build(options), opponent, seat, opening, illegal == "raise")

    @property
    def bytes_per_game(self) -> int:
        return int(self.game.blank.nbytes + np.prod(self.game.shape) + self.game.actions)


def reset_options(options: Any, known: Sequence[str]) -> Mapping[str, Any]:
    """The `options` of a reset. A misspelt key would quietly start another game."""
    if not isinstance(options, Mapping | None):
        raise InputError(f"a reset's options must be a mapping, not {type(options).__name__}")
    for name in options or ():
        if name not in known:
            raise unknown("reset option", name, known)
    return options or {}


class Report(NamedTuple):
    """What the caller learns of each game of a batch, a row a game."""

    observations: Array
    masks: Array
    numbers: Array
    """(2, games): the rewards, and the scores."""
    flags: Array
    """(4, games): terminated, truncated, illegal, wasted."""
    players: Array


class Turns(NamedTuple):
    """Where a batch's games stand, for `make_agent` to tell one game and seat from another."""

    starts: Array
    """Changes with each new game in a slot."""
    players: Array | None
    """Who is to move, if the caller moves for both sides."""
    trace: int
    """Changes with each action in the first game."""


class Batch:
    """Games in numbered slots, and the opponent that plays in all of them."""

    def __init__(self, config: EnvConfig, size: int) -> None:
        most = min(MOST_GAMES, MOST_BYTES // config.bytes_per_game)
        size = check_int("the number of games in a batch", size, 1, most)
        self.game, self.strict, self.opening = config.game, config.strict, config.opening
        self.kernels = kernels_for(self.game.rules, self.game.blank.dtype)
        self.states = np.repeat(self.game.blank, size)
        self.states["wanted_seat"] = config.seat
        self.states["end"] = End.TERMINATED  # Nothing may be played before a start.
        self.slots = np.arange(size)
        self._observations = Buffers((size, *self.game.shape))
        self._masks = Buffers((size, self.game.actions))
        self.opponent: Agent | None = None
        if config.opponent is not None:
            self.opponent = self.game.opponent(config.opponent)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        # Numba finds its code quickly only for the very dtype object that it met first.
        self.states = self.states.view(self.kernels.dtype)

    def seed(self, slots: Array, seeds: Any) -> None:
        """Begin a new series of episodes in each slot. A seed is a whole number below 2**64."""
        self.states["seed"][slots] = np.asarray(seeds, np.uint64)
        self.states["episode"][slots] = 0

    def read_position(self, text: Any) -> Array:
        """A position for `restart`."""
        if not isinstance(text, str):
            raise InputError(f"a position must be text, not {type(text).__name__}")
        position = self.game.blank.copy()
        self.game.read_position(text.lstrip("\ufeff"), position)
        if position["end"][0] != End.NOT_YET:
            raise InputError("the game in this position is already over")
        return position

    def restart(self, slots: Array, position: Array | None = None) -> None:
        """Start the next episode in each slot. The opponent does not move yet.

        `position` holds one state for all the slots, or one for each.
        """
        self.kernels.restart(self.states, slots, self.opening if position is None else 0)
        if position is None:
            try:
                self.game.after_start(self.states, slots)
            except BaseException:
                self.states["end"][slots] = End.TERMINATED  # Half a start must not be played.
                raise
        else:
            for name in position.dtype.names:
                if name == "player" or name not in HEADER:
                    self.states[name][slots] = position[name]
            unseated = slots[self.states["wanted_seat"][slots] == RANDOM_SEAT]
            self.states["seat"][unseated] = self.states["player"][unseated]
        if self.opponent is not None:
            self.opponent.start(slots, self.states["opponent_seed"][slots])

    def begin(self, slots: Array, position: Array | None = None) -> None:
        """Start the next episode in each slot, and play on to the caller's turn."""
        self.restart(slots, position)
        if self.opponent is not None:
            self.reply()
            if self.states["end"][slots].any():
                raise InputError("the opponent ended the game before the caller could move")

    def play(self, slots: Array, actions: Any, by_caller: bool = True) -> None:
        """Play an action in each unfinished game. If one is refused, no game changes."""
        given = np.asarray(actions)
        whose = "" if by_caller else "the opponent's "
        if given.shape != slots.shape or given.dtype.kind not in "iu":
            raise InputError(
                f"{whose}actions must be whole numbers of shape {slots.shape}, "
                f"not {given.dtype} of shape {given.shape}"
            )
        limit = self.game.actions
        row = self.kernels.play(
            self.states, slots, given.astype(np.int64), limit, self.strict, by_caller
        )
        if row >= 0:
            cause = "illegal" if 0 <= given[row] < limit else f"outside 0 to {limit - 1}"
            where = f" in game {slots[row]}" if len(self.states) > 1 else ""
            raise InputError(f"{whose}action {given[row]}{where} is {cause}")

    def let_move(self, agent: Agent, is_caller: bool) -> int:
        """Let an agent take one action in each game that waits for it, and count them."""
        slots = np.empty_like(self.slots)
        observations, masks = self._empty_views()
        rows = self.kernels.turn(self.states, is_caller, slots, observations, masks)
        if rows:
            slots = slots[:rows]
            # The agent gets a copy of the slots, since the kernel trusts them.
            actions = agent.act(observations[:rows], masks[:rows], slots.copy())
            self.play(slots, actions, is_caller)
        return rows

    def reply(self) -> None:
        """Let the opponent move until each game is over or waits for the caller."""
        while self.opponent is not None and self.let_move(self.opponent, False):
            pass

    def report(self) -> Report:
        """The caller's view of every game, in new arrays."""
        size = len(self.slots)
        report = Report(
            *self._empty_views(),
            np.empty((2, size)),
            np.empty((4, size), np.bool_),
            np.empty(size, np.int64),
        )
        self.kernels.report(self.states, self.slots, *report)
        return report

    def turns(self) -> Turns:
        has_both_sides = self.opponent is None and self.game.spec.players == 2
        players = self.states["player"].copy() if has_both_sides else None
        return Turns(self.states["starts"].copy(), players, int(self.states["trace"][0]))

    def first_views(self) -> Array:
        """Each player's observation of the first game."""
        views = np.empty((self.game.spec.players, *self.game.shape), np.int8)
        for player, view in enumerate(views):
            self.kernels.show_one(self.states, player, view, np.empty(self.game.actions, np.int8))
        return views

    def _empty_views(self) -> tuple[Array, Array]:
        return self._observations.empty(), self._masks.empty()
