"""All that a function is compiled from: its code, and every value and function that it reaches.

Numba freezes the globals that a function names. So the values themselves are followed here, and it
does not matter which module they come from, how it was imported, or how they were computed.
"""

import enum
import hashlib
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core.typing.templates import builtin_registry

# Their versions stand for their contents.
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "llvmlite"}
_PLAIN = (
    *(int, float, complex, str, bytes, range, type(None), enum.Enum),
    *(np.generic, np.dtype, types.Type),
)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _is_library(module: Any) -> bool:
    name = str(module).partition(".")[0]
    # A user's module may have the name of one in the standard library.
    path = getattr(sys.modules.get(name), "__file__", None) or sys.base_prefix
    return name in _LIBRARIES and (name not in sys.stdlib_module_names or sys.base_prefix in path)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


class Ingredients:
    """`texts` has a description of each function that `root` reaches, itself included."""

    def __init__(self, root: FunctionType) -> None:
        self.texts: dict[FunctionType, str] = {}
        self._numbers, self._waiting = {root: 0}, [root]
        while self._waiting:
            function = self._waiting.pop()
            self.texts[function] = self._describe(function)

    def digest(self) -> str:
        """It changes whenever the compiled code could."""
        return digest("\n".join(self.texts[function] for function in self._numbers))

    def own_digests(self) -> dict[FunctionType, str]:
        """Of each function by itself, whatever root reaches it."""
        return {each: digest(re.sub(r"<\d+>", "", text)) for each, text in self.texts.items()}

    def _describe(self, function: FunctionType) -> str:
        codes = list(_codes(function.__code__))
        names = list(dict.fromkeys(name for code in codes for name in code.co_names))
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        values = [
            [(code.co_code, code.co_argcount, code.co_consts, code.co_names) for code in codes],
            function.__defaults__,
            function.__kwdefaults__,
            [cell.cell_contents for cell in function.__closure__ or ()],
            used,
            [] if hasattr(function, "is_rule") else _overloads(function),
        ]
        return self._text(values, names, set())

    def _text(self, value: Any, names: list[str], seen: set[int]) -> str:
        """`names` are the attributes that the function may read of a module or a class."""
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, np.ndarray):
            content = hashlib.sha256(value.tobytes()).hexdigest()
            return f"{value.dtype!r}{value.shape}{value.strides}{content}"
        if isinstance(value, FunctionType) and not _is_library(value.__module__):
            if value not in self._numbers:
                self._numbers[value] = len(self._numbers)
                self._waiting.append(value)
            return f"<{self._numbers[value]}>"
        if id(value) in seen:
            return "again"
        seen = seen | {id(value)}
        parts = [self._text(part, names, seen) for part in _parts(value, names)]
        label = getattr(value, "__name__", type(value).__name__)
        return f"{label}({', '.join(sorted(parts) if isinstance(value, frozenset) else parts)})"


def _parts(value: Any, names: list[str]) -> list[Any]:
    if isinstance(value, tuple | list | frozenset):
        return [*getattr(value, "_fields", ()), *value]
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, enum.EnumMeta):
        return list(value.__members__.items())
    if hasattr(value, "class_type"):  # A jitclass.
        kind = value.class_type
        return [kind.struct, kind.jit_methods, kind.jit_props, kind.jit_static_methods]
    if isinstance(value, ModuleType | type):
        if _is_library(value.__name__ if isinstance(value, ModuleType) else value.__module__):
            return []
        wanted = [*names, "_fields", "_field_defaults"]
        return [(name, getattr(value, name)) for name in wanted if hasattr(value, name)]
    # What Numba's own decorators return: a jitted function, an intrinsic, or a ufunc.
    kept = "py_func", "targetoptions", "_defn", "_dispatcher"
    return [getattr(value, name) for name in kept if hasattr(value, name)]


def _overloads(function: FunctionType) -> list[Any]:
    """The implementations that `numba.extending.overload` has given a function."""
    kinds = [kind for value, kind in builtin_registry.globals if value is function]
    return [getattr(each, "_overload_func", None) for kind in kinds for each in kind.templates]
