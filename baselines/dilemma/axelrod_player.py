"""Any agent as a player of the Axelrod library."""

import math
from typing import Any, ClassVar

import numpy as np

from plygym.envs.core.agent import AgentSpec
from plygym.envs.errors import import_extra
from plygym.envs.factory import make_config
from plygym.envs.games.dilemma.rules import LONGEST_MEMORY
from plygym.envs.resolver import resolve

axelrod = import_extra("axelrod", "axelrod", "AxelrodPlayer")

_CHOICES = axelrod.Action.C, axelrod.Action.D
_SLOT, _MASK = np.zeros(1, np.int64), np.ones((1, 2), np.int8)
_ENDLESS = 10_000_000


class AxelrodPlayer(axelrod.Player):  # type: ignore[misc, name-defined]
    """An agent for Axelrod's `Match` and `Tournament`, which tell it the match's options.

    Args:
        agent: A name with options, a run's folder, or any other form of an agent.
        memory: The rounds that an observation shows. A run needs as many as it was trained with.

    Example:
        >>> axelrod.Match([AxelrodPlayer("evolved"), axelrod.Alternator()], turns=20).play()
    """

    name = "plygym"
    classifier: ClassVar = {
        "memory_depth": math.inf,
        "stochastic": True,  # Or Axelrod would play a pair once, and repeat the result.
        "makes_use_of": {"length", "game"},
        "long_run_time": False,
        "inspects_source": False,
        "manipulates_source": False,
        "manipulates_state": False,
    }

    def __init__(self, agent: AgentSpec = "evolved", memory: int = 4) -> None:
        super().__init__()
        self.spec, self.memory = agent, memory

    def _begin(self) -> None:
        told = self.match_attributes
        reward, punishment, sucker, temptation = told["game"].RPST()
        options = {
            "rounds": told["length"] if 0 < told["length"] < _ENDLESS else _ENDLESS,
            "payoffs": (reward, sucker, temptation, punishment),
            "noise": told["noise"],
            "memory": self.memory,
        }
        self.game = make_config("prisoners-dilemma", options).game
        self.agent = resolve(self.spec, self.game.briefing())
        self.agent.start(_SLOT, np.array([self._random.randint(0, 2**31)], np.uint64))

    def strategy(self, opponent: Any) -> Any:
        if not len(self.history):
            self._begin()
        record = self.game.blank.copy()[0]
        record["played"] = len(self.history)
        for player, history in enumerate((self.history, opponent.history)):
            latest = reversed(history[-LONGEST_MEMORY:])
            record["past"][player] = sum(
                1 << ago for ago, each in enumerate(latest) if each is _CHOICES[1]
            )
        observation = self.game.observation(record, 0)
        return _CHOICES[int(self.agent.act(observation[None], _MASK, _SLOT)[0])]
