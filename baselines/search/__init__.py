"""Searches, written once for every board game."""
