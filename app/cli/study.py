"""`plygym study`. Each command imports its study, so that the others cost nothing."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from plygym.arena.studies.battleship_paper import BATTLES
from plygym.arena.tables import Table
from plygym.cli import flags
from plygym.cli.output import announce_compiling, print_json, print_table, progress_bar
from plygym.envs.errors import InputError, import_extra
from plygym.envs.options import parse_pairs

studies = typer.Typer(help="Show a source's results beside ours.", rich_markup_mode=None)


@studies.callback()
def _before() -> None:
    announce_compiling()


_Picture = Annotated[
    Path | None,
    typer.Option("--plot", metavar="FILE", help="Save the figures, as PNG, SVG or PDF."),
]


def _plotter(path: Path | None) -> Callable[[Sequence[Table]], None]:
    """What saves the figures. The path and the extra are checked now, before the long work."""
    if path is None:
        return lambda tables: None
    plots = import_extra("plygym.arena.plots", "viz", "--plot")
    plots.check_path(path)
    return partial(plots.save_plots, path=path)


def _show(tables: Sequence[Table], json: bool) -> None:
    if json:
        print_json([table.document() for table in tables])
    for table in () if json else tables:
        left = [not form for form in table.columns.values()]
        print_table(table.title, list(table.columns), table.cells(), table.note, left)


@studies.command()
def nim(
    position: Annotated[str, typer.Option(help="The root of the tree.")] = "3-2-4",
    depth: Annotated[int, typer.Option(help="Moves to show under it.")] = 2,
    json: flags.Json = False,
) -> None:
    """The state tree of Nim, with its xor sums."""
    from plygym.arena.studies.nim import study

    _show(study(position, depth), json)


@studies.command()
def gomoku(
    episodes: Annotated[int, typer.Option(help="Games between each two strategies.")] = 1000,
    seed: flags.Seed = 0,
    json: flags.Json = False,
) -> None:
    """The tournament of five strategies for five in a row."""
    from plygym.arena.studies.gomoku import MATCHES, study

    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("gomoku", total=MATCHES * episodes))
        tables = study(episodes, seed, advance)
    _show(tables, json)


@studies.command()
def percolation(
    fields: Annotated[
        int, typer.Option(help="Random fields for each cell of the table.")
    ] = 100_000,
    field: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Study one field of 0s and 1s instead.")
    ] = None,
    plot: _Picture = None,
    seed: flags.Seed = 0,
    json: flags.Json = False,
) -> None:
    """Clusters of mines that join the sides of a Minesweeper field."""
    from plygym.arena.studies.percolation import STAGES, study, study_field

    if field is not None:
        if plot is not None:
            raise InputError("one field has no figures: give --field or --plot")
        _show(study_field(field), json)
        return
    save = _plotter(plot)
    with progress_bar() as bar:
        tables = study(fields, seed, partial(bar.advance, bar.add_task("fields", total=STAGES)))
    _show(tables, json)
    save(tables)


@studies.command()
def dilemma(
    agents: Annotated[
        list[str] | None, typer.Argument(metavar="[AGENT]...", help="Default: the report's five.")
    ] = None,
    generations: Annotated[int, typer.Option(help="How long the populations evolve.")] = 10_000,
    rule: Annotated[str, typer.Option(help="cumulative or replicator.")] = "cumulative",
    episodes: Annotated[int, typer.Option(help="Matches between each two strategies.")] = 1000,
    options: flags.Set = None,
    plot: _Picture = None,
    seed: flags.Seed = 0,
    json: flags.Json = False,
) -> None:
    """Populations of strategies in the prisoner's dilemma."""
    from plygym.arena.studies.dilemma import STRATEGIES, study

    save, names, given = _plotter(plot), agents or STRATEGIES, parse_pairs(options or [])
    with progress_bar() as bar:
        task = bar.add_task("matches", total=math.comb(len(names) + 1, 2) * episodes)
        tables = study(names, generations, rule, episodes, seed, given, partial(bar.advance, task))
    _show(tables, json)
    save(tables)


@studies.command()
def battleship(
    battles: Annotated[
        int, typer.Option(help="Battles behind Table 1; the other tables scale with it.")
    ] = BATTLES,
    plot: _Picture = None,
    seed: flags.Seed = 0,
    json: flags.Json = False,
) -> None:
    """The eight tables and the histograms of the Battleship paper."""
    from plygym.arena.studies.battleship import STAGES, study

    save = _plotter(plot)
    with progress_bar() as bar:
        tables = study(battles, seed, partial(bar.advance, bar.add_task("tables", total=STAGES)))
    _show(tables, json)
    save(tables)
