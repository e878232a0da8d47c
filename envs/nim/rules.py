"""The rules of Nim. Action `heap * largest + taken - 1` takes stones from a heap."""

from typing import Any

import numpy as np

from plygym.envs.bits import ZERO, Array, Bits, wide
from plygym.envs.chance import Stream, below, branch
from plygym.envs.jit import rule
from plygym.envs.planes import fill
from plygym.envs.state import Rules, SearchRules, declare, forfeit, state_dtype

Nim = Any  # One record of `DTYPE`, in compiled code.

MOST_HEAPS, MOST_STONES = 16, 255

DTYPE = state_dtype(
    ("heaps", "i2"),
    ("largest", "i2"),
    ("misere", "?"),
    ("fewest", "u1", (MOST_HEAPS,)),  # The range that each heap is drawn from.
    ("most", "u1", (MOST_HEAPS,)),
    ("stones", "u1", (MOST_HEAPS,)),
)


@rule
def key(nim: Nim) -> Bits:
    bits = ZERO
    for heap in range(nim.heaps):
        bits = branch(bits, nim.stones[heap])
    return bits


@rule
def start(nim: Nim) -> None:
    for heap in range(nim.heaps):
        fewest = wide(nim.fewest[heap])
        nim.stones[heap] = fewest + below(nim, wide(nim.most[heap]) - fewest + 1)
    nim.trace = key(nim)


@rule
def stones_left(nim: Nim) -> int:
    left = 0
    for heap in range(nim.heaps):
        left += nim.stones[heap]
    return left


@rule
def is_legal(nim: Nim, action: int) -> bool:
    return bool(action % nim.largest < nim.stones[action // nim.largest])


@rule
def apply(nim: Nim, action: int) -> None:
    nim.stones[action // nim.largest] -= action % nim.largest + 1
    nim.player = 1 - nim.player
    if stones_left(nim) == 0:
        declare(nim, nim.player if nim.misere else 1 - nim.player)


@rule
def mask(nim: Nim, legal: Array) -> None:
    action = np.uint64(0)  # An unsigned index spares the test for a negative one.
    for heap in range(nim.heaps):
        stones = nim.stones[heap]
        for stone in range(nim.largest):
            legal[action] = stone < stones
            action += np.uint64(1)


@rule
def observe(nim: Nim, player: int, planes: Array) -> None:
    """The stones, a row for each heap; then a plane of ones."""
    mask(nim, planes[0])
    fill(planes[1], 1)


@rule
def actions(nim: Nim, out: Array) -> int:
    listed = 0
    for heap in range(nim.heaps):
        for stone in range(wide(nim.stones[heap])):
            out[listed] = heap * nim.largest + stone
            listed += 1
    return listed


@rule
def any_action(nim: Nim, stream: Stream) -> int:
    heap, stone = 0, below(stream, stones_left(nim))
    while stone >= nim.stones[heap]:
        stone -= nim.stones[heap]
        heap += 1
    return wide(heap * nim.largest + stone)


@rule
def opening(nim: Nim) -> int:
    return any_action(nim, nim)


@rule
def restore(nim: Nim, planes: Array) -> None:
    for heap in range(nim.heaps):
        nim.stones[heap] = 0
        for stone in range(nim.largest):
            nim.stones[heap] += planes[0, heap * nim.largest + stone] == 1


RULES = Rules(start, is_legal, apply, forfeit, mask, observe, opening)
SEARCH_RULES = SearchRules(actions, any_action, restore, key)
