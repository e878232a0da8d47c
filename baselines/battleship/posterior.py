"""Fire at the likeliest cell, over weighted samples of whole layouts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from plygym.baselines.base import Baseline, BaselineOptions, memory_dtype
from plygym.baselines.battleship.cover import mark_spare_cells
from plygym.baselines.battleship.layouts import Desk, is_possible, new_desk, read_sea, sample
from plygym.baselines.battleship.placement_tables import Chart, Prior, chart_of, prior_of
from plygym.envs.compiled.bits import Array, wide
from plygym.envs.compiled.interrupts import check_stop_after
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.planes import flat_planes
from plygym.envs.compiled.rng import best_legal, fraction
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import option
from plygym.envs.games.battleship.priors import equilibrium, mixture
from plygym.envs.games.battleship.sea import MOST_HABITS, Mark

_MOST_ROWS = MOST_HABITS + 6  # Three placements have several sides, and one row is to fall back on.
_EVEN_SHARE = 0.15  # Of the samples. The rest go to the habits that were likeliest a shot ago.
_COVER_WHILE_WOUNDED = 0.2  # Of the bonus: a likely hit is then worth more than the hunt.
_SAMPLES_TO_NORMALISE = 2000
_SAMPLES_A_CHECK = 20_000


@dataclass(frozen=True)
class SamplingOptions(BaselineOptions):
    samples: int = option(1000, "layouts sampled for a shot", low=1, high=1_000_000)
    cover: float = option(
        0.5, "the bonus of a cell in a smallest cover of a 2-ship's berths", low=0, high=100
    )


@dataclass(frozen=True)
class PosteriorOptions(SamplingOptions):
    prior: Any = option("uniform", "the placement expected, or a mapping of several to weights")


Tables = tuple[Chart, Prior, Desk]
Gunner = Any  # A slot's memory, in compiled code.


@rule
def _weigh(gunner: Gunner, tables: Tables, samples: int, heat: Array, words: int) -> float:
    """Sum the samples' weights by berth in `heat`, by the prior's row in `shares`, and in all."""
    chart, prior, desk = tables
    heat[:] = 0.0
    rows, before, total, unchecked = len(prior.weights) - 1, 0.0, 0.0, 0
    for row in range(rows):
        before += gunner.shares[row]
    for row in range(rows + 1):
        if row < rows:
            likely = gunner.shares[row] / before if before else 1 / rows
            drawn = int(np.ceil(samples * (_EVEN_SHARE / rows + (1 - _EVEN_SHARE) * likely)))
            worth = prior.weights[row] / drawn
        else:  # For a fleet that is not where the prior allows.
            drawn, worth = 0 if total else samples, 1.0
        gunner.shares[row] = 0.0
        for _ in range(drawn):
            weight = worth * sample(chart, prior, row, desk, gunner, words)
            gunner.shares[row] += weight
            unchecked = check_stop_after(_SAMPLES_A_CHECK, unchecked + 1)
            for placed in range(len(desk.berth_of) if weight else 0):
                ship, kind = prior.order[row, placed, 0], prior.order[row, placed, 1]
                if desk.is_afloat[ship]:
                    heat[kind, desk.berth_of[ship]] += weight
        total += gunner.shares[row]
    return total


@rule
def _spread(chart: Chart, desk: Desk, heat: Array, total: float, columns: int, odds: Array) -> None:
    """Turn the weight on each berth into each cell's chance of a ship."""
    cells = len(odds)
    odds[:] = 0.0
    for kind, length in enumerate(chart.lengths):
        for berth in range(2 * cells):
            # If no sample fitted, each berth that is possible counts alone.
            chance = (
                heat[kind, berth] / total if total else is_possible(desk, kind, berth) / heat.size
            )
            bow, stride = (berth, 1) if berth < cells else (berth - cells, columns)
            for step in range(length if chance else 0):
                odds[bow + step * stride] += chance


@rule
def _shortest_afloat(chart: Chart, desk: Desk) -> int:
    shortest = 0
    for kind, length in enumerate(chart.lengths):
        shortest = length if desk.afloat[0, kind] else shortest
    return shortest


