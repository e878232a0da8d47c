"""A finite-state machine that was evolved against the strategies of the Axelrod library."""

import json
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from plygym.baselines.base import BaselineOptions, memory_dtype
from plygym.baselines.dilemma.strategies import PAST, Prisoner, Strategy, chose
from plygym.envs.compiled.bits import Array, i64
from plygym.envs.compiled.jit import rule
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import option
from plygym.envs.games.dilemma.rules import COOPERATE, DEFECT

LAST_DEFECTIONS = 3

Machine = list[list[int]]
"""At 2 * a state + the other's last choice: its own next choice, and its next state."""


@dataclass(frozen=True)
class EvolvedOptions(BaselineOptions):
    last_defections: int = option(
        LAST_DEFECTIONS, "the rounds at a known end in which it defects", low=0, high=10_000_000
    )


@rule
def _reply(prisoner: Prisoner, numbers: Array) -> int:
    """`numbers` are the machine, flat, and then the round from which it defects."""
    if prisoner.rounds >= numbers[-1]:
        return DEFECT
    if prisoner.rounds == 0:
        prisoner.state = 0
        return COOPERATE
    entry = 2 * (2 * prisoner.state + chose(prisoner.other, 0))
    prisoner.state = numbers[entry + 1]
    return i64(numbers[entry])


class Evolved(Strategy):
    """Never defects first before the end, and finds out what it can take from one who does."""

    options_type = EvolvedOptions
    memory_type = memory_dtype(*PAST, ("state", "i8"))
    reply = staticmethod(_reply)

    def prepare(self, briefing: Briefing) -> None:
        stored = json.loads((files("plygym.baselines") / "weights/evolved.json").read_bytes())
        end = briefing.options["rounds"] - self.options.last_defections
        self.numbers = np.append(stored["machine"], end)
