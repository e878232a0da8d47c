"""Masks and planes of bytes, 32 cells at a time.

LLVM vectorises a plain loop only from about 128 bytes on, and most boards are smaller. All arrays
here are contiguous, with one byte an item.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from plygym.envs.compiled.bits import ZERO, Array, Bits, count
from plygym.envs.compiled.jit import instruction, rule
from plygym.envs.compiled.vectors import address

LANES = 32

_FEW_LANES = 8  # For boards of fewer than `LANES` cells.


def _vector_instructions(lanes: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    bytes_type, bits_type = ir.VectorType(ir.IntType(8), lanes), ir.IntType(lanes)

    @instruction
    def equal(_typing: Any, cells: Any, offset: Any, value: Any) -> Any:
        """Which of `cells[offset : offset + lanes]` hold `value`, as bits."""

        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            loaded = builder.load(address(context, builder, cells, args, lanes), align=1)
            first = builder.insert_element(bytes_type(None), args[2], ir.IntType(32)(0))
            wanted = builder.shuffle_vector(
                first, first, ir.VectorType(ir.IntType(32), lanes)(None)
            )
            flags = builder.icmp_unsigned("==", loaded, wanted)
            return builder.zext(builder.bitcast(flags, bits_type), ir.IntType(64))

        signature = types.uint64(cells, types.int64, types.uint8)
        return (signature, generate) if cells.layout == "C" else None

    @instruction
    def spread(_typing: Any, plane: Any, offset: Any, bits: Any) -> Any:
        """Write the low bits to `plane[offset : offset + lanes]` as zeros and ones."""

        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            low = builder.trunc(args[2], bits_type)
            flags = builder.bitcast(low, ir.VectorType(ir.IntType(1), lanes))
            target = address(context, builder, plane, args, lanes)
            builder.store(builder.zext(flags, bytes_type), target, align=1)
            return context.get_dummy_value()

        signature = types.none(plane, types.int64, types.uint64)
        return (signature, generate) if plane.layout == "C" else None

    return equal, spread


equal, spread = _vector_instructions(LANES)
_equal_few, _spread_few = _vector_instructions(_FEW_LANES)


@instruction
def flat_planes(_typing: Any, observation: Any) -> Any:
    """A (planes, cells) view of a (planes, rows, columns) array, far cheaper than `reshape`."""
    flat = observation.copy(ndim=2)

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        source = context.make_array(observation)(context, builder, args[0])
        planes, rows, columns = cgutils.unpack_tuple(builder, source.shape)
        view = context.make_array(flat)(context, builder)
        context.populate_array(
            view,
            data=source.data,
            shape=[planes, builder.mul(rows, columns)],
            strides=cgutils.unpack_tuple(builder, source.strides)[::2],
            itemsize=source.itemsize,
            meminfo=None,
        )
        return view._getvalue()

    return (flat(observation), generate) if observation.layout == "C" else None


@rule
def matches(plane: Array, offset: int, value: int) -> Bits:
    """Which of the 32 cells from `offset`, or of as many as are left, hold `value`, as bits."""
    if len(plane) >= LANES:
        first = min(offset, len(plane) - LANES)
        return equal(plane, first, value) >> np.uint64(offset - first)
    bits = ZERO
    if len(plane) >= _FEW_LANES:
        for chunk in range(LANES // _FEW_LANES):
            first = min(chunk * _FEW_LANES, len(plane) - _FEW_LANES)
            bits |= _equal_few(plane, first, value) << np.uint64(first)
    else:
        for cell in range(len(plane)):
            bits |= np.uint64(plane[cell] == value) << np.uint64(cell)
    return bits


@rule
def total(plane: Array) -> int:
    """The number of ones in a plane."""
    found = 0
    for offset in range(0, len(plane), LANES):
        found += count(matches(plane, offset, 1))
    return found


@rule
def mark_equal(plane: Array, cells: Array, value: int) -> None:
    """Set `plane` to 1 where `cells`, which may be longer, holds `value`, and to 0 elsewhere."""
    if len(plane) >= LANES:
        for offset in range(0, len(plane) - LANES, LANES):
            spread(plane, offset, equal(cells, offset, value))
        spread(plane, len(plane) - LANES, equal(cells, len(plane) - LANES, value))
    elif len(plane) >= _FEW_LANES:
        last = len(plane) - _FEW_LANES
        for first in (0, _FEW_LANES, 2 * _FEW_LANES):
            if first < last:
                _spread_few(plane, first, _equal_few(cells, first, value))
        _spread_few(plane, last, _equal_few(cells, last, value))
    else:
        for cell in range(len(plane)):
            plane[cell] = cells[cell] == value


@rule
def fill(plane: Array, value: int) -> None:
    cells = plane.flat  # LLVM turns this loop into `memset`, which it does not for a slice.
    for cell in range(plane.size):
        cells[cell] = value


@rule
def write_board(plane: Array, offset: int, bits: Bits) -> None:
    """Write a bitboard to the 64 cells from `offset`."""
    spread(plane, offset, bits)
    spread(plane, offset + LANES, bits >> np.uint64(LANES))


@rule
def read_board(plane: Array) -> Bits:
    """The bitboard of a plane of 64 cells."""
    return equal(plane, 0, 1) | (equal(plane, LANES, 1) << np.uint64(LANES))
