"""The flags that all measuring commands share: where the work runs, and where its results go."""

import csv
import inspect
import json
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial, wraps
from itertools import chain, repeat
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

import plygym
from plygym.arena.context import Measurement, RunContext, running_in
from plygym.arena.reporting.tables import Table
from plygym.cli import flags
from plygym.cli.output import announce_compiling, print_json, print_table
from plygym.envs.core.files import check_writable, replacing, write_whole
from plygym.envs.errors import InputError, import_extra
from plygym.envs.registry import find_game

if TYPE_CHECKING:
    from concurrent.futures import Executor

_SECONDS_TO_CONNECT = 10
_HEADERS = ("game", "agent", "options", "seed", "episode", "seat", "score")


class Replay(NamedTuple):
    """The game that a report shows."""

    game: str
    agent: Any
    seed: int
    options: dict[str, Any]


@dataclass(frozen=True)
class Findings:
    """What a measuring command returns."""

    title: str
    tables: Sequence[Table]
    replay: Replay | None = None
    document: Any = None
    """What `--json` prints; by default the tables."""


def _file(name: str, about: str) -> Any:
    return Annotated[Path | None, typer.Option(f"--{name}", metavar="FILE", help=about)]


_FLAGS = {
    "json": flags.Json,
    "report": _file("report", "Write one HTML page with the tables, figures and a game."),
    "plot": _file("plot", "Save the figures, as PNG, SVG or PDF."),
    "csv": _file("csv", "Write the score of each episode."),
    "games": _file(
        "games", "Write each game's moves, in the format of the suffix, such as .jsonl."
    ),
    "scheduler": Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ],
}


def measuring(
    *, without: Sequence[str] = (), with_games: bool = False
) -> Callable[[Callable[..., Findings]], Callable[..., None]]:
    """Give a command the shared flags, and put out what it finds."""

    def decorate(command: Callable[..., Findings]) -> Callable[..., None]:
        @wraps(command)
        def run(context: typer.Context, **arguments: Any) -> None:
            shared = {name: arguments.pop(name, None) for name in _FLAGS}
            if shared["games"]:
                from plygym.arena.records.files import writer_for

                writer_for(shared["games"], arguments["game"] and find_game(arguments["game"])[0])
            _run(
                partial(command, **arguments),
                shlex.join(["plygym", *context.obj]),
                *shared.values(),
            )

        added = {"context": typer.Context} | {
            name: flag
            for name, flag in _FLAGS.items()
            if name not in without and (with_games or name != "games")
        }
        kind = inspect.Parameter.KEYWORD_ONLY
        own = list(inspect.signature(command).parameters.values())
        for name, flag in added.items():
            default = False if name == "json" else None
            own.append(inspect.Parameter(name, kind, default=default, annotation=flag))
        run.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in own}
        return run

    return decorate


def _run(
    command: Callable[[], Findings],
    typed: str,
    as_json: bool,
    report: Path | None,
    plot: Path | None,
    scores: Path | None,
    games: Path | None,
    scheduler: str | None,
) -> None:
    # Paths and extras are checked before the long work.
    paths = [path for path in (report, plot, scores, games) if path]
    for path in paths:
        check_writable(path)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("--report, --plot, --csv and --games each need a file of their own")
    for module in (
        ("arena.reporting.report", "arena.reporting.replay", "envs.rendering.canvas")
        if report
        else ()
    ):
        import_extra(f"plygym.{module}", "viz", "--report")
    if plot:
        import_extra("plygym.arena.reporting.plots", "viz", "--plot").check_kind(plot)
    announce_compiling()
    recorded: list[Callable[[], list[Any]]] = []
    with ExitStack() as stack:
        executor = stack.enter_context(_cluster(scheduler)) if scheduler else None
        if scores:
            file = stack.enter_context(replacing(scores, "w", encoding="utf-8", newline=""))
            csv.writer(file).writerow(_HEADERS)

        def hear(measurement: Measurement) -> None:
            if scores:
                _write_scores(file, measurement)
            if measurement.result.recorded:
                recorded.append(measurement.result.recorded)

        place = RunContext(executor, hear, games is not None)
        with running_in(place):
            findings = command()
    if as_json:
        tables = [table.document() for table in findings.tables]
        print_json(tables if findings.document is None else findings.document)
    for table in () if as_json else findings.tables:
        if table.is_printed:
            print_table(table)
    if games:
        plygym.write_games(games, chain.from_iterable(each() for each in recorded))
    if report:
        _write_report(report, findings, typed)
    if plot:
        from plygym.arena.reporting.plots import save_plots

        if not any(table.plots for table in findings.tables):
            raise InputError("these results have no figures for --plot")
        save_plots(findings.tables, plot)


def _write_report(path: Path, findings: Findings, typed: str) -> None:
    from plygym.arena.reporting.replay import first_episode, gif
    from plygym.arena.reporting.report import page

    replay = None
    if game := findings.replay:
        against = f" against {game.options['opponent']}" if "opponent" in game.options else ""
        replay = f"A game of {game.agent}{against}", gif(first_episode(*game))
    write_whole(path, page(findings.title, typed, findings.tables, replay).encode())


def _as_text(name: str) -> str:
    """A spreadsheet would run a name that begins like a formula."""
    return f"'{name}" if name.lstrip().startswith(tuple("=+-@")) or name[:1] in "\t\r\n" else name


def _write_scores(file: IO[str], measurement: Measurement) -> None:
    agent, options, seed, result = measurement
    same = result.spec.name, _as_text(str(agent)), json.dumps(options, default=str), seed
    seats = result.match.seats.tolist() if result.match else repeat("")
    rows = zip(range(len(result.scores)), seats, result.scores.tolist(), strict=False)
    csv.writer(file).writerows((*same, *row) for row in rows)


@contextmanager
def _cluster(address: str) -> Iterator["Executor"]:
    distributed = import_extra("distributed", "cluster", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
