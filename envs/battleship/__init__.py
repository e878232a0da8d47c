"""Battleship."""
