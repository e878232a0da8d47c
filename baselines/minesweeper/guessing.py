"""Which cell to risk, after the ideas of D. N. Hill's solver."""

import math

import numpy as np

from plygym.baselines.minesweeper.counter import Counter, Outcome, risk_of
from plygym.baselines.minesweeper.counting import count_layouts
from plygym.baselines.minesweeper.frontier import NO_GROUP
from plygym.baselines.minesweeper.notes import (
    MINE,
    SAFE,
    UNKNOWN,
    WALL,
    around,
    count_around,
    missing,
)
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.rng import uniform
from plygym.envs.games.minesweeper.rules import NO_CELL

LONGEST_CHAIN = 16

_PROGRESS = 0.052  # What a click that frees another cell is worth, beyond its safety.
_SECOND_CHOICE = 0.2  # The safest next click may tell little, so the second safest counts too.
_RELIEF = 0.9
_MOST_LACKING = 2  # A pair that needs more mines round it seldom becomes a 50/50.


@kernel
def rank_cells(counter: Counter, notes: Array, streams: Array, slot: int, ranks: Array) -> int:
    """Rank the unknown cells by risk, and return the first. The others' ranks are infinite.

    Of equally safe cells, one with fewer unknown neighbours is likelier to show a zero.
    """
    width, best = counter.surveys[0].width, 0
    ranks[:] = np.inf
    for cell in range(width, len(notes) - width):
        if notes[cell] == UNKNOWN:
            ties = count_around(notes, cell, width, UNKNOWN) + uniform(streams[slot])
            ranks[cell] = risk_of(counter, cell) + 1e-10 * ties
            best = cell if ranks[cell] < ranks[best] else best
    return best


@rule
def _is_blind(notes: Array, width: int, chain: Array, length: int) -> bool:
    """Whether no cell can ever tell mines on a chain's even cells from mines on its odd ones."""
    for link in chain[:length]:
        for on_result in around(link, width):
            balance, is_link = 0, False
            for index in range(length):
                apart = abs(chain[index] - on_result)
                is_link |= apart == 0
                balance += (apart == 1 or abs(apart - width) <= 1) * (1 - 2 * (index & 1))
            if balance and not is_link and notes[on_result] != MINE and notes[on_result] != WALL:
                return False
    return True


@rule
def _rival(notes: Array, width: int, cell: int, chain: Array, length: int) -> int:
    """A cell outside the chain that shares a clue's one mine with `cell` alone."""
    for clue in around(cell, width):
        if notes[clue] < UNKNOWN and count_around(notes, clue, width, UNKNOWN) == 2:
            for near in around(clue, width):
                is_new = notes[near] == UNKNOWN and missing(notes, clue, width) == 1
                for link in chain[:length]:
                    is_new &= link != near
                if is_new:
                    return int(near)
    return NO_CELL


@rule
def _follow(notes: Array, width: int, chain: Array) -> int:
    """Lengthen a chain of two rivals at its end; return its length, or 0 if that is odd."""
    length = 2
    while length < len(chain):
        chain[length] = _rival(notes, width, chain[length - 1], chain, length)
        if chain[length] == NO_CELL:
            break
        length += 1
    return 0 if length & 1 else length


@kernel
def unavoidable_guess(counter: Counter, notes: Array, chain: Array) -> int:
    """A cell of a 50/50 that nothing can ever resolve. Guessed at once, it tells the most."""
    survey = counter.surveys[0]
    width = survey.width
    for clue in counter.clue_cells[: survey.clues]:
        if missing(notes, clue, width) != 1:
            continue
        # Two cells that hold one mine at most, and that no other cell tells apart.
        for cell in around(clue, width):
            for partner in around(clue, width):
                if cell != partner and notes[cell] == UNKNOWN and notes[partner] == UNKNOWN:
                    chain[0], chain[1] = cell, partner
                    if _is_blind(notes, width, chain, 2):
                        return int(cell)
                    if count_around(notes, clue, width, UNKNOWN) == 2:
                        length = _follow(notes, width, chain)
                        if length > 2 and _is_blind(notes, width, chain, length):
                            return int(cell)
    return NO_CELL


@rule
def _is_dead(counter: Counter, notes: Array, cell: int) -> bool:
    """Whether a cell's number is known beforehand, as far as a quick look shows."""
    width, mates, group = counter.surveys[0].width, 1, counter.group_of[cell]
    for near in around(cell, width):
        if notes[near] == UNKNOWN and 0 < risk_of(counter, near) < 1:
            if group == NO_GROUP or counter.group_of[near] != group:
                return False
            mates += 1
    mines = risk_of(counter, cell) * mates
    return bool(mates == 1 or abs(mines - round(mines)) < 1e-9)


