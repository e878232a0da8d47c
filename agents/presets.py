"""Each game's settings, in the form of a user's file: the game's options are under `env`."""

from typing import Any

from plygym.envs.registry import GAMES

Preset = dict[str, Any]

# A hit is worth having at once, so a short horizon learns far sooner than a long one.
_BATTLESHIP = {"steps": 800_000, "gamma": 0.6, "gae_lambda": 0.5, "env": {"miss_reward": 0.0}}

# A safe click is nearly always good, so Minesweeper needs a short horizon and much exploring.
_MINESWEEPER = {
    "steps": 4_200_000,
    "envs": 64,
    "minibatch": 256,
    "learning_rate": 4e-3,
    "gamma": 0.5,
    "gae_lambda": 0.0,
    "entropy": 0.04,
    "channels": 24,
    "layers": 4,
}

_DENSE = {"network": "dense", "layers": 2, "envs": 512, "minibatch": 1024, "entropy": 0.01}

# Few positions, each to be learned exactly: several passes, and entropy enough to try every move.
_SMALL_GAME = {
    "network": "dense",
    "layers": 2,
    "channels": 256,
    "envs": 256,
    "epochs": 4,
    "entropy": 0.15,
    "gamma": 1.0,
    "gae_lambda": 0.5,
    "learning_rate": 2e-3,
}
_BOARD_GAME = {"channels": 24, "entropy": 0.01, "gamma": 0.98, "gae_lambda": 0.9}
_DRAUGHTS = {**_BOARD_GAME, "steps": 1_000_000, "env": {"opponent": "ladder", "opening": 4}}

_NETWORKS: dict[str, Preset] = {
    "battleship": _BATTLESHIP,
    "battleship-hasbro": _BATTLESHIP,
    "battleship-placement": {
        "steps": 300_000,
        "gamma": 1.0,
        "entropy": 0.02,
        "env": {"opponent": "density", "shot_reward": 0.02},
    },
    "battleship-duel": {**_BATTLESHIP, "env": {"opponent": "hunt-random", "hit_reward": 1.0}},
    "minesweeper": _MINESWEEPER,
    # A step costs by its cells, so these take about as long.
    "minesweeper-intermediate": {**_MINESWEEPER, "steps": 1_000_000, "minibatch": 128},
    "minesweeper-expert": {**_MINESWEEPER, "steps": 500_000, "minibatch": 128},
    "nim": {
        **_SMALL_GAME,
        "steps": 1_000_000,
        "env": {"opponent": ["random", "grundy:epsilon=0.2"]},
    },
    "tic-tac-toe": {**_SMALL_GAME, "steps": 400_000, "env": {"opponent": "ladder"}},
    "gomoku": {
        **_BOARD_GAME,
        "steps": 600_000,
        "channels": 16,
        "gamma": 0.9,
        "env": {"opponent": "ladder", "opening": 2},
    },
    # Where a cell lies matters most here, and dense layers see four times as many games.
    "reversi": {
        **_DENSE,
        "steps": 6_000_000,
        "channels": 192,
        "gamma": 1.0,
        "gae_lambda": 0.85,
        "learning_rate": 1.5e-3,
        "env": {"opponent": ["random", "positional:epsilon=0.05"]},
    },
    "draughts": _DRAUGHTS,
    "giveaway": _DRAUGHTS,
    "checkers": _DRAUGHTS,
    "prisoners-dilemma": {
        **_DENSE,
        "steps": 4_000_000,
        "channels": 64,
        "gamma": 0.95,
        "learning_rate": 1e-3,
        "env": {"opponent": list(GAMES["prisoners-dilemma"].ladder)},
    },
    "colobok": {
        **_DENSE,
        "steps": 5_000_000,
        "focus": 1,
        "gamma": 0.97,
        "env": {"step_reward": 0.03},
        "channels": 128,
        "learning_rate": 1e-3,
    },
}

_TD = {
    "steps": 16_000_000,
    "gae_lambda": 0.6,
    "learning_rate": 0.05,
    "exploration": 0.05,
    "depth": 4,
    "env": {"opponent": "self"},
}
# One table holds every position, so each value is simply backed up from the next.
_EXACT = {
    **_TD,
    "steps": 1_000_000,
    "gae_lambda": 0.0,
    "learning_rate": 1.0,
    "exploration": 0.5,
    "depth": 1,
}

_TABLES: dict[str, Preset] = {
    "nim": _EXACT,
    "tic-tac-toe": _EXACT,
    # Threats decide the game, so the values that it learns from must see the reply to a move.
    "gomoku": {
        **_TD,
        "steps": 4_500_000,
        "lookahead": 2,
        "learning_rate": 0.03,
        "gae_lambda": 0.7,
        "exploration": 0.15,
    },
}


def preset(game: str, algo: Any) -> Preset:
    return _TABLES.get(game, _TD) if algo == "td" and GAMES[game].heuristics else _NETWORKS[game]
