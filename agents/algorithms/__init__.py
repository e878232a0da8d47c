"""A module for each algorithm, with its settings, and what their trainers share."""
