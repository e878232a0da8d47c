"""A function from a prompt to a move, such as a language model, as an agent."""

import inspect
import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from plygym.envs.compiled.stopping import check_stop
from plygym.envs.core.agent import Array, Briefing
from plygym.envs.core.game import Game
from plygym.envs.errors import InputError

_LONGEST_ANSWER = 20_000  # Of a longer one, only the end is read.
_LABEL = re.compile(r"\b(?:move|answer)\W{0,4}[:=]|\\boxed|<(?:move|answer)>", re.IGNORECASE)


def takes_a_prompt(function: Callable[..., Any]) -> bool:
    """Whether a function cannot take observations and masks, or calls its argument a prompt."""
    try:
        signature = inspect.signature(function)
        signature.bind("a prompt")
    except (ValueError, TypeError):
        return False
    try:
        signature.bind("observations", "masks")
    except TypeError:
        return True
    return next(iter(signature.parameters)) == "prompt"


def read_answer(answer: str, moves: Collection[str]) -> str | None:
    """The one legal move that an answer names: after its last `Move:`, or else on its last line."""
    text = _LABEL.split(answer[-_LONGEST_ANSWER:].lower())
    lines = [line for line in text[-1].splitlines() if re.search(r"\w", line)] or [""]
    line = lines[0] if len(text) > 1 else lines[-1]
    plain = {re.sub("[-:x]", "-", move.lower()): move for move in moves}
    words = re.findall(r"\w+(?:[-:]\w+)*", line)
    named = {plain.get(re.sub("[-:x]", "-", word)) for word in words} - {None}
    return named.pop() if len(named) == 1 else None


class TextAgent:
    """Asks once for each whole move. A prompt is made from an observation, so it has no secret."""

    def __init__(self, function: Callable[[str], Any], game: Game, briefing: Briefing) -> None:
        self.function, self.game = function, game
        words = game.rules_in_words.format_map(briefing.options)
        self.rules = words or f"The game is {game.spec.name}. {game.spec.about}".strip()
        self.unreadable = 0
        """The answers that named no legal move. A random one was played for each."""
        self.generators: dict[int, np.random.Generator] = {}
        self.hops: dict[int, list[int]] = {}
        """By slot: the rest of a move of several actions."""

    def start(self, slots: Array, seeds: Array) -> None:
        for slot, seed in zip(map(int, slots), map(int, seeds), strict=True):
            self.generators[slot], self.hops[slot] = np.random.default_rng(seed), []

    def _ask(self, observation: Array, mask: Array, slot: int) -> list[int]:
        moves = self.game.moves_in_view(observation, mask)
        if len(moves) < 2:
            return next(iter(moves.values()), [0])
        check_stop()
        answer = self.function(
            f"{self.rules}\n\n{self.game.view(observation)}\n\n"
            f"Legal moves: {', '.join(moves)}\n"
            'End your answer with a line "Move: " and one of these.'
        )
        if not isinstance(answer, str | None):
            raise InputError(
                "a function of one argument gets a prompt and must return text, not "
                f"{type(answer).__name__}; a function of observations and masks returns actions"
            )
        move = read_answer(answer or "", moves)
        self.unreadable += move is None
        return moves[move or list(moves)[self.generators[slot].integers(len(moves))]]

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        actions = np.empty(len(slots), np.int64)
        for row, slot in enumerate(map(int, slots)):
            hops = self.hops[slot]
            if not hops or not masks[row, hops[0]]:
                hops = self._ask(observations[row], masks[row], slot)
            actions[row], *self.hops[slot] = hops
        return actions
