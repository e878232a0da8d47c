"""Tables and JSON on standard output; progress on standard error."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import zip_longest
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Table


def print_table(
    title: str,
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    note: str = "",
    is_text: Sequence[bool] = (True,),
) -> None:
    """Print a table with text to the left, and numbers, in the other columns, to the right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for header, text in zip_longest(headers, is_text):
        table.add_column(header, justify="left" if text else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    # Names come from users, so nothing is markup. A file or a pipe has no width to wrap at.
    width = None if sys.stdout.isatty() else 1000
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    console.print(title, style="bold")
    console.print(table)
    console.print(f"{note}\n" if note else "", style="dim")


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
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that shows on a terminal only."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as progress:
        yield progress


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
