"""The classic strategies. Each needs only the last round in an observation, and its own memory."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from plygym.baselines.base import Baseline, BaselineOptions, memory_dtype
from plygym.envs.compiled.bits import Array, i64
from plygym.envs.compiled.jit import kernel, rule
from plygym.envs.compiled.rng import uniform
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import check_float, option
from plygym.envs.errors import InputError
from plygym.envs.games.dilemma.rules import (
    COOPERATE,
    DEFECT,
    OTHER_DEFECTED,
    OWN_DEFECTED,
    UNPLAYED,
)

Prisoner = Any  # One record of a strategy's memory.
Reply = Callable[[Prisoner, Array], int]

PAST = (("own", "u8"), ("other", "u8"), ("rounds", "i8"), ("has_begun", "?"))
"""Both players' choices as bits, the latest lowest, and how many rounds the agent has seen."""


@rule
def chose(past: Any, ago: int) -> int:
    return i64(past) >> ago & 1


@rule
def _remember(prisoner: Prisoner, shown: Array, ago: int) -> None:
    prisoner.own = prisoner.own << 1 | np.uint64(shown[OWN_DEFECTED, 0, ago] & 1)
    prisoner.other = prisoner.other << 1 | np.uint64(shown[OTHER_DEFECTED, 0, ago] & 1)
    prisoner.rounds += 1


@cache
def _kernel(reply: Reply) -> Callable[..., None]:
    def choose(memory: Array, slots: Array, rounds: Array, numbers: Array, choices: Array) -> None:
        for row in range(len(slots)):
            prisoner, shown = memory[np.uint64(slots[row])], rounds[row]
            if shown[UNPLAYED, 0, 0] or not prisoner.has_begun:  # Even if nobody called `start`.
                prisoner.own = prisoner.other = prisoner.rounds = 0
                prisoner.has_begun = True
                # After an opening, it first goes through the rounds that it was not asked about.
                for ago in range(shown.shape[2] - 1, -1, -1):
                    if not shown[UNPLAYED, 0, ago]:
                        reply(prisoner, numbers)
                        _remember(prisoner, shown, ago)
            else:
                _remember(prisoner, shown, 0)
            choices[row] = reply(prisoner, numbers)

    return kernel(choose)


class Strategy(Baseline):
    """A subclass gives `reply(prisoner, numbers)` as a rule, and sets `numbers` in `prepare`."""

    memory_type = memory_dtype(*PAST, ("provoked", "?"))
    reply: ClassVar[Any]
    numbers = np.zeros(0)

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        _kernel(self.reply)(self.memory, slots, observations, self.numbers, actions)


@rule
def _by_the_last_round(prisoner: Prisoner, chances: Array) -> int:
    last = 2 * chose(prisoner.own, 0) + chose(prisoner.other, 0) if prisoner.rounds else 4
    return i64(uniform(prisoner) >= chances[last])


class _ByTheLastRound(Strategy):
    """`numbers` are the chances to cooperate after CC, CD, DC and DD, and in the first round."""

    reply = staticmethod(_by_the_last_round)


class Cooperator(_ByTheLastRound):
    """Always keeps silent."""

    numbers = np.ones(5)


class Defector(_ByTheLastRound):
    """Always informs."""

    numbers = np.zeros(5)


class TitForTat(_ByTheLastRound):
    """Cooperates, and then repeats the other's last choice (Rapoport)."""

    numbers = np.array([1.0, 0, 1, 0, 1])


class WinStayLoseShift(_ByTheLastRound):
    """Cooperates after both chose alike (Nowak and Sigmund, 1993)."""

    numbers = np.array([1.0, 0, 0, 1, 1])


class GenerousTitForTat(_ByTheLastRound):
    """Tit for tat that forgives as often as the payoffs allow (Nowak and Sigmund, 1993)."""

    def prepare(self, briefing: Briefing) -> None:
        reward, sucker, temptation, punishment = briefing.options["payoffs"]
        if not temptation > reward > punishment > sucker:
            raise InputError("generous-tit-for-tat needs the payoffs of a dilemma: T > R > P > S")
        forgiveness = min(
            1 - (temptation - reward) / (reward - sucker),
            (reward - punishment) / (temptation - punishment),
        )
        self.numbers = np.array([1, forgiveness, 1, forgiveness, 1])


class Extort2(_ByTheLastRound):
    """Takes twice the other's surplus over P at the usual payoffs (Stewart and Plotkin, 2012)."""

    numbers = np.array([8 / 9, 1 / 2, 1 / 3, 0, 1])


@dataclass(frozen=True)
class MemoryOneOptions(BaselineOptions):
    probabilities: Any = option(
        (0.9, 0.1, 0.9, 0.1),
        "the chances to cooperate after CC, CD, DC and DD, its own choice first",
    )
    first: float = option(1.0, "the chance to cooperate in the first round", low=0, high=1)


class MemoryOne(_ByTheLastRound):
    """Any strategy that looks at the last round alone."""

    options_type = MemoryOneOptions

    def prepare(self, briefing: Briefing) -> None:
        given = self.options.probabilities
        if not isinstance(given, list | tuple) or len(given) != 4:
            raise InputError(f"probabilities must be four numbers, not {given!r}")
        chances = [check_float("a probability", chance, 0, 1) for chance in given]
        self.numbers = np.array([*chances, self.options.first])


@rule
def _with_a_grudge(prisoner: Prisoner, numbers: Array) -> int:
    prisoner.provoked = (prisoner.provoked or chose(prisoner.other, 0)) and prisoner.rounds > 0
    return DEFECT if prisoner.provoked else COOPERATE


class Grudger(Strategy):
    """Cooperates until the other defects, and then never again (Friedman, 1971)."""

    reply = staticmethod(_with_a_grudge)


@rule
def _after_two_defections(prisoner: Prisoner, numbers: Array) -> int:
    return chose(prisoner.other, 0) & chose(prisoner.other, 1)


class TitForTwoTats(Strategy):
    """Defects only after two defections in a row (Axelrod, 1984)."""

    reply = staticmethod(_after_two_defections)


@dataclass(frozen=True)
class PeriodicOptions(BaselineOptions):
    pattern: Any = option("CD", "the choices that it repeats")


@rule
def _in_turn(prisoner: Prisoner, pattern: Array) -> int:
    return int(pattern[prisoner.rounds % len(pattern)])


class Periodic(Strategy):
    """Repeats a pattern, whatever the other does."""

    options_type = PeriodicOptions
    reply = staticmethod(_in_turn)

    def prepare(self, briefing: Briefing) -> None:
        pattern = str(self.options.pattern).upper()
        if not re.fullmatch("[CD]+", pattern):
            raise InputError(f"a pattern holds C and D only, not {self.options.pattern!r}")
        self.numbers = np.array([float(choice == "D") for choice in pattern])
