"""Training settings, each game's preset, and the TOML file that overrides them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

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
    channels: int = option(16, "channels in each convolution", low=1, high=1024)
    layers: int = option(3, "3x3 convolutions", low=1, high=64)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.envs * self.rollout % self.minibatch == 1:
            raise InputError("minibatch leaves a last batch of one step, which PPO cannot scale")


_BATTLESHIP = {"steps": 800_000, "gamma": 0.6, "gae_lambda": 0.5, "env": {"miss_reward": 0.0}}

_MINESWEEPER = {"steps": 4_000_000, "gamma": 0.8, "gae_lambda": 0.5, "channels": 24, "layers": 4}

# In the form of a user's file: settings, and the game's options under `env`.
PRESETS: dict[str, dict[str, Any]] = {
    "battleship": _BATTLESHIP,
    "battleship-hasbro": _BATTLESHIP,
    "minesweeper": _MINESWEEPER,
    "minesweeper-intermediate": _MINESWEEPER,
    "minesweeper-expert": _MINESWEEPER,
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
