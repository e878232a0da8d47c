"""One game in progress, as the Gymnasium and PettingZoo envs both show it."""

import operator
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from plygym.envs.adapters.render import checked_mode, close_window, render
from plygym.envs.compiled.bits import Array
from plygym.envs.core.engine import Batch, EnvConfig, Turns, reset_options
from plygym.envs.core.errors import InputError
from plygym.envs.core.kernels import MOVER, Outcome
from plygym.envs.core.seeds import checked_seed, fold
from plygym.envs.core.state import NOBODY


class SingleEnvBase:
    """The part of a lone env that does not depend on the library it serves."""

    metadata: dict[str, Any]

    def __init__(self, config: EnvConfig, render_mode: str | None) -> None:
        self.game = config.game
        self.render_mode = checked_mode(render_mode)
        self._batch = Batch(config, 1)
        self._watched = self.render_mode == "human"
        self._started = self._playing = False

    def position(self) -> str:
        """The position as text, secrets included. `reset(options={"position": text})` takes it."""
        return self.game.position(self._states()[0])

    def legal_moves(self) -> list[str]:
        """The whole moves open to the player to move, in the game's notation."""
        states = self._states()
        return self.game.legal_moves(states, self.action_masks()) if self._playing else []

    def parse_move(self, text: str) -> list[int]:
        """The actions that play a move."""
        states = self._states()
        if not isinstance(text, str):
            raise InputError(f"a move must be text, not {type(text).__name__}")
        if not self._playing:
            raise InputError(f"{text!r} cannot be played: the game is over")
        return self.game.parse_move(states, text.strip())

    def action_masks(self) -> Array:
        """The int8 mask of the caller's actions."""
        return self._show(NOBODY)[1]

    def render(self) -> Any:
        return render(self.game, self._states()[0], self.render_mode, self.metadata["render_fps"])

    def close(self) -> None:
        close_window(self.render_mode)

    # `make_agent` reads these two through `get_attr`, in a vector env of lone envs.
    @property
    def _turns(self) -> Turns:
        return self._batch.turns()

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
        position = None if text is None else batch.read_position(text)
        if seed is not None or not self._started:
            batch.seed(batch.slots, fold(self._unseeded() if seed is None else checked_seed(seed)))
        self._playing = False
        batch.begin(batch.slots, position)
        self._started = self._playing = True
        self._seat = int(batch.states["seat"][0]) if batch.opponent is not None else NOBODY
        if self._watched:
            self.render()

    def _show(self, player: int) -> tuple[Array, Array, Outcome]:
        observation, mask = np.empty(self.game.shape, np.int8), np.empty(self.game.actions, np.int8)
        outcome = self._batch.kernels.show_one(self._states(), player, observation, mask)
        return observation, mask, outcome

    def _checked(self, action: Any) -> int:
        try:
            number = operator.index(action)
        except TypeError:
            raise InputError(f"an action must be a whole number, not {action!r}") from None
        if not 0 <= number < self.game.actions:
            raise InputError(f"action {number} is outside 0 to {self.game.actions - 1}")
        return number

    def _play(self, action: Any) -> tuple[Array, Array, Outcome]:
        """Play the caller's action and the opponent's replies, and show what follows."""
        if not self._playing:
            raise ResetNeeded("no game is in progress: call reset()")
        game, batch = self.game, self._batch
        if type(action) is not int or not 0 <= action < game.actions:
            action = self._checked(action)
        if batch.strict:
            batch.play(batch.slots, [action])
            observation, mask, outcome = self._show(MOVER)
        else:
            observation, mask = np.empty(game.shape, np.int8), np.empty(game.actions, np.int8)
            outcome = batch.kernels.step_one(batch.states, action, observation, mask)
        if batch.opponent is not None and (outcome[3] or outcome[2] != self._seat):
            self._playing = False  # If the opponent raises, the caller must not move for it.
            while not outcome[3] and outcome[2] != self._seat:
                # The views are the opponent's, and nobody else will see them.
                actions = batch.opponent.act(observation[None], mask[None], batch.slots.copy())
                batch.play(batch.slots, actions, by_caller=False)
                observation, mask, outcome = self._show(MOVER)
            if outcome[2] != self._seat:
                observation, mask, outcome = self._show(NOBODY)
        if self._watched:
            self.render()
        self._playing = not outcome[3]
        return observation, mask, outcome
