"""A game's settings for training, in the form of a user's file: its options are under `env`."""

from collections.abc import Mapping
from typing import Any

from plygym.envs.games.presets import BOARD_GAME, DENSE
from plygym.envs.registry import GAMES

_DENSE = {**DENSE, "channels": 256, "envs": 256, "minibatch": 512, "learning_rate": 1e-3}
_TD = {"steps": 16_000_000, "env": {"opponent": "self"}}
_ALPHAZERO = {
    "steps": 2_000_000,
    "network": "n-tuple",
    "channels": 128,
    "layers": 2,
    "envs": 256,
    "rollout": 32,
    "minibatch": 512,
    "learning_rate": 2e-3,
    "env": {"opponent": "self"},
}


def preset(game: str, algo: Any) -> Mapping[str, Any]:
    spec = GAMES[game]
    if algo == "td":
        return {**_TD, **spec.td_preset} if spec.is_board_game else {}
    if algo == "alphazero":
        return {**_ALPHAZERO, **spec.alphazero_preset} if spec.is_board_game else {}
    if algo == "recurrent-ppo":
        return {**preset(game, None), **spec.recurrent_preset}
    if "network" in spec.preset:
        return spec.preset
    # Convolutions give a logit for each cell, so they need an action for each.
    built = spec.build({})
    fitting = {} if built.actions >= built.shape[1] * built.shape[2] else _DENSE
    opponent = {"opponent": "ladder", "opening": spec.opening} if spec.is_board_game else {}
    return fitting | (dict(spec.preset) or {**BOARD_GAME, **fitting, "env": opponent})
