"""Evaluations of board games, learned by temporal differences. Playing them needs no torch."""