@cache
def _kernel(words: int) -> Callable[..., None]:
    """With `words` a constant, the loops over a set's words are unrolled."""

    def aim(
        memory: Array,
        slots: Array,
        boards: Array,
        masks: Array,
        rows: Array,
        tables: Tables,
        scratch: tuple[Array, Array, Array],
        samples: int,
        cover: float,
        odds: Array,
        shots: Array,
    ) -> None:
        (chart, _, desk), (heat, worth, notes), unchecked = tables, scratch, 0
        for row in rows:
            unchecked = check_stop_after(_SAMPLES_A_CHECK, unchecked + samples)
            gunner, board = memory[slots[row]], boards[row]
            read_sea(chart, desk, flat_planes(board), gunner, wide(words))
            total = _weigh(gunner, tables, samples, heat, wide(words))
            _spread(chart, desk, heat, total, board.shape[2], odds[row])
            bonus = cover * (_COVER_WHILE_WOUNDED if desk.tally[1] else 1.0)
            bonus *= _shortest_afloat(chart, desk) == 2
            if bonus:
                mark_spare_cells(board[Mark.UNKNOWN.value], notes)
            for cell in range(len(worth)):
                worth[cell] = odds[row, cell] * (1.0 if notes[-1, cell] else 1 + bonus)
            shots[row] = best_legal(gunner, worth, masks[row])

    return kernel(aim)


@kernel
def _draw_priors(memory: Array, slots: Array, odds: Array) -> None:
    for slot in slots:
        luck = fraction(memory[slot])
        while odds[memory[slot].prior] <= luck:
            memory[slot].prior += 1


class Posterior(Baseline):
    """Fires at the likeliest cell over weighted samples of whole layouts."""

    options_type: ClassVar[type[SamplingOptions]] = PosteriorOptions
    memory_type = memory_dtype(("prior", "i8"), ("shares", "f8", (_MOST_ROWS,)))

    def priors(self) -> list[tuple[float, Any]]:
        """Each game draws one of these priors, by its chance."""
        return [(1.0, self.options.prior)]

    def prepare(self, briefing: Briefing) -> None:
        chances, given = zip(*self.priors(), strict=True)
        mixtures = [mixture("prior", each) for each in given]
        names = "rows", "columns", "fleet", "touching"
        chart, blank = chart_of(*(briefing.options[name] for name in names))
        self.words = chart.berths.shape[1]
        heat, notes = np.zeros(chart.clashes.shape[:2]), np.zeros((4, self.actions), np.int64)
        self.scratch = heat, np.zeros(self.actions), notes
        desk = new_desk(chart)
        self.tables = [(chart, prior_of(chart, blank, each), desk) for each in mixtures]
        for tables in self.tables:
            self._normalise(tables, briefing)
        self.cumulative = np.append(np.cumsum(chances)[:-1] / sum(chances), 1.0)

    def _normalise(self, tables: Tables, briefing: Briefing) -> None:
        """Scale the habits' weights, so that on an open sea each has its given share."""
        weights = tables[1].weights[:-1]
        if len(weights) > 1:
            board, memory = briefing.observation_space.high.copy(), np.zeros(1, self.memory_type)
            board[Mark.MISS : Mark.SUNK + 1] = 0
            mask, first = np.zeros((1, self.actions), np.int8), np.zeros(1, np.int64)
            views = memory, first, board[None], mask, first, tables, self.scratch
            samples = _SAMPLES_TO_NORMALISE * len(weights)
            _kernel(self.words)(*views, samples, 0.0, np.empty(mask.shape), first.copy())
            shares = memory["shares"][0, : len(weights)]
            weights *= np.divide(weights, shares, out=np.zeros_like(shares), where=shares > 0)

    def start(self, slots: Array, seeds: Array) -> None:
        super().start(slots, seeds)
        _draw_priors(self.memory, np.array(slots, np.int64), self.cumulative)

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        self._odds, options = np.empty(masks.shape), self.options
        for prior, tables in enumerate(self.tables):
            rows = np.flatnonzero(self.memory["prior"][slots] == prior)
            views = self.memory, slots, observations, masks, rows, tables, self.scratch
            _kernel(self.words)(*views, options.samples, options.cover, self._odds, actions)

    def odds(self, slots: Array) -> Array:
        """Each cell's chance of a hit, just after an `act` for these `slots`."""
        return self._odds


class Robust(Posterior):
    """`posterior` with the priors of an equilibrium against the best placements found."""

    options_type = SamplingOptions

    def priors(self) -> list[tuple[float, Any]]:
        return [(each["chance"], each["prior"]) for each in equilibrium()["attacker"]]
