"""Compiling a rule no further than a kernel needs it.

Numba optimises every function, with all that it calls, and makes machine code of it. A rule only
runs inlined in a kernel, so that work is lost, at each level of rules that call rules. Leaving it
to the kernel more than halves a cold start.
"""

from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _RuleLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _RuleCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx = self.state.targetctx.subtarget()
        self.state.library = _RuleLibrary(context.codegen(), function.__qualname__)
        # Numba files a function under its entry point. Any built-in that is unique will serve.
        context.get_executable = lambda *_: [].append
        return super().compile_extra(function)


# These hooks are private to Numba, so any release but the one tested compiles the slow way.
RULE_PIPELINE = {"pipeline_class": _RuleCompiler} if numba.version_info.short == (0, 68) else {}
