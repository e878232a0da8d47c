"""Short vectors that live in the processor's SIMD registers, for compiled code.

LLVM unrolls a loop of 4 or 16 turns and then leaves it scalar, so these say the width outright.
The operators work lane by lane, and take a number in place of their second vector.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from plygym.envs.compiled.jit import instruction

Vector = Any  # In compiled code.

_INDEX = ir.IntType(32)
# The builder's method for whole numbers, and for floats.
_OPERATIONS = {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "and_": ("and_", ""),
    "or_": ("or_", ""),
    "lshift": ("shl", ""),
    "rshift": ("lshr", ""),
}


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"vector({dtype}, {lanes})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        lane = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, kind.lanes))


def address(context: Any, builder: Any, kind: Any, arguments: Any, lanes: int) -> Any:
    """A pointer to `lanes` items of a contiguous array of any shape.

    The first two `arguments` are the array and a flat offset.
    """
    array, offset = arguments[:2]
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for index in (offset, builder.add(offset, offset.type(lanes - 1))):
            cgutils.do_boundscheck(context, builder, index, view.nitems)
    vector_type = ir.VectorType(context.get_value_type(kind.dtype), lanes)
    return builder.bitcast(builder.gep(view.data, [offset]), vector_type.as_pointer())


def _converted(context: Any, builder: Any, value: Any, given: Any, wanted: _VectorType) -> Any:
    """A number in each lane, or a vector of whole numbers at another width."""
    target = context.get_value_type(wanted)
    if not isinstance(given, _VectorType):
        number = context.cast(builder, value, given, wanted.dtype)
        first = builder.insert_element(target(None), number, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, wanted.lanes)(None))
    if given.dtype.bitwidth == wanted.dtype.bitwidth:
        return value
    return (builder.sext if given.dtype.signed else builder.zext)(value, target)


def _define(name: str, methods: tuple[str, str]) -> None:
    def typer(first: Any, second: Any) -> Any:
        return first if isinstance(first, _VectorType) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = signature.args[0]
        second = _converted(context, builder, arguments[1], signature.args[1], kind)
        return getattr(builder, methods[isinstance(kind.dtype, types.Float)])(arguments[0], second)

    for function in (getattr(operator, name), getattr(operator, f"i{name.rstrip('_')}")):
        type_callable(function)(lambda _context: typer)
        lower_builtin(function, _VectorType, types.Any)(generate)


for _name, _methods in _OPERATIONS.items():
    _define(_name, _methods)


def vector(dtype: Any, lanes: int) -> tuple[Callable[..., Vector], Callable[..., Vector]]:
    """`load(array, offset)` and `make(number or narrower vector)` for one kind of vector."""
    kind = _VectorType(numba.from_dtype(dtype), lanes)

    @instruction
    def load(_typing: Any, array: Any, offset: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            loaded = builder.load(address(context, builder, array, arguments, lanes), align=1)
            return _converted(context, builder, loaded, _VectorType(array.dtype, lanes), kind)

        return (kind(array, types.int64), generate) if array.layout == "C" else None

    @instruction
    def make(_typing: Any, value: Any) -> Any:
        return kind(value), lambda c, builder, _s, args: _converted(
            c, builder, args[0], value, kind
        )

    return load, make


@instruction
def store(_typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        target = address(context, builder, array, arguments, value.lanes)
        builder.store(arguments[2], target, align=1)
        return context.get_dummy_value()

    return (types.none(array, types.int64, value), generate) if array.layout == "C" else None


def _above(builder: Any, kind: _VectorType, first: Any, second: Any) -> Any:
    if isinstance(kind.dtype, types.Float):
        return builder.fcmp_ordered(">", first, second)
    return (builder.icmp_signed if kind.dtype.signed else builder.icmp_unsigned)(">", first, second)


@instruction
def where_positive(_typing: Any, condition: Any, value: Any) -> Any:
    """`value` in the lanes where `condition` is above 0, and 0 in the others."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        flags = _above(builder, condition, arguments[0], arguments[0].type(None))
        return builder.select(flags, arguments[1], arguments[1].type(None))

    return value(condition, value), generate


@instruction
def maximum(_typing: Any, first: Any, second: Any) -> Any:
    return first(first, first), lambda _c, builder, _s, args: builder.select(
        _above(builder, first, *args), *args
    )


@instruction
def lanes_above(_typing: Any, value: Any, limit: Any) -> Any:
    """Which lanes are above a number, as bits."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        limits = _converted(context, builder, arguments[1], limit, value)
        flags = _above(builder, value, arguments[0], limits)
        return builder.zext(builder.bitcast(flags, ir.IntType(value.lanes)), ir.IntType(64))

    return types.uint64(value, limit), generate


def _reduction(name: str) -> Callable[[Vector], Any]:
    @instruction
    def reduced(_typing: Any, value: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            given, lane = arguments[0].type, arguments[0].type.element
            full_name = f"llvm.vector.reduce.{name}.v{value.lanes}{lane.intrinsic_name}"
            if isinstance(value.dtype, types.Float):  # In order, so that any CPU rounds alike.
                full_name, arguments = full_name.replace(".add", ".fadd"), [lane(0), *arguments]
            signature = ir.FunctionType(lane, [*[lane] * (len(arguments) - 1), given])
            return builder.call(
                cgutils.get_or_insert_function(builder.module, signature, full_name), arguments
            )

        return value.dtype(value), generate

    return reduced


lane_sum, lane_union, lane_max = map(_reduction, ("add", "or", "smax"))
