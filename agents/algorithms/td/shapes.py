"""A game's groups of cells."""

from plygym.envs.core.game import Game
from plygym.envs.core.ntuples import Design, blocks_and_diagonals
from plygym.envs.core.spec import loaded
from plygym.envs.errors import InputError
from plygym.envs.registry import GAMES


def design_for(game: Game) -> Design:
    if not game.spec.is_board_game:
        games = ", ".join(name for name, each in GAMES.items() if each.is_board_game)
        raise InputError(f"algo td is for the board games, not {game.spec.name}: {games}")
    if game.rules.restore is None:
        raise InputError(f"algo td searches, so {game.spec.name} needs a restore among its rules")
    design: Design = loaded(game.spec.ntuples or blocks_and_diagonals)(*game.shape)
    return design
