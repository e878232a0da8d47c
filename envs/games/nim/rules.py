"""The rules of Nim. Action `heap * largest + taken - 1` takes stones from a heap."""

from typing import Any

import numpy as np

from plygym.envs.compiled.bits import ZERO, Array, Bits, i64, quotient
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.planes import fill, mark_equal, total
from plygym.envs.compiled.rng import Stream, hash_on, randint
from plygym.envs.core.rules import Rules
from plygym.envs.core.state import capacity, declare, state_dtype

Nim = Any  # One record of `nim_dtype`, in compiled code.

MOST_HEAPS, MOST_STONES = 16, 255


def nim_dtype(cells: int) -> np.dtype[np.void]:
    return state_dtype(
        ("heaps", "u1"),
        ("largest", "u1"),
        ("misere", "?"),
        ("fewest", "u1", (MOST_HEAPS,)),  # The range that each heap is drawn from.
        ("most", "u1", (MOST_HEAPS,)),
        ("stones", "u1", (MOST_HEAPS,)),
        ("rows", "u1", (capacity(cells),)),  # The stones laid out, a row for each heap.
    )


@rule
def set_heap(nim: Nim, heap: int, stones: int) -> None:
    nim.stones[heap] = stones
    first = np.uint64(heap * nim.largest)
    for stone in range(i64(nim.largest)):
        nim.rows[first + np.uint64(stone)] = stone < stones


@rule
def key(nim: Nim) -> Bits:
    bits = ZERO
    for heap in range(i64(nim.heaps)):
        bits = hash_on(bits, nim.stones[heap])
    return bits


@rule
def start(nim: Nim) -> None:
    for heap in range(i64(nim.heaps)):
        fewest = i64(nim.fewest[heap])
        set_heap(nim, heap, fewest + randint(nim, i64(nim.most[heap]) - fewest + 1))
    nim.trace = key(nim)


@rule
def stones_left(nim: Nim) -> int:
    left = 0
    for heap in range(i64(nim.heaps)):
        left += nim.stones[heap]
    return left


@rule
def is_legal(nim: Nim, action: int) -> bool:
    return bool(nim.rows[action])


@rule
def apply(nim: Nim, action: int) -> None:
    heap, stone = quotient(action, nim.largest)
    set_heap(nim, heap, nim.stones[heap] - stone - 1)
    nim.player = 1 - nim.player
    if stones_left(nim) == 0:
        declare(nim, nim.player if nim.misere else 1 - nim.player)


@rule
def mask(nim: Nim, legal: Array) -> None:
    mark_equal(legal, nim.rows, 1)


@rule
def observe(nim: Nim, player: int, planes: Array) -> None:
    """The stones, a row for each heap; then a plane of ones."""
    mask(nim, planes[0])
    fill(planes[1], 1)


@rule
def actions(nim: Nim, out: Array) -> int:
    listed = 0
    for heap in range(i64(nim.heaps)):
        for stone in range(i64(nim.stones[heap])):
            out[listed] = heap * nim.largest + stone
            listed += 1
    return listed


@rule
def any_action(nim: Nim, stream: Stream) -> int:
    heap, stone = 0, randint(stream, stones_left(nim))
    while stone >= nim.stones[heap]:
        stone -= nim.stones[heap]
        heap += 1
    return i64(heap * nim.largest + stone)


@rule
def restore(nim: Nim, planes: Array) -> None:
    for heap in range(i64(nim.heaps)):
        set_heap(nim, heap, total(planes[0, heap * i64(nim.largest) :][: i64(nim.largest)]))
    if stones_left(nim) == 0:
        declare(nim, 0 if nim.misere else 1)


RULES = Rules(
    start,
    is_legal,
    apply,
    observe,
    restore,
    mask=mask,
    actions=actions,
    any_action=any_action,
    key=key,
)
