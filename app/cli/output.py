"""Tables and JSON on standard output; progress on standard error."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)

from plygym.arena.reporting.layout import lay_out, width_of, wrapped
from plygym.arena.reporting.tables import Table


def print_table(table: Table) -> None:
    """Print text to the left and numbers to the right, in as many parts as a terminal needs."""
    width = width_of(sys.stdout)
    # Names come from users, so nothing is markup.
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.print(wrapped(table.title, width), style="bold")
    parts, long_names = lay_out(table, width)
    for index, (header, rule, *rows) in enumerate(parts):
        console.print("\n" * bool(index) + header, style="bold")
        console.print(rule.translate({ord("-"): "-" if console.options.ascii_only else "─"}))
        console.print("\n".join(rows))
    notes = "\n".join([*long_names, table.note]).strip()
    console.print(wrapped(notes, width) + "\n" * bool(notes), style="dim")


def print_json(document: Any) -> None:
    print(json.dumps(_finite(document), indent=2, default=str))


def _finite(value: Any) -> Any:
    """`value` with null for each NaN, which JSON lacks."""
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def say(message: str) -> None:
    print(wrapped(message, width_of(sys.stderr)), file=sys.stderr, flush=True)


def progress_bar() -> Progress:
    """A bar that shows on a terminal only."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    return Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True, quiet=not sys.stderr.isatty()),
        transient=True,
        disable=not sys.stderr.isatty(),
    )


@contextmanager
def counting(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar, as the function that moves it on."""
    with progress_bar() as bar:
        yield partial(bar.advance, bar.add_task(description, total=total))


@cache
def announce_compiling() -> None:
    """Say once, if it comes to that, why the command is slow to start."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _event: Any) -> None:
            if not self.said:
                self.said = True
                say("Compiling this game; later runs load it from the cache.")

        def on_end(self, _event: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
