"""The plots that tables ask for. This module needs the `viz` extra."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from plygym.arena.tables import Table
from plygym.envs.errors import InputError
from plygym.envs.options import one_of


def check_path(path: Path) -> None:
    """Refuse a path that a picture cannot be saved to, before the work is done."""
    one_of(
        "kind of picture", path.suffix[1:].lower(), list(FigureCanvasBase.get_supported_filetypes())
    )
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist")


def save_plots(tables: Sequence[Table], path: Path) -> None:
    """Draw all the tables' plots side by side in one picture."""
    plots = [(table, plot) for table in tables for plot in table.plots]
    figure = Figure(figsize=(7 * len(plots), 4), layout="constrained")
    for axes, (table, plot) in zip(
        figure.subplots(1, len(plots), squeeze=False)[0], plots, strict=True
    ):
        columns = dict(zip(table.columns, zip(*table.rows, strict=True), strict=True))
        drawn = [axes.plot(columns[plot.across], columns[name])[0] for name in plot.lines]
        for index, name in enumerate(plot.dots):
            # Dots take the colour of the line whose name theirs begins with.
            line = next(
                (i for i, each in enumerate(plot.lines) if name.startswith(f"{each} ")), index
            )
            drawn += axes.plot(
                columns[plot.across], columns[name], "o", ms=4, color=f"C{line % 10}"
            )
        legend = axes.legend(
            drawn, [*plot.lines, *plot.dots], loc="upper left", bbox_to_anchor=(1, 1)
        )
        for label in legend.get_texts():
            label.set_parse_math(False)  # An agent's name may hold a dollar sign.
        axes.set(
            title=plot.title, xlabel=plot.across, xscale="log" if plot.logarithmic else "linear"
        )
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)
