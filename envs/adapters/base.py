"""One game in progress, as the Gymnasium and PettingZoo envs both show it."""

import operator
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from plygym.envs.adapters.render import checked_mode, close_window
from plygym.envs.adapters.view import GameView
from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import end_program
from plygym.envs.core.config import EnvConfig, read_position, reset_options
from plygym.envs.core.engine import Turn, Whereabouts
from plygym.envs.core.kernels import MOVER
from plygym.envs.core.seeds import checked_seed, fold
from plygym.envs.core.state import NOBODY
from plygym.envs.errors import InputError
from plygym.envs.factory import make_batch


class SingleEnvBase(GameView):
    """The part of a lone env that does not depend on the library it serves."""

    def __init__(self, config: EnvConfig, render_mode: str | None) -> None:
        super().__init__(make_batch(config, 1), 0, checked_mode(render_mode))
        self._strict = config.strict
        self._watched = self.render_mode == "human"
        self._started = self._playing = False

    def close(self) -> None:
        close_window(self.render_mode)
        end_program(self._batch.opponent)

    # `make_agent` reads these two through `get_attr`, in a vector env of lone envs.
    @property
    def _whereabouts(self) -> Whereabouts:
        return self._batch.whereabouts()

    @property
    def _first_views(self) -> Array:
        return self._batch.first_views()

    def _states(self) -> Array:
        if not self._started:
            raise ResetNeeded("call reset() first")
        return self._batch.states

    def _unseeded(self) -> int:
        """The seed for a first reset that brings none."""
        return int(np.random.default_rng().integers(2**63))

    def _start(self, seed: int | None, options: dict[str, Any] | None) -> None:
        batch = self._batch
        text = None if options is None else reset_options(options, ["position"]).get("position")
        position = None if text is None else read_position(self.game, text)
        if seed is not None or not self._started:
            batch.seed(batch.slots, fold(self._unseeded() if seed is None else checked_seed(seed)))
        self._playing = False
        batch.begin(batch.slots, position)
        self._started = self._playing = True
        self._seat = int(batch.states["seat"][0]) if batch.opponent is not None else NOBODY
        if self._watched:
            self.render()

    def _checked(self, action: Any) -> int:
        try:
            number = operator.index(action)
        except TypeError:
            raise InputError(f"an action must be a whole number, not {action!r}") from None
        if not 0 <= number < self.game.actions:
            raise InputError(f"action {number} is outside 0 to {self.game.actions - 1}")
        return number

    def _play(self, action: Any) -> tuple[Array, Array, Any]:
        """Play the caller's action and the opponent's replies, and show what follows.

        The last is an `Outcome`'s fields. Naming them would take a tenth of the step.
        """
        if not self._playing:
            raise ResetNeeded("no game is in progress: call reset()")
        game, batch = self.game, self._batch
        if type(action) is not int or not 0 <= action < game.actions:
            action = self._checked(action)
        if self._strict:
            batch.play(batch.slots, [action])
            observation, mask, outcome = self._show(MOVER)
        else:
            observation, mask = np.empty(game.shape, np.int8), np.empty(game.actions, np.int8)
            outcome = batch.kernels.step_one(batch.states, action, observation, mask)
        _, _, player, end, _, _ = outcome
        if batch.opponent is not None and player != self._seat:
            self._playing = False  # If the opponent raises, the caller must not move for it.
            if not end:  # The views are the opponent's, and nobody else will see them.
                batch.reply(Turn(batch.slots, observation[None], mask[None]))
            observation, mask, outcome = self._show(NOBODY)
            end = outcome.end
        if self._watched:
            self.render()
        self._playing = not end
        return observation, mask, outcome
