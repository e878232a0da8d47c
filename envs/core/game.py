"""What a game gives the engine: its options, rules, spaces, notation and drawing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium import spaces

from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import Agent, AgentSpec, Briefing, resolve
from plygym.envs.core.errors import InputError
from plygym.envs.core.notation import cell_of
from plygym.envs.core.options import Options
from plygym.envs.core.spec import GameSpec
from plygym.envs.core.state import Rules, SearchRules

if TYPE_CHECKING:
    from plygym.envs.rendering.canvas import Canvas

Record = Any  # One state seen from Python: `record["player"]`.
Cell = tuple[int, int]  # A row and a column of the drawing.


@dataclass(frozen=True)
class Layout:
    """The sizes that follow from a game's options."""

    dtype: np.dtype[np.void]
    rows: int
    columns: int
    highs: tuple[int, ...]
    """The largest value in each plane of the observation."""
    actions: int


class Game(ABC):
    """A game with its options chosen. It holds no game in progress."""

    options_type: ClassVar[type[Options]]
    rules: ClassVar[Rules]
    search_rules: ClassVar[SearchRules]
    """Only for a game that the search baselines play."""
    untold_options: ClassVar[tuple[str, ...]] = ()
    """Options that no agent is told: secrets, and rewards, which change no rule."""
    transferable_options: ClassVar[tuple[str, ...]] = ()
    """Options that may differ from those that an agent was trained with."""
    reports_waste: ClassVar[bool] = False
    has_secrets: ClassVar[bool] = False
    """Whether one player's picture of the game must be kept from the other."""
    hiding_plane: ClassVar[int | None] = None
    """Where actions can hide something: a plane that is not 0 while the next one does."""
    dwindling_planes: ClassVar[tuple[int, ...]] = ()
    """Planes whose sum never grows within a game. Where it has, a new game has begun."""

    def __init__(self, game_spec: GameSpec, options: Any) -> None:
        self.spec, self.options = game_spec, options
        layout = self.layout()
        self.shape = (len(layout.highs), layout.rows, layout.columns)
        self.actions = layout.actions
        self._highs = np.array(layout.highs, np.int8)[:, None, None]
        self.blank = np.zeros(1, layout.dtype)
        self.configure(self.blank[0])

    def __deepcopy__(self, memo: object) -> "Game":
        return self  # Nothing in it ever changes.

    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def configure(self, record: Record) -> None:
        """Write the options into a blank state."""

    def after_start(self, states: Array, slots: Array) -> None:  # noqa: B027
        """Finish the start of the games in `slots`, where that takes Python."""

    @abstractmethod
    def position(self, record: Record, /) -> str:
        """The position as text, secrets included."""

    @abstractmethod
    def read_position(self, text: str, states: Array) -> None:
        """Write a position into `states`, which holds one blank state, or raise `InputError`."""

    @abstractmethod
    def legal_moves(self, states: Array, mask: Array) -> list[str]:
        """The whole moves open to the player to move in `states[0]`."""

    @abstractmethod
    def parse_move(self, states: Array, text: str) -> list[int]:
        """The actions that play a move in `states[0]`."""

    @abstractmethod
    def text(self, record: Record, /) -> str:
        """The game as a player sees it, for a terminal."""

    @abstractmethod
    def draw(self, record: Record, canvas: "Canvas", /) -> None:
        """Paint the game as a player sees it."""

    def moves(self, states: Array, mask: Array) -> dict[str, list[int]]:
        """The actions of each legal move."""
        pairs = zip(self.legal_moves(states, mask), np.flatnonzero(mask).tolist(), strict=True)
        return {move: [action] for move, action in pairs}

    def clicks(self, record: Record, move: str) -> list[tuple[Cell, ...]]:
        """The ways to give a legal move by clicking cells. One with none gets a button."""
        return [tuple(map(cell_of, move.split("-")))] if move[-1].isdigit() else []

    def is_secret(self, record: Record) -> bool:
        """Whether the other player must not learn the next move."""
        return False

    def is_mid_move(self, record: Record) -> bool:
        return False

    def enter_code(self, record: Record, code: str) -> None:
        raise InputError(f"{code!r} is not a code of {self.spec.name}")

    def observation_space(self) -> spaces.Box:
        return spaces.Box(0, np.broadcast_to(self._highs, self.shape).copy(), dtype=np.int8)

    def action_space(self) -> "spaces.Discrete[Any]":
        return spaces.Discrete(self.actions)

    def opponent(self, spec: AgentSpec) -> Agent:
        """The agent that plays against the caller."""
        return resolve(spec, self.briefing())

    def briefing(self) -> Briefing:
        """All that an agent is told before it plays."""
        public = {
            name: value
            for name, value in vars(self.options).items()
            if name not in self.untold_options
        }
        return Briefing(self.spec.name, self.observation_space(), self.action_space(), public)
