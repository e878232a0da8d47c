"""Hearing Ctrl-C, and requests to stop, inside a kernel."""

from typing import Any

from numba import types
from numba.core import cgutils

from plygym.envs.compiled.jit import instruction, rule
from plygym.envs.compiled.stopping import check_stop


@instruction
def _call_check_stop(_typing: Any) -> Any:
    """Running any Python lets a signal's handler run. What either raises ends the kernel."""

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        function = python.unserialize(python.serialize_object(check_stop))
        result = python.call_function_objargs(function, [])
        python.decref(function)
        python.decref(result)
        python.gil_release(gil)
        with builder.if_then(cgutils.is_null(builder, result), likely=False):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return types.none(), generate


@rule
def check_stop_after(most: int, work: int) -> int:
    """Check once `work` has reached `most`, and return the work done since the last check.

    A check waits for the GIL, so `most` should take some tens of milliseconds.
    """
    if work < most:
        return work
    _call_check_stop()
    return 0
