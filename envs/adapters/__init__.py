"""A game as an env of Gymnasium or PettingZoo."""
