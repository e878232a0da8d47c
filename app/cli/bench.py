"""`plygym bench`."""

from pathlib import Path
from typing import Annotated

import typer

from plygym.cli import flags
from plygym.cli.output import counting, say
from plygym.cli.reporting import Findings, Replay, measuring
from plygym.envs.core.files import check_writable, write_whole
from plygym.envs.core.options import parse_pairs
from plygym.envs.errors import InputError, import_extra
from plygym.envs.registry import GAMES, find_game

_LEADERBOARD = Path("docs", "leaderboard.md")


@measuring(with_games=True)
def bench(
    game: Annotated[
        str | None, typer.Argument(metavar="GAME", help="A short name or an id.")
    ] = None,
    agents: flags.Agents = None,
    episodes: flags.Episodes = None,
    seed: flags.Seed = 0,
    options: flags.Set = None,
    workers: flags.Workers = None,
    every_game: Annotated[
        bool, typer.Option("--all", help=f"Measure every game, and write {_LEADERBOARD}.")
    ] = False,
) -> Findings:
    """Measure agents on the same episodes, and show their paired differences from the best."""
    if every_game:
        if game or options or workers:
            raise InputError("--all takes no GAME, --set or --workers")
        return _leaderboard(episodes, seed)
    if game is None:
        raise InputError(f"give a GAME or --all; the games are: {', '.join(GAMES)}")
    # Imported here so that `plygym --help` and `plygym list` start without Numba.
    from plygym.arena.comparison import compare
    from plygym.envs.resolver import with_each_seed

    game_spec, given = find_game(game)[0], parse_pairs(options or [])
    specs = {name: name for name in agents or game_spec.ladder}
    rows = len(with_each_seed(specs, game_spec.name))
    with counting(game, (episodes or game_spec.episodes) * rows) as advance:
        document, tables = compare(game, specs, episodes, seed, given, workers, advance)
    return Findings(
        f"{game}: agents compared",
        tables,
        Replay(game, document["best"], seed, document["options"]),
        document,
    )


def _leaderboard(episodes: int | None, seed: int) -> Findings:
    from plygym.arena.leaderboard import as_markdown, leaderboard

    import_extra("plygym.agents.networks.building", "train", "the leaderboard")
    _LEADERBOARD.parent.mkdir(exist_ok=True)
    check_writable(_LEADERBOARD)
    with counting("games", len(GAMES)) as advance:
        tables = leaderboard(episodes, seed, advance)
    command = f"plygym bench --all --seed {seed}" + f" --episodes {episodes}" * bool(episodes)
    write_whole(_LEADERBOARD, as_markdown(tables, command).encode())
    say(f"Wrote {_LEADERBOARD}")
    return Findings("Leaderboard", tables)
