"""Bitboards: 64 cells in one word.

They are unsigned. Mixed with a signed number they would turn into floats, hence `ZERO` and `ONE`.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types

from plygym.envs.compiled.jit import instruction, rule

Bits = Any  # A uint64 in compiled code.
Array = np.ndarray[Any, Any]

ZERO = np.uint64(0)
ONE = np.uint64(1)
ALL = ~ZERO

# A narrow or unsigned number as an int64, which `int` does not give in compiled code.
i64 = cast(Callable[[Any], int], np.int64)
# An index that Numba need not test for being negative.
u64 = cast(Callable[[Any], int], np.uint64)

_BYTE_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_NTH_IN_BYTE = np.argsort(1 - _BYTE_BITS, kind="stable").astype(np.uint8)


@instruction
def count(_typing: Any, bits: Any) -> Any:
    """The number of set bits."""
    return types.int64(types.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@instruction
def lowest(_typing: Any, bits: Any) -> Any:
    """The index of the lowest set bit; 64 if there is none."""
    defined_at_zero = ir.Constant(ir.IntType(1), 0)
    signature = types.int64(types.uint64)
    return signature, lambda _c, builder, _s, args: builder.cttz(args[0], defined_at_zero)


@instruction
def reverse(_typing: Any, bits: Any) -> Any:
    """The bits in the opposite order, which turns an 8x8 board half round."""
    return types.uint64(types.uint64), lambda _c, builder, _s, args: builder.bitreverse(args[0])


@rule
def quotient(number: int, divisor: int) -> tuple[int, int]:
    """`divmod` for small numbers that are not negative, at a third of its cost."""
    whole = i64(np.uint32(number) // np.uint32(divisor))
    return whole, number - whole * i64(divisor)


@rule
def bit(index: int) -> Bits:
    return ONE << np.uint64(index)


@rule
def has(bits: Bits, index: int) -> bool:
    return bool(bits & bit(index))


@rule
def span(first: int, length: int) -> Bits:
    """`length` set bits, from bit `first` upwards; `length` is 1 to 64."""
    return (ALL >> np.uint64(64 - length)) << np.uint64(first)


@rule
def without_lowest(bits: Bits) -> Bits:
    return bits & (bits - ONE)


@rule
def nth(bits: Bits, skipped: int) -> int:
    """The index of the set bit that has `skipped` set bits below it."""
    index = 0
    for width in (32, 16, 8):  # By halving, with no branch: a random one is often mispredicted.
        lower = count(bits & span(0, width))
        beyond = -i64(skipped >= lower)
        bits >>= np.uint64(width & beyond)
        index, skipped = index + (width & beyond), skipped - (lower & beyond)
    return index + i64(_NTH_IN_BYTE[bits & np.uint64(255), skipped & 7])


@rule
def list_bits(bits: Bits, first: int, out: Array, listed: int) -> int:
    """Append `first` plus the index of each set bit to `out[:listed]`; return the new length."""
    while bits:
        out[listed] = first + lowest(bits)
        listed += 1
        bits = without_lowest(bits)
    return listed


def bits_of(cells: Array) -> Bits:
    """The bitboard of 64 flags. For Python, not for compiled code."""
    return np.packbits(cells, axis=None, bitorder="little").view("<u8")[0]


def grid_of(bits: Bits) -> Array:
    """A bitboard as 8x8 flags. For Python, not for compiled code."""
    flags = np.unpackbits(np.array([bits], "<u8").view(np.uint8), bitorder="little")
    return flags.reshape(8, 8).astype(np.bool_)
