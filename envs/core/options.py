"""Checked options with a line of help each, for games, agents and training alike."""

import inspect
import json
import math
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from plygym.envs.errors import InputError, unknown


def option(default: Any, help: str, **limits: Any) -> Any:
    """Declare an option. `limits` are `low` and `high` for a number, `choices` for a name."""
    return field(default=default, metadata={"help": help, **limits})


def check_int(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def check_ints(name: str, value: Any, low: int, high: int, most: int) -> tuple[int, ...]:
    """`value` as a tuple of 1 to `most` whole numbers; a lone number is a tuple of one."""
    items = value.tolist() if isinstance(value, np.ndarray) else value
    items = items if isinstance(items, list | tuple | range) else [items]
    if not 1 <= len(items) <= most:
        raise InputError(f"{name} must hold 1 to {most} numbers, not {len(items)}")
    return tuple(check_int(f"each number in {name}", item, low, high) for item in items)


def check_float(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float, if it is finite and from `low` to `high`."""
    real = isinstance(value, Real) and not isinstance(value, bool)
    if not real or not low <= value <= high or not abs(value) < 1e300:
        span = f" from {low:g} to {high:g}" if math.isfinite(low) else ""
        raise InputError(f"{name} must be a finite number{span}, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, choices: Sequence[str]) -> str:
    """`value`, if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise unknown(name, value, choices)
    return value


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def _text(name: str, value: Any, choices: Sequence[str] | None = None) -> str:
    if choices is not None:
        return one_of(name, value, choices)
    if not isinstance(value, str) or not value:
        raise InputError(f"{name} must be text, not {value!r}")
    return value


_CHECKS: dict[Any, Any] = {int: check_int, float: check_float, bool: _flag, str: _text}


@dataclass(frozen=True)
class Options:
    """Checks each field of a plain type. A subclass checks the rest in `__post_init__`."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            limits = {key: limit for key, limit in each.metadata.items() if key != "help"}
            for kind, check in _CHECKS.items():
                if each.type is kind or (each.type == kind | None and value is not None):
                    self._settle(each.name, check(each.name, value, **limits))

    def _settle(self, name: str, value: Any) -> None:
        """Store the checked form of a field."""
        object.__setattr__(self, name, value)

    @classmethod
    def parse(cls, owner: str, values: Mapping[str, Any]) -> Self:
        """Build the options from a mapping. `owner` is named in the error for an unknown key."""
        names = [each.name for each in fields(cls)]
        for name in values:
            if name not in names:
                raise unknown(f"{owner} option", name, names)
        return cls(**values)


def parse_pairs(pairs: Sequence[str]) -> dict[str, Any]:
    """Read `key=value` texts. A value is JSON, numbers with commas between, or else text."""
    values = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise InputError(f"{pair!r} is not of the form key=value")
        if key in values:
            raise InputError(f"{key} is given twice")
        values[key] = _parse_value(text)
    return values


def parse_options(text: str) -> dict[str, Any]:
    """Read what follows the colon of `name:key=value,key=value`."""
    # A comma starts a new option only before `key=`, so a value may be a list of numbers.
    return parse_pairs(re.split(r",(?=\s*\w+\s*=)", text) if text.strip() else [])


def built_by(factory: Callable[..., Any], what: str, briefing: Any, options: dict[str, Any]) -> Any:
    """What a registered factory returns. `what` is named in the error for a wrong option."""
    try:
        inspect.signature(factory).bind(briefing, **options)
    except TypeError as error:
        raise InputError(f"cannot build {what} as factory(briefing, **options): {error}") from None
    return factory(briefing, **options)


def _parse_value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    for parse in (json.loads, float, lambda numbers: json.loads(f"[{numbers}]")):
        try:
            return parse(text)
        except ValueError:
            continue
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def read_text(path: Path) -> str:
    """A file that a person saved."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
