"""The decorators through which all code is compiled."""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, register_jitable

from plygym.envs.compiled.pipeline import RULE_PIPELINE

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from (plygym[\w.]*) import (\w*)", re.MULTILINE)


def rule(function: Function) -> Function:
    """Make `function` callable from compiled code.

    Rules are always inlined. Numba names a record type by a counter of the process, so two
    processes could cache different code under one symbol; an inlined function needs no symbol.
    """
    if "<locals>" in function.__qualname__:
        # Numba keys its cache on a pickle of each closure, which is stable only for functions
        # that can be imported. So this one joins its module, under a name of its own.
        name = function.__qualname__ = f"{function.__name__}_{_fingerprint(function, None)}"
        known = vars(sys.modules[function.__module__]).setdefault(name, function)
        if known is not function:
            return cast(Function, known)
    return cast(Function, register_jitable(forceinline=True, **RULE_PIPELINE)(function))


class _Cache(FunctionCache):  # type: ignore[misc]
    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run its time, and this one nothing.
            super().save_overload(signature, compiled)


def kernel(function: Function, *, variant: object = None, allocates: bool = False) -> Function:
    """Compile `function` at its first call, cache it on disk, and let it run without the GIL.

    Numba's cache sees only the kernel's own file and files closures by name, so the name gets a
    hash of all that the kernel is built from. Call a kernel with one signature only: processes
    that cache two signatures at once can overwrite each other's code. So a kernel over states
    of several size classes is built once for each, with the class as its `variant`.
    """
    function.__qualname__ += "_" + _fingerprint(function, variant)
    # Without Numba's runtime, a view of an array costs no atomic reference counting.
    flags = {"nogil": True, "error_model": "numpy", "_nrt": allocates}
    compiled = numba.njit(**flags)(function)
    with suppress(RuntimeError):  # Nowhere is writable.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def allocating_kernel(function: Function) -> Function:
    """A kernel that makes arrays of its own."""
    return kernel(function, allocates=True)


def state_kernel(function: Function) -> Function:
    """A kernel whose first argument is an array of states, of any size class."""

    @cache
    def compiled(dtype: object) -> Callable[..., Any]:
        twin = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
        return kernel(twin, variant=dtype)

    @wraps(function)
    def call(states: Any, *arguments: Any) -> Any:
        return compiled(states.dtype)(states, *arguments)

    return cast(Function, call)


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """An operation that Numba lacks, given as LLVM instructions."""
    return cast(Callable[..., Any], intrinsic(definition))


def _fingerprint(function: Callable[..., Any], variant: object) -> str:
    parts = [repr(variant), *sorted(set(_ingredients(function)))]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def _ingredients(function: Callable[..., Any]) -> Iterator[str]:
    """Texts that change whenever the code compiled for `function` could."""
    yield f"{function.__module__}.{function.__qualname__} bounds={numba.config.BOUNDSCHECK}"
    yield from _sources(function.__module__).values()
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        value = cell.cell_contents
        if hasattr(value, "__code__"):
            yield f"{name}={value.__module__}.{value.__qualname__}"
            yield from _ingredients(value)
        else:
            yield f"{name}={value!r}"


@cache
def _sources(module: str) -> dict[str, str]:
    """The hash of a module's text, and of each module of ours that it imports at any depth."""
    hashes: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        path = getattr(sys.modules.get(name), "__file__", None)
        if name not in hashes and path:
            text = Path(path).read_text(encoding="utf-8")
            hashes[name] = hashlib.sha256(text.encode()).hexdigest()
            for package, first in _IMPORT.findall(text):
                waiting += [package, f"{package}.{first}"]
    return hashes
