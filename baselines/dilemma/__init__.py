"""Strategies for the prisoner's dilemma."""
