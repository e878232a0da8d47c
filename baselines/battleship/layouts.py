"""Whole layouts that fit what an attacker has seen, by sequential importance sampling.

Sunk ships and wounds get their berths first, and the other ships follow in the prior's order. A
layout's weight is its chance under the prior over its chance of being drawn so.
"""

from typing import NamedTuple

import numpy as np

from plygym.baselines.battleship.placement_tables import Chart, Prior, holds
from plygym.envs.compiled.bits import (
    ALL,
    ZERO,
    Array,
    count,
    lowest,
    nth,
    unsigned,
    wide,
    without_lowest,
)
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.rng import Stream, below, draw
from plygym.envs.games.battleship.placement import UNIFORM
from plygym.envs.games.battleship.sea import MARKS, Mark

NO_BERTH, _LOST = -1, -2  # A sunk ship is lost if the wrecks cannot be told apart.
_POSSIBLE, _FREE, _UNBLOCKED, _SPARE = range(4)
_TRIES_AT_WRECKS = 100

# Each choice steps round the unit circle by a root of its own. Such draws cover the berths far
# more evenly than independent ones, and so need fewer samples.
_PRIMES = [n for n in range(2, 320) if all(n % divisor for divisor in range(2, n))]
_STRIDES = (np.sqrt(_PRIMES) % 1 * 2.0**64).astype(np.uint64)


class Desk(NamedTuple):
    """The arrays that sampling works in."""

    sets: Array
    berth_of: Array
    is_afloat: Array
    afloat: Array
    """(2, kinds): the ships afloat, and those of them without a berth yet."""
    wrecks: Array
    """(ships, 2): the kind and the berth of each sunk ship."""
    wounds: Array
    tally: Array
    """How many wrecks and wounds there are."""
    phases: Array
    blocked: Array
    """The cells that the ships placed so far block."""
    listed: Array
    running: Array
    """The sum of the `listed` berths' weights, up to each."""


def new_desk(chart: Chart) -> Desk:
    ships = chart.ships[:, 1].sum()
    return Desk(
        np.zeros((_SPARE + 1, *chart.berths.shape), np.uint64),
        np.zeros(ships, np.int64),
        np.zeros(ships, np.bool_),
        np.zeros((2, len(chart.lengths)), np.int64),
        np.zeros((ships, 2), np.int64),
        np.zeros(len(chart.covers), np.int64),
        np.zeros(2, np.int64),
        np.zeros(len(_STRIDES), np.uint64),
        np.zeros(chart.halos.shape[2], np.uint64),
        np.zeros(chart.halos.shape[1], np.int64),
        np.zeros(chart.halos.shape[1]),
    )


@rule
def _copy(target: Array, source: Array, words: int) -> None:
    for kind in range(len(target)):
        for word in range(words):
            target[kind, word] = source[kind, word]


@rule
def _remove(target: Array, source: Array, words: int) -> None:
    for kind in range(len(target)):
        for word in range(words):
            target[kind, word] &= ~source[kind, word]


@rule
def _common(one: Array, other: Array, words: int) -> int:
    found = 0
    for word in range(words):
        found += count(one[word] & other[word])
    return found


@rule
def _nth_common(one: Array, other: Array, skipped: int, words: int) -> int:
    first = passed = seen = 0
    for word in range(words - 1):  # With no branch, as in `nth`.
        seen += count(one[word] & other[word])
        first += seen <= skipped
        passed = seen if seen <= skipped else passed
    return 64 * first + nth(one[first] & other[first], skipped - passed)


@rule
def _spin(desk: Desk, choice: int) -> float:
    """The next number in [0, 1) for a layout's `choice`."""
    desk.phases[choice] += _STRIDES[choice]
    return float(wide(desk.phases[choice] >> np.uint64(12))) * 2.0**-52


