"""Training settings, and how a preset, a file and flags combine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from plygym.envs.core.options import Options, option
from plygym.envs.errors import InputError

ALGORITHMS = ("maskable-ppo", "ppo", "a2c", "dqn", "td")
GROWING_OPPONENTS = ("ladder", "self")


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
        "board",
        "convolutions over the board, the same with skips, or dense layers",
        choices=("board", "residual", "dense"),
    )
    focus: int | None = option(
        None, "for dense layers: the plane round whose marked cell they see 9x9", low=0, high=127
    )
    channels: int = option(16, "the width of each layer", low=1, high=1024)
    layers: int = option(3, "hidden layers", low=1, high=64)
    algo: str = option("maskable-ppo", ", ".join(ALGORITHMS), choices=ALGORITHMS)
    symmetric: bool = option(False, "play by the mean over the game's symmetries")
    imitate: str | None = option(None, "an agent whose play is learned first")
    imitation: float = option(0.5, "the share of the steps that imitate it", low=0, high=1)
    exploration: float = option(0.1, "for td: the share of random moves", low=0, high=1)
    lookahead: int = option(1, "for td: how deep each move of training searches", low=1, high=6)
    depth: int = option(1, "for td: the depth at which the run plays by default", low=1, high=64)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.envs * self.rollout % self.minibatch == 1:
            raise InputError("minibatch leaves a last batch of one step, which PPO cannot scale")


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
