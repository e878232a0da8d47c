"""`plygym engine`."""

import sys
from functools import partial
from typing import Annotated

import typer

import plygym
from plygym.cli import flags
from plygym.envs.core.seeds import checked_seed
from plygym.envs.core.spec import loaded
from plygym.envs.errors import InputError
from plygym.envs.registry import GAMES, find_game


def engine(
    game: flags.Game,
    agent: Annotated[str, typer.Argument(metavar="[AGENT]", help="Any agent.")] = "master",
    seed: Annotated[int, typer.Option(help="Decides the agent's random choices.")] = 0,
) -> None:
    """Serve an agent on standard input and output: GTP in Reversi, and Piskvork in gomoku."""
    game_spec, options = find_game(game)
    if "engine" not in game_spec.agents:
        games = ", ".join(name for name, each in GAMES.items() if "engine" in each.agents)
        raise InputError(f"{game_spec.name} has no protocol for engines; choose from: {games}")
    from plygym.arena.engines.agent import Served
    from plygym.envs.factory import make_config

    served = Served(make_config(game_spec.name, options).game, agent, checked_seed(seed))
    protocol = loaded(game_spec.agents["engine"])
    protocol.serve(served, sys.stdin, partial(print, flush=True), plygym.__version__)
