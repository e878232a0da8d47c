"""Other packages' games and agents, which register themselves when they are imported."""

import os
import sys
import warnings
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

import cloudpickle

from plygym.envs.errors import InputError

_loaded: set[str] = set()


def load_plugins() -> None:
    """Import each entry point of the group `plygym.plugins` once, and call it if it is callable."""
    for plugin in entry_points(group="plygym.plugins"):
        if plugin.value not in _loaded:
            _loaded.add(plugin.value)
            try:
                if callable(found := plugin.load()):
                    found()
            except Exception as error:  # One broken package must not take away every game.
                warnings.warn(f"the plugin {plugin.name} failed to load: {error!r}", stacklevel=1)


def import_loose(name: str) -> None:
    """Import a module from the current folder or the path, or a Python file from anywhere."""
    is_file = name.endswith(".py")
    module = Path(name).stem if is_file else name
    sys.path.insert(0, str(Path(name).resolve().parent) if is_file else os.getcwd())
    try:
        imported = import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"--import {name}: there is no module {error.name}") from None
    if Path(imported.__file__ or "").parent == Path(sys.path[0]):  # A cluster's workers lack it.
        cloudpickle.register_pickle_by_value(imported)