@rule
def _find_wrecks(chart: Chart, desk: Desk, planes: Array, stream: Stream, words: int) -> None:
    """Part the sunk cells into ships, longest first. Only ships that touch can need more tries."""
    within, left = desk.sets[_SPARE], desk.sets[_FREE]
    _copy(within, chart.berths, words)
    for cell in range(planes.shape[1]):
        if not planes[Mark.SUNK.value, cell]:
            _remove(within, chart.covers[cell], words)
    for _ in range(_TRIES_AT_WRECKS):
        _copy(left, within, words)
        wrecks = lost = 0
        for kind in range(len(left)):
            for _ship in range(chart.ships[kind, 1] - desk.afloat[0, kind]):
                berth, choices = _LOST, _common(left[kind], left[kind], words)
                if choices:
                    berth = _nth_common(left[kind], left[kind], below(stream, choices), words)
                    _remove(left, chart.clashes[kind, berth], words)
                desk.wrecks[wrecks, 0], desk.wrecks[wrecks, 1] = kind, berth
                wrecks, lost = wrecks + 1, lost + (berth == _LOST)
        desk.tally[0] = wrecks
        if not lost:
            return


@rule
def read_sea(chart: Chart, desk: Desk, planes: Array, stream: Stream, words: int) -> None:
    """Note what an observation leaves possible."""
    possible, unsunk, wounds = desk.sets[_POSSIBLE], desk.sets[_SPARE], 0
    _copy(possible, chart.berths, words)
    _copy(unsunk, chart.berths, words)
    for cell in range(planes.shape[1]):
        if planes[Mark.HIT.value, cell]:
            _remove(possible, chart.brushes[cell], words)
            desk.wounds[wounds], wounds = cell, wounds + 1
        else:
            _remove(
                unsunk if planes[Mark.UNKNOWN.value, cell] else possible, chart.covers[cell], words
            )
    _remove(possible, unsunk, words)  # A ship with no unknown cell would have sunk.
    desk.tally[1] = wounds
    for kind in range(len(possible)):
        desk.afloat[0, kind] = max(0, min(planes[MARKS + kind, 0], chart.ships[kind, 1]))
    for choice in range(len(desk.phases)):
        desk.phases[choice] = draw(stream)
    _find_wrecks(chart, desk, planes, stream, words)


@rule
def is_possible(desk: Desk, kind: int, berth: int) -> bool:
    return desk.afloat[0, kind] > 0 and holds(desk.sets[_POSSIBLE, kind], berth)


@rule
def _assign(
    chart: Chart, desk: Desk, kind: int, berth: int, stream: Stream, at_random: bool
) -> int:
    """Give a berth to a ship of its kind. Which one matters where they are placed in turn."""
    ship = chart.ships[kind, 0]
    if at_random:
        ship += below(stream, chart.ships[kind, 1])
    while desk.berth_of[ship] != NO_BERTH:
        ship = chart.ships[kind, 0] + below(stream, chart.ships[kind, 1]) if at_random else ship + 1
    desk.berth_of[ship] = berth
    return wide(ship)


