"""What the algorithms' settings share, and how a preset, a file and flags combine.

An algorithm's own settings are in its module. Reading them loads neither torch nor Numba.
"""

from collections.abc import Mapping
from dataclasses import Field, dataclass, fields
from typing import Any, ClassVar

from plygym.envs.core.options import Options, one_of, option
from plygym.envs.core.spec import loaded
from plygym.envs.errors import InputError, unknown
from plygym.envs.registry import BUILT_IN_NETWORKS

ALGORITHMS = {
    "maskable-ppo": "plygym.agents.algorithms.maskable_ppo:MaskablePpoSettings",
    "recurrent-ppo": "plygym.agents.algorithms.recurrent_ppo:RecurrentPpoSettings",
    "ppo": "plygym.agents.algorithms.ppo:PpoSettings",
    "a2c": "plygym.agents.algorithms.a2c:A2cSettings",
    "dqn": "plygym.agents.algorithms.dqn:DqnSettings",
    "alphazero": "plygym.agents.algorithms.alphazero:AlphaZeroSettings",
    "td": "plygym.agents.algorithms.td:TdSettings",
}
GROWING_OPPONENTS = ("ladder", "self")
LAYER_SETTINGS = ("channels", "layers", "focus")
"""They shape the built-in networks. A registered one has options of its own."""

Layer = Mapping[str, Any]
"""Settings as in a user's file, with the game's options under `env`."""


@dataclass(frozen=True)
class Settings(Options):
    trainer: ClassVar[str]
    """The `Trainer`, as `"module:attribute"`."""
    synonyms: ClassVar[Mapping[str, str]] = {}
    """Other algorithms' names for settings of this one."""

    algo: str = option("maskable-ppo", ", ".join(ALGORITHMS))
    steps: int = option(1_000_000, "env steps to train for", low=1, high=10**12)

    @classmethod
    def check_layer(cls, layer: Layer) -> None:
        """Refuse another algorithm's setting that would be wrong just to leave out."""

    def methods(self) -> list[str]:
        """How a run with these settings learns, in order."""
        return [self.algo]

    def imitation_steps(self) -> float:
        return 0

    def uses(self, name: str) -> bool:
        return name in vars(self) or name in self.synonyms


@dataclass(frozen=True)
class NetworkSettings(Settings):
    """For an algorithm that trains a network, by default through Stable-Baselines3."""

    trainer = "plygym.agents.algorithms.sb3:Sb3Trainer"
    model: ClassVar[str]
    """The algorithm's class, as `"module:attribute"`."""
    policy: ClassVar[str]
    has_policy: ClassVar[bool] = True
    """Whether the logits are a policy to draw from, and not the actions' values."""

    envs: int = option(128, "games played at once", low=2, high=16_384)
    rollout: int = option(16, "steps of each game between updates", low=1, high=4096)
    minibatch: int = option(512, "steps in each gradient step", low=2, high=1 << 20)
    learning_rate: float = option(3e-3, "the first rate; it falls in a line to 0", low=0, high=1)
    gamma: float = option(0.99, "the discount", low=0, high=1)
    network: str = option(
        "board", f"{', '.join(BUILT_IN_NETWORKS)}, or a registered one as name:option=value"
    )
    focus: int | None = option(
        None, "for dense layers: the plane round whose marked cell they see 9x9", low=0, high=127
    )
    channels: int = option(16, "the width of each layer", low=1, high=1024)
    layers: int = option(3, "hidden layers", low=1, high=64)
    symmetric: bool = option(False, "play by the mean over the game's symmetries")
    imitate: str | None = option(
        None, "an agent, a file of games or a data set to learn from first"
    )
    imitation: float = option(0.5, "the share of the steps that imitate it", low=0, high=1)
    choice_weight: float = option(
        0.003, "in imitation, of the teacher's choice beside its odds", low=0, high=1000
    )
    skip_known: bool = option(
        False, "in imitation, play at once all that the student rightly takes for certain"
    )

    @property
    def network_name(self) -> str:
        return self.network.partition(":")[0].strip()

    def arguments(self) -> dict[str, Any]:
        """The keywords of `model`."""
        return {"gamma": self.gamma}

    def recurrent_units(self) -> int:
        return 0

    def steps_held(self) -> int:
        """How many observations are stored at once."""
        return self.envs * self.rollout

    def steps_a_pass(self) -> int:
        """The most observations that go through the network at once."""
        return min(self.envs * self.rollout, max(self.envs, self.minibatch))

    def methods(self) -> list[str]:
        if not self.imitation_steps():
            return [self.algo]
        return [f"imitation of {self.imitate}", *[self.algo] * (self.imitation < 1)]

    def imitation_steps(self) -> float:
        return self.imitation * self.steps if self.imitate else 0

    def uses(self, name: str) -> bool:
        is_foreign = name in LAYER_SETTINGS and self.network_name not in BUILT_IN_NETWORKS
        return super().uses(name) and not is_foreign


def settings_type(algo: Any) -> type[Settings]:
    kind: type[Settings] = loaded(ALGORITHMS[one_of("algo", algo, list(ALGORITHMS))])
    return kind


def every_setting() -> dict[str, tuple["Field[Any]", list[str]]]:
    """Each setting of any algorithm, with the algorithms that have it."""
    found: dict[str, tuple[Field[Any], list[str]]] = {}
    for algo in ALGORITHMS:
        for setting in fields(settings_type(algo)):
            found.setdefault(setting.name, (setting, []))[1].append(algo)
    return found


def chosen_algo(*layers: Layer) -> Any:
    return next((layer["algo"] for layer in reversed(layers) if "algo" in layer), Settings.algo)


def combine(*layers: Layer) -> tuple[Settings, dict[str, Any]]:
    """The settings and the game's options from `layers`, each of which overrides those before.

    A setting of another algorithm is left out, so that one preset or file can serve several.
    """
    kind, known = settings_type(chosen_algo(*layers)), every_setting()
    own = {setting.name for setting in fields(kind)}
    settings: dict[str, Any] = {}
    options: dict[str, Any] = {}
    for layer in layers:
        for name in layer:
            if name != "env" and name not in known:
                raise unknown("training option", name, [name for name in known if name in own])
        kind.check_layer(layer)
        settings |= {ours: layer[name] for name, ours in kind.synonyms.items() if name in layer}
        settings |= {name: value for name, value in layer.items() if name in own}
        env = layer.get("env", {})
        if not isinstance(env, Mapping):
            raise InputError(f"env must be a table of the game's options, not {env!r}")
        options |= env
    return kind(**settings), options
