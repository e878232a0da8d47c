"""Training settings, each game's preset, and the TOML file that overrides them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from plygym.envs.catalogue import CATALOGUE
from plygym.envs.errors import InputError
from plygym.envs.options import Options, option


@dataclass(frozen=True)
class Settings(Options):
    steps: int = option(1_000_000, "env steps to train for", low=1, high=10**12)
    envs: int = option(128, "games played at once", low=2, high=16_384)
    rollout: int = option(16, "steps of each game between updates", low=1, high=4096)
    minibatch: int = option(512, "steps in each gradient step", low=2, high=1 << 20)
    epochs: int = option(1, "passes over each rollout", low=1, high=100)
    learning_rate: float = option(3e-3, "the first rate; it falls in a line to 0", low=0, high=1)
    gamma: float = option(0.99, "the discount", low=0, high=1)
    gae_lambda: float = option(0.95, "lambda of the advantage estimate", low=0, high=1)
    clip_range: float = option(0.2, "PPO's clipping of the policy's change", low=0, high=10)
    entropy: float = option(0.0, "the weight of the entropy bonus", low=0, high=10)
    network: str = option(
        "board", "convolutions over the board, or dense layers", choices=("board", "dense")
    )
    focus: int | None = option(
        None, "for dense layers: the plane round whose marked cell they see 9x9", low=0, high=127
    )
    channels: int = option(16, "the width of each layer", low=1, high=1024)
    layers: int = option(3, "hidden layers", low=1, high=64)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.envs * self.rollout % self.minibatch == 1:
            raise InputError("minibatch leaves a last batch of one step, which PPO cannot scale")


_BATTLESHIP = {"steps": 800_000, "gamma": 0.6, "gae_lambda": 0.5, "env": {"miss_reward": 0.0}}

# A safe click is nearly always good, so Minesweeper needs a short horizon and much exploring.
_MINESWEEPER = {
    "steps": 4_200_000,
    "envs": 64,
    "minibatch": 256,
    "learning_rate": 4e-3,
    "gamma": 0.5,
    "gae_lambda": 0.0,
    "entropy": 0.04,
    "channels": 24,
    "layers": 4,
}

_DENSE = {"network": "dense", "layers": 2, "envs": 512, "minibatch": 1024, "entropy": 0.01}

# In the form of a user's file: settings, and the game's options under `env`.
PRESETS: dict[str, dict[str, Any]] = {
    "battleship": _BATTLESHIP,
    "battleship-hasbro": _BATTLESHIP,
    "minesweeper": _MINESWEEPER,
    # A step costs by its cells, so these take about as long.
    "minesweeper-intermediate": {**_MINESWEEPER, "steps": 1_200_000},
    "minesweeper-expert": {**_MINESWEEPER, "steps": 700_000, "minibatch": 128},
    "prisoners-dilemma": {
        **_DENSE,
        "steps": 4_000_000,
        "channels": 64,
        "gamma": 0.95,
        "learning_rate": 1e-3,
        "env": {"memory": 12, "opponent": list(CATALOGUE["prisoners-dilemma"].ladder)},
    },
    "colobok": {
        **_DENSE,
        "steps": 5_000_000,
        "focus": 1,
        "gamma": 0.97,
        "env": {"step_reward": 0.03},
        "channels": 128,
        "learning_rate": 1e-3,
    },
}


def combine(*layers: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
    """The settings and the game's options from `layers`, each of which overrides those before."""
    settings: dict[str, Any] = {}
    options: dict[str, Any] = {}
    for layer in layers:
        settings |= layer
        env = settings.pop("env", {})
        if not isinstance(env, Mapping):
            raise InputError(f"env must be a table of the game's options, not {env!r}")
        options |= env
    return Settings.parse("training", settings), options
