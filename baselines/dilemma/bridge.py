"""Any strategy of the Axelrod library, where that is installed."""

import difflib
import math
import re
from dataclasses import dataclass
from typing import Any

from plygym.baselines.base import Baseline, BaselineOptions
from plygym.envs.agent import Briefing
from plygym.envs.bits import Array
from plygym.envs.dilemma.rules import OTHER_DEFECTED, OWN_DEFECTED, UNPLAYED
from plygym.envs.errors import InputError, import_extra
from plygym.envs.options import option


@dataclass(frozen=True)
class AxelrodOptions(BaselineOptions):
    name: Any = option("Tit For Tat", "a strategy's name in the Axelrod library, or its class's")


def _plain(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name)).lower()


class Axelrod(Baseline):
    """A strategy of the Axelrod library. It runs in Python, one game at a time."""

    options_type = AxelrodOptions
    parallel = False

    def prepare(self, briefing: Briefing) -> None:
        axelrod = import_extra("axelrod", "axelrod", "the agent axelrod")
        kinds = {_plain(kind.name): kind for kind in axelrod.all_strategies}
        kinds |= {_plain(kind.__name__): kind for kind in axelrod.all_strategies}
        wanted = _plain(self.options.name)
        if wanted not in kinds:
            near = [
                kinds[name].name for name in difflib.get_close_matches(wanted, kinds, cutoff=0.4)
            ]
            raise InputError(
                f"Axelrod has no strategy {self.options.name!r}; "
                f"the nearest: {', '.join(near) or 'none'}"
            )
        options = briefing.options
        self.kind, self.blank_player = kinds[wanted], axelrod.Player
        self.choices = axelrod.Action.C, axelrod.Action.D
        self.match = {
            "length": math.inf if options["end_probability"] else options["rounds"],
            "game": axelrod.Game(*options["payoffs"]),
            "noise": options["noise"],
        }
        self.players: dict[int, tuple[Any, Any]] = {}

    def start(self, slots: Array, seeds: Array) -> None:
        super().start(slots, seeds)
        for slot in slots:
            self.players.pop(int(slot), None)

    def _new_match(self, slot: int) -> tuple[Any, Any]:
        """The strategy, and a stand-in for its opponent that holds the history and nothing else."""
        player, seed = self.kind(), int(self.memory["rng"][slot])
        self.memory["rng"][slot] = (seed + 1) % 2**64
        player.set_match_attributes(**self.match)
        player.set_seed(seed % 2**32)
        return player, self.blank_player()

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        for row, (slot, last) in enumerate(
            zip(slots.tolist(), observations[:, :, 0, 0].tolist(), strict=True)
        ):
            if last[UNPLAYED] or slot not in self.players:
                self.players[slot] = self._new_match(slot)
            player, opponent = self.players[slot]
            if not last[UNPLAYED]:
                own, other = self.choices[last[OWN_DEFECTED]], self.choices[last[OTHER_DEFECTED]]
                player.update_history(own, other)
                opponent.update_history(other, own)
            actions[row] = self.choices.index(player.strategy(opponent))
