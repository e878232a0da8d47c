"""Every game, by name. Entries are plain data, so reading them compiles nothing."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from plygym.envs.errors import unknown

if TYPE_CHECKING:
    from plygym.envs.game import Game

SINGLE_ENV = "plygym.envs.single:GameEnv"
VECTOR_ENV = "plygym.envs.vector:GameVectorEnv"


class Score(enum.Enum):
    """A game's own measure, whatever reward an agent was trained on."""

    SHOTS = "shots"

    @property
    def lower_is_better(self) -> bool:
        return self is Score.SHOTS


@dataclass(frozen=True)
class Entry:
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
    episodes: int = 10_000
    """How many episodes a measurement plays by default."""

    @property
    def id(self) -> str:
        return f"plygym/{self.title}-v0"

    def build(self, options: Mapping[str, Any]) -> "Game":
        """The game with `options` over the entry's defaults."""
        game: type[Game] = resolve_name(self.game)
        return game(self, game.options_type.parse(self.name, {**self.defaults, **options}))


def _baselines(module: str, **classes: str) -> dict[str, str]:
    return {
        name.replace("_", "-"): f"plygym.baselines.{module}:{attribute}"
        for name, attribute in classes.items()
    }


_RANDOM = _baselines("base", random="Random")
_ATTACKS = {
    **_RANDOM,
    **_baselines(
        "battleship.hunts",
        hunt_random="RandomHunt",
        hunt_diagonal="DiagonalHunt",
        hunt_linear="LinearHunt",
        hunt_square="SquareHunt",
    ),
    **_baselines("battleship.density", density="Density"),
}

_ENTRIES = [
    Entry(
        "battleship",
        "Battleship",
        "Sink ten hidden ships, no two of which touch",
        "plygym.envs.battleship.game:Battleship",
        Score.SHOTS,
        _ATTACKS,
        ("random", "hunt-square", "hunt-linear", "hunt-random", "hunt-diagonal", "density"),
    ),
    Entry(
        "battleship-hasbro",
        "BattleshipHasbro",
        "Sink five hidden ships, which may touch",
        "plygym.envs.battleship.game:Battleship",
        Score.SHOTS,
        _ATTACKS,
        ("random", "hunt-square", "hunt-linear", "hunt-diagonal", "hunt-random", "density"),
        {"fleet": (5, 4, 3, 3, 2), "touching": True, "placement": "uniform"},
    ),
]
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


def find_game(name: str) -> tuple[Entry, dict[str, Any]]:
    """The entry for a short name or an env id, and the options registered with that id."""
    if isinstance(name, str):
        if name in CATALOGUE:
            return CATALOGUE[name], {}
        spec = gym.registry.get(name.removeprefix("plygym:"))
        if spec is not None and spec.entry_point == SINGLE_ENV:
            options = dict(spec.kwargs)
            return CATALOGUE[options.pop("game")], options
    raise unknown("game", name, CATALOGUE)


def register_variant(env_id: str, game: str, /, **options: Any) -> None:
    """Register a game with `options` under an id of your own, which works wherever ours do."""
    entry, registered = find_game(game)
    # The env checks its calls itself, at less cost than Gymnasium's two wrappers.
    gym.register(
        env_id,
        SINGLE_ENV,
        vector_entry_point=VECTOR_ENV,
        kwargs={"game": entry.name, **registered, **options},
        order_enforce=False,
        disable_env_checker=True,
    )
