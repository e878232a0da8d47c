"""Any strategy of the Axelrod library, where that is installed."""

import difflib
import inspect
import math
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, fields
from types import ModuleType
from typing import Any

from plygym.baselines.base import Baseline, BaselineOptions
from plygym.envs.compiled.bits import Array
from plygym.envs.compiled.stopping import check_stop
from plygym.envs.core.agent import Briefing
from plygym.envs.core.options import option
from plygym.envs.errors import InputError, import_extra, unknown
from plygym.envs.games.dilemma.rules import OTHER_DEFECTED, OWN_DEFECTED, UNPLAYED

_genome_lock = threading.Lock()


@dataclass(frozen=True)
class AxelrodOptions(BaselineOptions):
    name: Any = option("Tit For Tat", "a strategy's name in the Axelrod library, or its class's")
    parameters: Any = option(None, "the strategy's own, as a mapping; or give each as an option")


def _axelrod() -> ModuleType:
    return import_extra("axelrod", "axelrod", "the agent axelrod")


def _plain(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name)).lower()


def _find(name: object) -> Any:
    axelrod = _axelrod()
    classes = [each for each in vars(axelrod).values() if inspect.isclass(each)]
    # Those that need parameters, such as Cycler, are not among `all_strategies`.
    kinds: dict[str, Any] = {
        _plain(kind.__name__): kind for kind in classes if issubclass(kind, axelrod.Player)
    }
    kinds |= {_plain(kind.name): kind for kind in axelrod.all_strategies}
    kinds |= {_plain(kind.__name__): kind for kind in axelrod.all_strategies}
    if _plain(name) not in kinds:
        near = difflib.get_close_matches(_plain(name), kinds, cutoff=0.4)
        names = ", ".join(kinds[each].name for each in near) or "none"
        raise InputError(f"Axelrod has no strategy {name!r}; the nearest: {names}")
    return kinds[_plain(name)]


def _arguments(kind: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """A strategy's parameters, with C and D as Axelrod's actions where it wants those."""
    wanted, action = inspect.signature(kind.__init__).parameters, _axelrod().Action
    arguments = dict(given)
    for name, value in given.items():
        if name not in list(wanted)[1:]:
            raise unknown(f"{kind.name} parameter", name, list(wanted)[1:])
        if "Action" in str(wanted[name].annotation) and re.fullmatch("[CD]+", str(value)):
            is_one = wanted[name].annotation is action
            arguments[name] = action[value] if is_one else [action[each] for each in value]
    return arguments


class AxelrodMatch:
    """A strategy, and a stand-in for its opponent that holds the history and nothing else."""

    def __init__(self, player: Any, seed: int, attributes: Mapping[str, Any]) -> None:
        axelrod = _axelrod()
        self.choices = axelrod.Action.C, axelrod.Action.D
        self.player, self.opponent = player, axelrod.Player()
        player.set_match_attributes(**attributes)
        player.set_seed(seed % 2**32)
        # Darwin learns in an attribute of its class, which would carry one match into another.
        self.genome = [axelrod.Action.C] if isinstance(player, axelrod.Darwin) else None

    def choose(self) -> int:
        if self.genome is None:
            return self.choices.index(self.player.strategy(self.opponent))
        darwin = type(self.player)
        with _genome_lock:
            shared, darwin.genome = darwin.genome, self.genome
            try:
                return self.choices.index(self.player.strategy(self.opponent))
            finally:
                darwin.genome = shared

    def remember(self, played: list[int]) -> None:
        own, other = self.choices[played[OWN_DEFECTED]], self.choices[played[OTHER_DEFECTED]]
        self.player.update_history(own, other)
        self.opponent.update_history(other, own)


class Axelrod(Baseline):
    """A strategy of the Axelrod library. It runs in Python, one game at a time."""

    options_type = AxelrodOptions
    parallel = False

    def __init__(self, briefing: Briefing, /, **options: Any) -> None:
        own = {each.name for each in fields(self.options_type)}
        self.extra = {name: value for name, value in options.items() if name not in own}
        super().__init__(briefing, **{name: options[name] for name in options.keys() & own})

    def prepare(self, briefing: Briefing) -> None:
        axelrod, options = _axelrod(), briefing.options
        if not isinstance(self.options.parameters, Mapping | None):
            raise InputError(f"parameters must be a mapping, not {self.options.parameters!r}")
        self.kind = _find(self.options.name)
        self.arguments = _arguments(self.kind, {**(self.options.parameters or {}), **self.extra})
        self.attributes = {
            "length": math.inf if options["end_probability"] else options["rounds"],
            "game": axelrod.Game(*options["payoffs"]),
            "noise": options["noise"],
        }
        self.matches: dict[int, AxelrodMatch] = {}
        try:
            trial = AxelrodMatch(self.kind(**self.arguments), 0, self.attributes)
            for _ in range(3):
                trial.remember([trial.choose()] * UNPLAYED)
        except Exception as error:  # The library checks few of its parameters.
            raise InputError(
                f"{self.kind.name} cannot play with the parameters {self.arguments}: {error!r}"
            ) from None

    def start(self, slots: Array, seeds: Array) -> None:
        super().start(slots, seeds)
        for slot in slots:
            self.matches.pop(int(slot), None)

    def _new_match(self, slot: int, rounds: list[list[int]]) -> AxelrodMatch:
        """A match brought up to date with the `rounds` of an opening, as if noise had made them."""
        seed = int(self.memory["rng"][slot])
        self.memory["rng"][slot] = (seed + 1) % 2**64
        match = AxelrodMatch(self.kind(**self.arguments), seed, self.attributes)
        if not rounds[-1][UNPLAYED]:
            classifiers = _axelrod().Classifiers
            counts_rounds = "length" in (classifiers["makes_use_of"](match.player) or ())
            if counts_rounds or classifiers["memory_depth"](match.player) > len(rounds):
                raise InputError(
                    f"{self.kind.name} needs the whole match, but memory={len(rounds)} may hide "
                    "the rounds before its first turn: set memory above their number"
                )
        for played in reversed(rounds):
            if not played[UNPLAYED]:
                match.choose()
                match.remember(played)
        return match

    def choose(self, observations: Array, masks: Array, slots: Array, actions: Array) -> None:
        lasts = observations[:, :, 0, 0].tolist()
        for row, (slot, last) in enumerate(zip(slots.tolist(), lasts, strict=True)):
            check_stop()
            if last[UNPLAYED] or slot not in self.matches:
                self.matches[slot] = self._new_match(slot, observations[row, :, 0].T.tolist())
            else:
                self.matches[slot].remember(last)
            actions[row] = self.matches[slot].choose()