@rule
def _explain_wounds(chart: Chart, desk: Desk, stream: Stream, in_turn: bool, words: int) -> float:
    """Put a ship over each wound that has none, and return the number of ways that there were."""
    free, weight, choice = desk.sets[_FREE], 1.0, len(_STRIDES)
    for index in range(desk.tally[1]):
        over = chart.covers[desk.wounds[index]]
        ways, explained = 0, False
        for kind in range(len(free)):
            ways += desk.afloat[1, kind] * _common(free[kind], over[kind], words)
            for ship in range(chart.ships[kind, 0], chart.ships[kind, 0] + chart.ships[kind, 1]):
                berth = desk.berth_of[ship]
                explained |= berth >= 0 and holds(over[kind], berth)
        if explained:
            continue
        if ways == 0:
            return 0.0
        choice -= 1
        weight, skipped = weight * ways, int(_spin(desk, choice) * ways)
        for kind in range(len(free)):
            ways = desk.afloat[1, kind] * _common(free[kind], over[kind], words)
            if skipped < ways:
                berth = _nth_common(free[kind], over[kind], skipped // desk.afloat[1, kind], words)
                desk.is_afloat[_assign(chart, desk, kind, berth, stream, in_turn)] = True
                desk.afloat[1, kind] -= 1
                _remove(free, chart.clashes[kind, berth], words)
                break
            skipped -= ways
    return weight


@rule
def _leaning(
    chart: Chart, prior: Prior, row: int, desk: Desk, kind: int, berth: int, words: int
) -> float:
    blocks = 0
    for word in range(words // 2):
        blocks += count(chart.halos[unsigned(kind), unsigned(berth), word] & ~desk.blocked[word])
    on_rim = unsigned(holds(chart.rim[unsigned(kind)], berth))
    return float(prior.leanings[unsigned(row), unsigned(kind), on_rim, unsigned(blocks)])


@rule
def _weigh_berths(
    chart: Chart, prior: Prior, row: int, desk: Desk, kind: int, words: int
) -> tuple[float, int]:
    """The weight of all unblocked berths, and the number of free ones, which are listed."""
    taken, running, listed = 0.0, 0.0, 0
    for word in range(words):
        unblocked, free = (
            desk.sets[_UNBLOCKED, kind, word] & chart.berths[kind, word],
            desk.sets[_FREE, kind, word],
        )
        berths = unblocked & ~free
        while berths:
            taken += _leaning(chart, prior, row, desk, kind, 64 * word + lowest(berths), words)
            berths = without_lowest(berths)
        berths = unblocked & free
        while berths:
            berth = 64 * word + lowest(berths)
            running += _leaning(chart, prior, row, desk, kind, berth, words)
            desk.listed[unsigned(listed)], desk.running[unsigned(listed)] = berth, running
            listed, berths = listed + 1, without_lowest(berths)
    return taken + running, listed


@rule
def sample(chart: Chart, prior: Prior, row: int, desk: Desk, stream: Stream, words: int) -> float:
    """Draw a layout under a row of the prior into `berth_of`, and return its weight."""
    free, unblocked = desk.sets[_FREE], desk.sets[_UNBLOCKED]
    in_turn = prior.styles[row] != UNIFORM
    _copy(free, desk.sets[_POSSIBLE], words)
    for kind in range(len(free)):
        desk.afloat[1, kind] = desk.afloat[0, kind]
        for word in range(words if in_turn else 0):
            unblocked[kind, word], desk.blocked[word // 2] = ALL, ZERO
    for ship in range(len(desk.berth_of)):
        desk.berth_of[ship], desk.is_afloat[ship] = NO_BERTH, False
    for wreck in range(desk.tally[0]):
        _assign(chart, desk, desk.wrecks[wreck, 0], desk.wrecks[wreck, 1], stream, in_turn)
    weight, growth, choice = _explain_wounds(chart, desk, stream, in_turn, words), 0, 0
    for placed in range(len(desk.berth_of) if weight else 0):
        ship, kind = prior.order[row, placed, 0], prior.order[row, placed, 1]
        berth, allowed = desk.berth_of[ship], prior.allowed[row, placed, growth]
        choices, listed, leans = 1.0, 0, prior.leans[row, kind]
        if in_turn and berth != _LOST:
            choices = float(_common(allowed, unblocked[kind], words))
            while choices == 0 and growth + 1 < prior.allowed.shape[2]:
                growth += 1
                allowed = prior.allowed[row, placed, growth]
                choices = float(_common(allowed, unblocked[kind], words))
            if choices == 0 or (berth >= 0 and not holds(allowed, berth)):
                return 0.0
            if leans:
                choices, listed = _weigh_berths(chart, prior, row, desk, kind, words)
        mass = (
            _leaning(chart, prior, row, desk, kind, berth, words) if leans and berth >= 0 else 1.0
        )
        if berth == NO_BERTH:
            luck, choice = _spin(desk, choice), choice + 1
            listed = listed if leans else _common(allowed, free[kind], words)
            if listed == 0:
                return 0.0
            if leans:
                mass, index = desk.running[listed - 1], 0
                while index < listed - 1 and desk.running[index] <= luck * mass:
                    index += 1
                berth = desk.listed[index]
            else:
                mass, berth = (
                    float(listed),
                    _nth_common(allowed, free[kind], int(luck * listed), words),
                )
            desk.berth_of[ship], desk.is_afloat[ship] = berth, True
            _remove(free, chart.clashes[kind, berth], words)
        weight *= mass / choices
        if in_turn and berth >= 0:
            _remove(unblocked, chart.clashes[kind, berth], words)
            for word in range(words // 2):
                desk.blocked[word] |= chart.halos[kind, berth, word]
    return weight
