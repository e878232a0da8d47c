"""Results as one HTML page that needs no other file. This module needs the `viz` extra."""

import base64
import platform
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from importlib.resources import files

import jinja2

from plygym.arena.reporting.plots import picture
from plygym.arena.reporting.tables import TEXT_FORMS, Plot, Table

_PACKAGES = ("plygym", "gymnasium", "pettingzoo", "numpy", "numba", "scipy")


def _address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _picture(table: Table, plot: Plot) -> str:
    return _address("svg+xml", picture([replace(table, plots=[plot])], "svg"))


def page(
    title: str, command: str, tables: Sequence[Table], replay: tuple[str, bytes] | None
) -> str:
    """`replay` is a caption and a GIF."""
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    return template.render(
        title=title,
        command=command,
        tables=tables,
        text_forms=TEXT_FORMS,
        picture=_picture,
        replay=replay and (replay[0], _address("gif", replay[1])),
        versions={"Python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
    )
