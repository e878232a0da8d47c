"""The plots that tables ask for. This module needs the `viz` extra."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from plygym.arena.reporting.tables import Plot, Table
from plygym.envs.core.files import write_whole
from plygym.envs.core.options import one_of

_MOST_BARS = 5


def check_kind(path: Path) -> None:
    one_of(
        "kind of picture", path.suffix[1:].lower(), list(FigureCanvasBase.get_supported_filetypes())
    )


def _draw(axes: Axes, table: Table, plot: Plot) -> None:
    columns = {name: [row[index] for row in table.rows] for index, name in enumerate(table.columns)}
    across, style = columns[plot.across], "steps-mid" if plot.as_steps else "default"
    drawn: list[Any]
    if plot.as_steps and len(across) <= _MOST_BARS:
        width, places = 0.8 / len(plot.lines), np.arange(len(across))
        drawn = [
            axes.bar(places - 0.4 + width * index, columns[name], width, align="edge")
            for index, name in enumerate(plot.lines)
        ]
        axes.set_xticks(places, [f"{value:g}" for value in across])
    else:
        drawn = [axes.plot(across, columns[name], drawstyle=style)[0] for name in plot.lines]
    for index, name in enumerate(plot.dots):
        # Dots take the colour of the line whose name theirs begins with.
        line = next((i for i, each in enumerate(plot.lines) if name.startswith(f"{each} ")), index)
        drawn += axes.plot(across, columns[name], "o", ms=4, color=f"C{line % 10}")
    for index, level in enumerate(plot.levels.values(), len(plot.lines)):
        drawn.append(axes.axhline(level, color=f"C{index % 10}", linestyle="--", linewidth=1))
    names = [*plot.lines, *plot.dots, *plot.levels]
    # Matplotlib would drop a name that begins with an underscore, and read one with a $ as maths.
    legend = axes.legend(drawn, ["name"] * len(names), loc="upper left", bbox_to_anchor=(1, 1))
    for label, name in zip(legend.get_texts(), names, strict=True):
        label.set(text=name if len(name) <= 40 else f"{name[:39]}…", parse_math=False)
    axes.set_title(plot.title, parse_math=False)
    axes.set(xlabel=plot.across, **({"xscale": "log"} if plot.logarithmic else {}))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def picture(tables: Sequence[Table], kind: str) -> bytes:
    """All the tables' plots side by side, as a file of a `kind` such as png."""
    plots = [(table, plot) for table in tables for plot in table.plots]
    figure = Figure(figsize=(8 * len(plots), 4), layout="constrained")
    for axes, each in zip(figure.subplots(1, len(plots), squeeze=False)[0], plots, strict=True):
        _draw(axes, *each)
    file = io.BytesIO()
    figure.savefig(file, dpi=110, format=kind)
    return file.getvalue()


def save_plots(tables: Sequence[Table], path: Path) -> None:
    write_whole(path, picture(tables, path.suffix[1:].lower()))
