"""The games, the engine that runs them, and their Gymnasium and PettingZoo envs."""
