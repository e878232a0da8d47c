"""`plygym study`. Each command imports its study, so that the others cost nothing."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import typer

from plygym.arena.tables import Table
from plygym.cli import flags
from plygym.cli.output import announce_compiling, print_json, print_table, progress_bar

studies = typer.Typer(help="Show a source's results beside ours.", rich_markup_mode=None)


@studies.callback()
def _before() -> None:
    announce_compiling()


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
