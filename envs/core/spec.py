"""What the catalogue says of a game."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plygym.envs.core.game import Game


class Score(enum.Enum):
    """A game's own measure, whatever reward an agent was trained on."""

    SHOTS = "shots"
    SHOTS_SURVIVED = "the attacker's shots"
    WINS = "wins"  # 1 or 0.
    PAYOFF = "payoff a round"
    POINTS = "points"  # 1 for a win, and a half for a draw.

    @property
    def lower_is_better(self) -> bool:
        return self is Score.SHOTS

    @property
    def is_share(self) -> bool:
        """Whether a score runs from 0 to 1."""
        return self in (Score.WINS, Score.POINTS)

    @property
    def digits(self) -> int:
        """The decimals that an interval deserves."""
        return 1 if self in (Score.SHOTS, Score.SHOTS_SURVIVED) else 3


@dataclass(frozen=True)
class GameSpec:
    name: str
    title: str
    """The name in the env's id."""
    about: str
    game: str
    """The `Game` class, as `module:attribute`."""
    score: Score
    agents: Mapping[str, str]
    """Each baseline's class by name, as `module:attribute`."""
    ladder: tuple[str, ...]
    """The agents that `plygym bench` runs by default, weakest first."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    players: int = 1
    simultaneous: bool = False
    """Whether the players choose at once."""
    episodes: int = 10_000
    """How many episodes a measurement plays by default."""
    opening: int = 0
    """The random moves that begin each game of a match, so that the games differ."""
    heuristics: str = ""
    """The game's `Heuristics` for minimax and alpha-beta, as `module:attribute`."""
    earlier_versions: tuple[Mapping[str, Any], ...] = ()
    """For each id before the latest, from v0 on: the options that give its rules."""

    @property
    def id(self) -> str:
        return f"plygym/{self.title}-v{len(self.earlier_versions)}"

    @property
    def ids(self) -> dict[str, Mapping[str, Any]]:
        """The id of each version, with its options."""
        versions = enumerate((*self.earlier_versions, {}))
        return {f"plygym/{self.title}-v{number}": options for number, options in versions}

    @property
    def kind(self) -> "type[Game]":
        kind: type[Game] = resolve_name(self.game)
        return kind

    def build(self, options: Mapping[str, Any]) -> "Game":
        """The game with `options` over the entry's defaults."""
        kind = self.kind
        return kind(self, kind.options_type.parse(self.name, {**self.defaults, **options}))
