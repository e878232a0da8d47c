"""Evaluations of board games, learned by temporal differences. They need no torch."""

from dataclasses import dataclass
from typing import ClassVar

from plygym.agents.settings import Layer, Settings
from plygym.envs.core.options import option
from plygym.envs.errors import InputError


@dataclass(frozen=True)
class TdSettings(Settings):
    trainer = "plygym.agents.algorithms.td.self_play:TableTrainer"
    synonyms: ClassVar = {"gae_lambda": "td_lambda"}

    learning_rate: float = option(0.05, "the first rate; it falls in a line to 0", low=0, high=1)
    td_lambda: float = option(0.6, "lambda of the returns", low=0, high=1)
    exploration: float = option(0.05, "the share of random moves", low=0, high=1)
    lookahead: int = option(1, "how deep each move of training searches", low=1, high=6)
    depth: int = option(4, "the depth at which the run plays by default", low=1, high=64)

    @classmethod
    def check_layer(cls, layer: Layer) -> None:
        if layer.get("imitate") is not None:
            raise InputError("algo td learns from its own play, and takes no imitate")
