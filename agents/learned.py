"""A run's folder as an agent."""

from pathlib import Path
from typing import Any, cast

from plygym.agents.algorithms.alphazero import AlphaZeroSettings
from plygym.agents.algorithms.td import TdSettings
from plygym.agents.runs import Checkpoint, Run, read_whole
from plygym.agents.settings import NetworkSettings
from plygym.envs.core.agent import Briefing
from plygym.envs.core.game import Game
from plygym.envs.core.options import Options
from plygym.envs.errors import InputError, import_extra
from plygym.envs.registry import BUILT_IN_NETWORKS, GAMES, find_game


def load_agent(folder: Path, briefing: Briefing, options: dict[str, Any]) -> Any:
    """The agent in a run's folder. Its `about` tells how it was trained, and how it plays."""
    run, checkpoint = read_whole(folder)
    game_spec = find_game(run.env_id)[0]
    if game_spec.kind is not GAMES[briefing.game].kind:
        raise InputError(
            f"the run in {folder} was trained for {game_spec.name}, not {briefing.game}"
        )
    load = _load_network if run.network_name else _load_tables
    return load(folder, run, checkpoint, run.public_game(), briefing, options)


def _check_options(folder: Path, game: Game, briefing: Briefing, *excused: str) -> None:
    for name, value in game.briefing().options.items():
        if value != briefing.options[name] and name not in (*game.transferable_options, *excused):
            raise InputError(
                f"the run in {folder} was trained for {name}={value}, "
                f"but this game has {name}={briefing.options[name]}"
            )


def _load_tables(
    folder: Path,
    run: Run,
    checkpoint: Checkpoint,
    game: Game,
    briefing: Briefing,
    options: dict[str, Any],
) -> Any:
    from plygym.agents.algorithms.td.player import TablePlayer
    from plygym.agents.algorithms.td.tables import build_tables
    from plygym.baselines.search.ntuples import design_for

    design, shape = design_for(game), briefing.observation_space.shape
    fits = all(side <= most for side, most in zip(shape, game.shape, strict=True))
    _check_options(folder, game, briefing, *design.cropping_options * fits)
    tables = build_tables(design, game.shape, shape)
    checkpoint.fill("tables", tables.weights, folder)
    limits = {} if "nodes" in options else {"depth": cast(TdSettings, run.settings).depth}
    player: Any = TablePlayer(briefing, tables, **{**limits, **options})
    reach = f"{player.nodes:,} positions" if player.nodes else f"depth {player.depth}"
    player.about = f"n-tuple tables by TD, searching {reach}"
    return player


def _load_network(
    folder: Path,
    run: Run,
    checkpoint: Checkpoint,
    game: Game,
    briefing: Briefing,
    options: dict[str, Any],
) -> Any:
    building = import_extra("plygym.agents.networks.building", "train", "a trained network")
    from plygym.agents.networks.player import player_for

    settings = cast(NetworkSettings, run.settings)
    if not isinstance(settings, AlphaZeroSettings):
        Options.parse("network", options)
    _check_options(folder, game, briefing)
    network = building.restore_network(briefing, run, checkpoint, folder)
    played = GAMES[briefing.game].build(briefing.options) if settings.symmetric else game
    player: Any = player_for(network, played, settings)
    kind = (
        "a network" if run.network_name in BUILT_IN_NETWORKS else f"the network {settings.network}"
    )
    reach = "with no search"
    if isinstance(settings, AlphaZeroSettings):
        from plygym.agents.algorithms.alphazero.player import SearchPlayer

        options = settings.agents_search() | options
        player = SearchPlayer(briefing, player.network, **options)
        reach = f"searching {options['simulations']:,} leaves" if options["simulations"] else reach
    player.about = f"{kind} by {', then '.join(run.methods())}, {reach}"
    return player
