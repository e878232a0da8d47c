"""Numba's pages about a rule that it cannot compile, as the one line that matters."""

import dis
import linecache
import os
import re
from collections.abc import Sequence
from types import FunctionType

from plygym.envs.errors import InputError

_PLACE = re.compile(r'File "([^"]+)", line (\d+)|at (\S+) \((\d+)\)')
_STAGE = re.compile(r"Failed in nopython mode pipeline \(step: [^)]*\)\s*")
_PLAIN_WORDS = {
    r"Untyped global name '(\w+)'.*<class 'function'>.*": r"\1 must be marked with @rule",
    r"Untyped global name '(\w+)'.*<class '(\w+)'>.*": r"\1 is a \2; use a tuple or a NumPy array",
    r"(.*NRT required but not enabled|Only accept returning of array).*": (
        "a rule cannot make arrays, lists or text; keep what it needs in the state"
    ),
    r"Record\(.*?;\d+;(True|False)\)": "the state",
}


class RuleError(InputError):
    """A rule cannot be compiled. The message names the line and the cause."""


def explained(error: Exception, functions: Sequence[FunctionType]) -> RuleError:
    """Each rule that calls the faulty one wraps its error, so the cause is the innermost."""
    own = [each.__code__ for each in functions if not str(each.__module__).startswith("plygym.")]
    if isinstance(error, KeyError):  # All that Numba says of a field that a record lacks.
        for code in own:
            for step in dis.get_instructions(code):
                if (
                    step.opname.endswith("_ATTR")
                    and step.argval == error.args[0]
                    and step.positions
                ):
                    cause = f"the state has no field {step.argval}"
                    return _at(code.co_filename, step.positions.lineno or 0, cause)
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    innermost = _STAGE.split(text)[-1].strip()
    cause = " ".join(re.split(r"\n\s*\n(?!\s*>>>)|\n\s*During:", innermost)[0].split())
    for pattern, words in _PLAIN_WORDS.items():
        cause = re.sub(pattern, words, cause)
    files = {os.path.basename(code.co_filename): code.co_filename for code in own}
    for match in [*_PLACE.finditer(innermost), *_PLACE.finditer(text)]:
        name, line = os.path.basename(match[1] or match[3]), int(match[2] or match[4])
        if name in files:
            return _at(files[name], line, cause)
    return RuleError(f"a rule cannot be compiled: {cause}")


def _at(path: str, line: int, cause: str) -> RuleError:
    code = linecache.getline(path, line).strip()
    return RuleError(f"{path}, line {line}: {cause}" + f", in `{code}`" * bool(code))
