"""Classic games as Gymnasium and PettingZoo environments, with baselines and one yardstick.

Importing this package registers the environments. It loads neither torch nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from plygym.envs.adapters.wrappers import MaskInObservation
from plygym.envs.core.agent import Agent, Briefing, register_agent
from plygym.envs.core.errors import InputError
from plygym.envs.registry import GAMES, register_variant

if TYPE_CHECKING:
    from plygym.arena.evaluation import evaluate
    from plygym.arena.payoffs import payoff_matrix
    from plygym.arena.predictor import make_agent
    from plygym.arena.result import Result
    from plygym.arena.tournament import tournament

__version__ = "0.3.0"
__all__ = [
    "Agent",
    "Briefing",
    "InputError",
    "MaskInObservation",
    "Result",
    "evaluate",
    "make_agent",
    "payoff_matrix",
    "register_agent",
    "register_variant",
    "tournament",
]

_LAZY = {
    "evaluate": "evaluation",
    "make_agent": "predictor",
    "payoff_matrix": "payoffs",
    "Result": "result",
    "tournament": "tournament",
}

for _game_spec in GAMES.values():
    for _id, _options in _game_spec.ids.items():
        register_variant(_id, _game_spec.name, **_options)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'plygym' has no attribute {name!r}")
    return getattr(import_module(f"plygym.arena.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
