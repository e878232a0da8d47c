"""Learned tables as an agent."""

from typing import Any

from plygym.agents.algorithms.td.tables import SCALE, Tables, learned_heuristics
from plygym.baselines.search.alphabeta import AlphaBeta
from plygym.baselines.search.base import expected_result
from plygym.baselines.search.negamax import Heuristics
from plygym.envs.core.agent import Briefing


class TablePlayer(AlphaBeta):
    """`alphabeta` with a learned evaluation. At depth 1 the tables play alone."""

    scale = expected_result(SCALE)

    def __init__(self, briefing: Briefing, tables: Tables, /, **options: Any) -> None:
        self.knowledge = tables
        super().__init__(briefing, **options)

    def choose_heuristics(self) -> Heuristics:
        return learned_heuristics(self.game)
