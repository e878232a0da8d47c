"""Minesweeper's solvers."""

from plygym.baselines.minesweeper.probabilities import BudgetError, mine_probabilities

__all__ = ["BudgetError", "mine_probabilities"]
