"""Learned tables as an agent."""

from typing import Any

from plygym.agents.td.tables import Tables, learned_tactics
from plygym.baselines.alphabeta import AlphaBeta
from plygym.baselines.search import Tactics
from plygym.envs.agent import Briefing


class TablePlayer(AlphaBeta):
    """`alphabeta` with a learned evaluation. At depth 1 the tables play alone."""

    def __init__(self, briefing: Briefing, tables: Tables, /, **options: Any) -> None:
        self.knowledge = tables
        super().__init__(briefing, **options)

    def choose_tactics(self) -> Tactics:
        return learned_tactics(self.game)
