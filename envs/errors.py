"""The errors that a user's mistake raises."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message names the cause in one line."""


class MissingExtraError(ImportError):
    """A feature needs an extra that is not installed."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`."""
    return InputError(f"unknown {kind} {name!r}; choose from: {', '.join(choices) or '(none)'}")


def import_extra(module: str, extra: str, feature: str) -> ModuleType:
    """Import `module`, or say which extra provides what it needs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs {error.name}: install plygym with its [{extra}] extra"
        ) from error
