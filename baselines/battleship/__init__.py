"""Attacks on a hidden fleet."""