@rule
def _next_safety(counter: Counter, notes: Array) -> tuple[float, int]:
    """How safe the next useful click is by the last count, and how many cells are free."""
    result, survey = counter.results[0], counter.surveys[0]
    best = second = 1 - result.risk_elsewhere if result.elsewhere else 0.0
    free = result.elsewhere if best == 1 else 0
    for clue in range(survey.clues):
        for cell in around(counter.clue_cells[clue], survey.width):
            group = counter.groups[counter.group_of[cell]]
            if notes[cell] == UNKNOWN and group.clues[0] == clue and 1 - group.risk >= second:
                safety = 1 - group.risk
                if not _is_dead(counter, notes, cell):
                    free += safety == 1
                    best, second = max(best, safety), min(best, safety)
    if best == 0:  # Only dead cells are left: the game is won in one of the layouts.
        best = second = math.exp(-result.log_layouts)
    second = second if second > 0 else best
    return best + (second - best) * _SECOND_CHOICE, free


@rule
def _worth(
    counter: Counter,
    notes: Array,
    cell: int,
    safety: float,
    log_layouts: float,
    bar: float,
) -> float:
    """The chance to survive this click and the next, raised a little by the chance of progress."""
    survey = counter.surveys[0]
    counter.clue_cells[survey.clues] = cell
    survey.clues, survey.unknown = survey.clues + 1, survey.unknown - 1
    known = count_around(notes, cell, survey.width, MINE)
    unseen, survival, progress, numbers = safety, 0.0, 0.0, 0
    for number in range(known, known + count_around(notes, cell, survey.width, UNKNOWN) + 1):
        if unseen < 1e-7 or (survival + unseen) * (1 + _PROGRESS * (progress + unseen)) <= bar:
            break
        notes[cell] = number
        if count_layouts(counter, notes) == Outcome.COUNTED:
            chance = math.exp(counter.results[0].log_layouts - log_layouts)
            next_safety, free = _next_safety(counter, notes)
            unseen, survival = unseen - chance, survival + chance * next_safety
            progress += chance * (free > 0)
            numbers += 1
    notes[cell] = UNKNOWN
    survey.clues, survey.unknown = survey.clues - 1, survey.unknown + 1
    # A cell that can show only one number risks the game and tells nothing.
    return survival * (1 + _PROGRESS * progress) if numbers > 1 else 0.0


@rule
def _weigh_50_50s(counter: Counter, notes: Array, relief: Array, log_layouts: float) -> None:
    """Add to each cell the chance of losing to a future 50/50 that opening it would rule out.

    Two cells side by side become one if all the cells that touch just one of them are mined.
    """
    survey = counter.surveys[0]
    width = survey.width
    for cell in range(width, len(notes) - width):
        for along, across in ((1, width), (width, 1)):
            if notes[cell] != UNKNOWN or notes[cell + along] != UNKNOWN:
                continue
            before, after = cell - along, cell + 2 * along
            flanks = before - across, before, before + across, after - across, after, after + across
            lacking = 0
            for flank in flanks:
                lacking += 9 if notes[flank] < UNKNOWN else notes[flank] == UNKNOWN
            if lacking > _MOST_LACKING:
                continue
            mined = 0
            for index, flank in enumerate(flanks):
                if notes[flank] == UNKNOWN:
                    notes[flank], mined = MINE, mined | 1 << index
            notes[cell], notes[cell + along] = MINE, SAFE
            survey.unknown, survey.mines = survey.unknown - lacking - 2, survey.mines - lacking - 1
            lost = 0.0
            if count_layouts(counter, notes) == Outcome.COUNTED:
                lost = math.exp(counter.results[0].log_layouts - log_layouts)
            survey.unknown, survey.mines = survey.unknown + lacking + 2, survey.mines + lacking + 1
            for index, flank in enumerate(flanks):
                if mined >> index & 1:
                    notes[flank] = UNKNOWN
                    relief[flank] += lost * _RELIEF
            for member in (cell, cell + along):
                notes[member] = UNKNOWN
                relief[member] += lost * _RELIEF


@kernel
def best_guess(counter: Counter, notes: Array, ranks: Array, relief: Array, most: int) -> int:
    """The best of up to `most` cells, safest first. It spoils `ranks` and the last count."""
    width, log_layouts = counter.surveys[0].width, counter.results[0].log_layouts
    # Cells far from all that is known are alike, so one of each kind is enough.
    kinds = 0
    for cell in range(width, len(notes) - width):
        if notes[cell] == UNKNOWN and counter.group_of[cell] == NO_GROUP:
            is_far = True
            for near in around(cell, width):
                is_far &= counter.group_of[near] == NO_GROUP
            kind = 1 << count_around(notes, cell, width, UNKNOWN)
            if is_far and kinds & kind:
                ranks[cell] = np.inf
            kinds |= kind * is_far
    relief[:] = 1.0
    _weigh_50_50s(counter, notes, relief, log_layouts)
    for cell in range(len(ranks)):
        ranks[cell] = (1 - ranks[cell]) * relief[cell]
    choice, best = NO_CELL, 0.0
    for _ in range(most):
        cell = int(ranks.argmax())
        safety, ranks[cell] = ranks[cell] / relief[cell], -np.inf
        if safety <= 0 or relief[cell] * safety * (1 + _PROGRESS) <= best:
            break
        worth = relief[cell] * _worth(
            counter, notes, cell, safety, log_layouts, best / relief[cell]
        )
        if worth > best:
            choice, best = cell, worth
    return choice
