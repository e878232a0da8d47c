"""Evaluation, statistics, tournaments and the papers' studies."""
