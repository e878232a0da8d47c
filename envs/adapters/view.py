"""What a caller may ask of one game in a batch."""

from typing import Any

import numpy as np

from plygym.envs.adapters.render import METADATA, render
from plygym.envs.compiled.bits import Array
from plygym.envs.core.engine import Batch
from plygym.envs.core.kernels import Outcome, as_outcome
from plygym.envs.core.state import NOBODY
from plygym.envs.core.states import States
from plygym.envs.errors import InputError


class GameView:
    metadata: dict[str, Any] = METADATA

    def __init__(self, batch: Batch, slot: int, render_mode: str | None) -> None:
        self._batch, self._slot = batch, slot
        self.game, self.render_mode = batch.game, render_mode

    def _states(self) -> Array:
        """An array of the one state."""
        return self._batch.states[self._slot :][:1]

    def position(self) -> str:
        """The position as text, secrets included. `reset(options={"position": text})` takes it."""
        return self.game.position(self._states()[0])

    def legal_moves(self) -> list[str]:
        """The whole moves open to the player to move, in the game's notation."""
        states = self._states()
        return self.game.legal_moves(states, self.action_masks()) if not states["end"][0] else []

    def parse_move(self, text: str) -> list[int]:
        """The actions that play a move."""
        states = self._states()
        if not isinstance(text, str):
            raise InputError(f"a move must be text, not {type(text).__name__}")
        if states["end"][0]:
            raise InputError(f"{text!r} cannot be played: the game is over")
        actions = self.game.parse_move(states, text.strip())
        if self._batch.opponent is not None:
            self.game.check_one_mover(states, actions, text)
        return actions

    def action_masks(self) -> Array:
        """The int8 mask of the caller's actions."""
        return self._show(NOBODY)[1]

    def states(self) -> States:
        """A copy of the game, to branch. It holds the secrets."""
        return States.copied(self._batch.config, self._states())

    def render(self) -> Any:
        return render(self.game, self._states()[0], self.render_mode, self.metadata["render_fps"])

    def _show(self, player: int) -> tuple[Array, Array, Outcome]:
        observation, mask = np.empty(self.game.shape, np.int8), np.empty(self.game.actions, np.int8)
        outcome = self._batch.kernels.show_one(self._states(), player, observation, mask)
        return observation, mask, as_outcome(outcome)
