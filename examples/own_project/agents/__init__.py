"""This project's own `agents`."""

import numpy as np

import plygym


def chequered(briefing, step=2):
    """Fires next to a wound if there is one, and else on every `step`-th diagonal."""
    rows, columns = np.indices(briefing.observation_space.shape[1:])
    pattern = (rows + columns) % step == 0

    def act(observations, masks):
        hits = np.pad(observations[:, 3], ((0, 0), (1, 1), (1, 1)))
        beside = hits[:, :-2, 1:-1] | hits[:, 2:, 1:-1] | hits[:, 1:-1, :-2] | hits[:, 1:-1, 2:]
        return (masks * (1 + pattern + 2 * beside).reshape(masks.shape)).argmax(axis=1)

    return act


plygym.register_agent("chequered", chequered, games=["battleship"])
