"""The analysing strategy of the 2006 school project led by I. S. Neretin, as we read it."""

from dataclasses import dataclass

import numpy as np

from plygym.baselines.base import BaselineOptions, memory_dtype
from plygym.baselines.dilemma.strategies import PAST, Prisoner, Strategy, chose
from plygym.envs.compiled.bits import Array, i64
from plygym.envs.compiled.jit import rule
from plygym.envs.compiled.rng import uniform
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import option
from plygym.envs.games.dilemma.rules import COOPERATE, DEFECT

LONGEST_PERIOD = 6

_SURE_RUN = 2 * LONGEST_PERIOD  # Rounds that a period must hold for,
_SURE_TESTS = 2  # and changes in the analyser's own play that it must ignore.
_EARLY_PROBES = 2
_EARLY_CHANCE = 0.1
_KEPT = 0.95  # Old answers fade, so that a change of heart is noticed.


@dataclass(frozen=True)
class AnalyserOptions(BaselineOptions):
    chance: float = option(
        0.01, "how often it departs from its best reply, so as not to be read", low=0, high=1
    )


@rule
def _take_note(prisoner: Prisoner) -> None:
    own, other = prisoner.own, prisoner.other
    if prisoner.rounds == 0:
        prisoner.runs[:] = prisoner.tests[:] = prisoner.probes = 0
        # It expects at first to be answered in kind.
        prisoner.asked[COOPERATE] = prisoner.kindness[COOPERATE] = 2.0
        prisoner.asked[DEFECT], prisoner.kindness[DEFECT] = 0.5, 0.0
        prisoner.is_wronged = prisoner.is_at_fault = False
    # That the other takes a punishment quietly does not show that it can be exploited.
    asked = chose(own, 1)
    if prisoner.rounds > 1 and (asked == COOPERATE or prisoner.is_at_fault):
        prisoner.asked[asked] = _KEPT * prisoner.asked[asked] + 1
        prisoner.kindness[asked] = _KEPT * prisoner.kindness[asked] + 1 - chose(other, 0)
        prisoner.probes += asked
    prisoner.is_wronged, prisoner.is_at_fault = (
        chose(other, 0) & (prisoner.is_wronged | (not prisoner.is_at_fault)),
        chose(own, 0) & (prisoner.is_at_fault | (not prisoner.is_wronged)),
    )
    for index in range(LONGEST_PERIOD):
        period = index + 1
        holds = (prisoner.rounds > period + 1) & (chose(other, 0) == chose(other, period))
        is_test = chose(own, 1) != chose(own, 1 + period)
        prisoner.runs[index] = (prisoner.runs[index] + 1) * holds
        prisoner.tests[index] = (prisoner.tests[index] + is_test) * holds


@rule
def _period(prisoner: Prisoner) -> int:
    """The shortest period that the other keeps to whatever is played against it, or 0."""
    period = 0
    for index in range(LONGEST_PERIOD - 1, -1, -1):
        is_sure = (prisoner.runs[index] >= _SURE_RUN) & (prisoner.tests[index] >= _SURE_TESTS)
        period = index + 1 if is_sure else period
    return period


@rule
def _worth(prisoner: Prisoner, payoffs: Array, choice: int) -> float:
    """The payoff a round of keeping to one choice, by the other's answers to it so far."""
    kind = prisoner.kindness[choice] / prisoner.asked[choice]
    return float(kind * payoffs[2 * choice + COOPERATE] + (1 - kind) * payoffs[2 * choice + DEFECT])


@rule
def _analyse(prisoner: Prisoner, numbers: Array) -> int:
    """`numbers` are the payoffs R, S, T and P, and the chance of a departure."""
    _take_note(prisoner)
    period = _period(prisoner)
    if period:
        expected = chose(prisoner.other, period - 1)
        choice = i64(numbers[2 * DEFECT + expected] > numbers[2 * COOPERATE + expected])
    elif _worth(prisoner, numbers, DEFECT) > _worth(prisoner, numbers, COOPERATE):
        choice = DEFECT
    else:
        # It answers an unprovoked defection, so that none pays, and takes the answer to its own.
        choice = i64(prisoner.is_wronged and not prisoner.is_at_fault)
    is_curious = prisoner.probes < _EARLY_PROBES and not (
        prisoner.is_at_fault or prisoner.is_wronged or choice
    )
    # A period with defections in it is worth a test, as the other may be deaf or only answering.
    if not period and i64(prisoner.other) & (1 << LONGEST_PERIOD) - 1:
        for index in range(LONGEST_PERIOD):
            is_curious |= prisoner.runs[index] >= _SURE_RUN
    return choice ^ i64(uniform(prisoner) < (_EARLY_CHANCE if is_curious else numbers[4]))


class Analyser(Strategy):
    """Looks for a period in the other's choices and for how they answer its own; replies best."""

    options_type = AnalyserOptions
    memory_type = memory_dtype(
        *PAST,
        ("asked", "f8", (2,)),  # by its own choice, how often the other has answered it,
        ("kindness", "f8", (2,)),  # and how often by cooperating
        ("runs", "i4", (LONGEST_PERIOD,)),
        ("tests", "i4", (LONGEST_PERIOD,)),
        ("probes", "i4"),
        ("is_wronged", "?"),
        ("is_at_fault", "?"),
    )
    reply = staticmethod(_analyse)

    def prepare(self, briefing: Briefing) -> None:
        self.numbers = np.array([*briefing.options["payoffs"], self.options.chance], float)
