"""Reversi's baselines."""
