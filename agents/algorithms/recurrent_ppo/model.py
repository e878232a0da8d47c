"""MaskablePPO with a state for each game. A minibatch is some games' whole rollouts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from plygym.agents.algorithms.maskable_ppo.model import TensorMaskablePPO
from plygym.agents.algorithms.maskable_ppo.rollouts import Samples
from plygym.agents.algorithms.policy import MaskedPolicy


class RecurrentPolicy(MaskedPolicy):
    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """As RecurrentPPO's, with masks. The state is one (1, games, units) array in a tuple."""
        self.set_training_mode(False)
        shown, is_batch = self.obs_to_tensor(observation)
        if state is not None:
            goes_on = ~np.asarray(False if episode_start is None else episode_start, np.bool_)
            state = torch.as_tensor(state[0][0] * goes_on.reshape(-1, 1), device=self.device)
        with torch.no_grad():
            logits, _, state = self.network(shown, state)
            drawn = self.distribution(logits, action_masks).get_actions(deterministic)
        actions = drawn.cpu().numpy()
        return actions if is_batch else actions.squeeze(0), (state.cpu().numpy()[None],)


class RecurrentMaskablePPO(TensorMaskablePPO):
    batch_size: int

    def _setup_model(self) -> None:
        super()._setup_model()
        self._state = torch.zeros(self.n_envs, self.policy.network.units, device=self.device)
        self._first_state = self._state

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_state", "_first_state"]

    def _outputs(self, observations: Tensor, starts: Tensor, step: int) -> tuple[Tensor, Tensor]:
        if step == 0:
            self._first_state = self._state
        state = self._state * ~starts[:, None]
        logits, values, self._state = self.policy.network(observations, state)
        return logits, values

    def _values_after(self, observations: Tensor, games: Any) -> Tensor:
        # For a game that has just begun the state is stale, but its value is not used.
        values: Tensor = self.policy.network(observations, self._state[games])[1]
        return values

    def _minibatches(self) -> Iterator[tuple[Samples, Tensor, Tensor]]:
        order = torch.randperm(self.n_envs, device=self.device)
        for games in torch.split(order, max(1, self.batch_size // self.n_steps)):
            samples = self.rollout_buffer.of_games(games)
            starts = self.rollout_buffer.tensors["episode_starts"][:, games]
            unroll = self.policy.network.unroll
            yield samples, *unroll(samples.observations, self._first_state[games], starts)
