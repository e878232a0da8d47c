"""Writing a file so that it is never left half written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from plygym.envs.errors import InputError


def check_writable(path: Path) -> None:
    """Refuse now a path that would fail after long work."""
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    if not path.parent.is_dir():
        raise InputError(f"the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"the folder {path.parent} cannot be written to")


@contextmanager
def replacing(path: Path, mode: str = "wb", **keywords: Any) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` once it is whole."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open(mode, **keywords) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
