"""The four attacks of Didych and Malinetskiy (2017): fire in a set order, and finish each hit."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from plygym.baselines.base import Baseline, BaselineOptions, memory_dtype
from plygym.baselines.battleship import orders
from plygym.baselines.battleship.finishers import (
    FINISHER_FIELDS,
    FINISHERS,
    NO_SHOT,
    Hunter,
    aim,
    finish,
)
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.rng import any_legal, randint
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import option
from plygym.envs.errors import InputError


@dataclass(frozen=True)
class HuntOptions(BaselineOptions):
    finisher: str = option("cross", "how a wounded ship is finished", choices=FINISHERS)
    blind: bool = option(False, "the finisher also fires at cells known to be empty")


@dataclass(frozen=True)
class OrderedHuntOptions(HuntOptions):
    variant: Any = option(None, "two numbers that fix the order; by default each game draws one")


@rule
def _next_in_order(hunter: Hunter, table: Array, mask: Array) -> int:
    # A first cell that is still open means a new game, even if nobody called `start`.
    if not hunter.has_order or (hunter.place > 0 and mask[table[hunter.variant, 0]]):
        hunter.has_order, hunter.place = True, 0
        hunter.variant = randint(hunter, len(table))
    order = table[hunter.variant]
    for _ in range(len(order)):
        if mask[order[hunter.place]]:
            break
        hunter.place = (hunter.place + 1) % len(order)
    return int(order[hunter.place])


@kernel
def _hunt(
    memory: Array,
    slots: Array,
    boards: Array,
    masks: Array,
    table: Array,
    finisher: int,
    blind: bool,
    shots: Array,
) -> None:
    for row, slot in enumerate(slots):
        hunter = memory[slot]
        shot = finish(hunter, boards[row], masks[row], finisher, blind)
        if shot == NO_SHOT:
            # The next open cell of a random order is any open cell.
            if len(table) == 0:
                shot = any_legal(hunter, masks[row])
            else:
                shot = _next_in_order(hunter, table, masks[row])
            aim(hunter, shot)
        shots[row] = shot


class RandomHunt(Baseline):
    """Fires at random, and finishes each ship that it hits."""

    options_type: ClassVar[type[HuntOptions]] = HuntOptions
    memory_type = memory_dtype(
        ("has_order", "?"), ("variant", "i4"), ("place", "i4"), *FINISHER_FIELDS
    )
    table = np.empty((0, 0), np.int16)
    checks_masks = False  # A blind finisher fires at cells that are known to be empty.

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        finisher, blind = FINISHERS.index(self.options.finisher), self.options.blind
        _hunt(self.memory, slots, observations, masks, self.table, finisher, blind, actions)


class _OrderedHunt(RandomHunt):
    options_type = OrderedHuntOptions
    order: ClassVar[str]

    def prepare(self, briefing: Briefing) -> None:
        _, rows, columns = self.shape
        variants, wanted = orders.variants(self.order, rows, columns), self.options.variant
        if wanted is not None:
            chosen = [each for each in variants if wanted in (each, list(each))]
            if not chosen:
                first, last = (",".join(map(str, each)) for each in (variants[0], variants[-1]))
                raise InputError(
                    f"hunt-{self.order} has no variant {wanted!r}; they run from {first} to {last}"
                )
            variants = chosen
        self.table = orders.table(self.order, rows, columns, tuple(variants))


class DiagonalHunt(_OrderedHunt):
    """Fires along diagonals. `variant=figure` is the order of the paper's Fig. 2a."""

    order = "diagonal"

    def prepare(self, briefing: Briefing) -> None:
        if self.options.variant != "figure":
            super().prepare(briefing)
        elif self.shape[1:] == (10, 10):
            self.table = orders.diagonal_series(10, 10, orders.FIGURE_SERIES).astype(np.int16)[None]
        else:
            raise InputError("variant=figure is an order for a board of 10x10 only")


class LinearHunt(_OrderedHunt):
    """Fires at every few cells, row after row."""

    order = "linear"


class SquareHunt(_OrderedHunt):
    """Fires round square tiles, from their corners inward."""

    order = "square"
