"""Our network as a policy of Stable-Baselines3, with `policy_kwargs={"network": network}`."""

import copy
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from plygym.agents.networks.built_in import logits_of


class _Unchanged(BaseFeaturesExtractor):
    def __init__(self, observation_space: Any) -> None:
        super().__init__(observation_space, features_dim=1)

    def forward(self, observations: Tensor) -> Tensor:
        return observations


class _Heads(nn.Module):
    """Stands where SB3 expects its two MLPs, and gives finished logits and values."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> Any:
        logits, values = self.network(observations)[:2]
        return logits, values.reshape(-1, 1)


class _WithNetwork:
    def __init__(self, *arguments: Any, network: nn.Module, **keywords: Any) -> None:
        self._networks = (network,)  # In a tuple, as a module cannot be set before `__init__`.
        keywords["features_extractor_class"] = _Unchanged
        super().__init__(*arguments, **keywords)


class _ActorCritic(_WithNetwork):
    @property
    def network(self: Any) -> Any:
        return self.mlp_extractor.network

    # In these three, SB3 would first turn the observations into floats. A network takes int8.
    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        return obs

    def predict_values(self: Any, obs: Any) -> Any:
        return self.mlp_extractor(obs)[1]

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        return self.distribution(logits_of(self.network, obs), action_masks)

    def distribution(self: Any, logits: Tensor, action_masks: Any) -> Any:
        distribution = self._get_action_dist_from_latent(logits)
        if action_masks is not None:
            distribution.apply_masking(action_masks)
        return distribution

    def _build(self: Any, lr_schedule: Schedule) -> None:
        self.mlp_extractor = _Heads(self._networks[0])
        self.action_net = self.value_net = nn.Identity()
        keywords = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        if self.optimizer_class is torch.optim.Adam and self.device.type in ("cpu", "cuda"):
            keywords["fused"] = True
        self.optimizer = self.optimizer_class(self.parameters(), **keywords)


class MaskedPolicy(_ActorCritic, MaskableActorCriticPolicy):  # type: ignore[misc]
    """For MaskablePPO."""


class UnmaskedPolicy(_ActorCritic, ActorCriticPolicy):  # type: ignore[misc]
    """For PPO and A2C."""


class _Values(QNetwork):
    def forward(self, obs: Any) -> Any:
        return logits_of(self.q_net, obs)


class ValuePolicy(_WithNetwork, DQNPolicy):
    """For DQN, which takes the logits for the actions' values."""

    def make_q_net(self) -> QNetwork:
        values = _Values(**self._update_features_extractor(self.net_args, features_extractor=None))
        is_target = hasattr(self, "q_net")
        values.q_net = copy.deepcopy(self._networks[0]) if is_target else self._networks[0]  # type: ignore[assignment]
        return values
