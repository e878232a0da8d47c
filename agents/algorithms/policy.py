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

from plygym.agents.network import Network


class _Unchanged(BaseFeaturesExtractor):
    def __init__(self, observation_space: Any) -> None:
        super().__init__(observation_space, features_dim=1)

    def forward(self, observations: Tensor) -> Tensor:
        return observations


class _Heads(nn.Module):
    """Stands where SB3 expects its two MLPs, and gives finished logits and values."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> Any:
        return self.network(observations)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self.network.logits(observations)

    def forward_critic(self, observations: Tensor) -> Any:
        return self.network(observations)[1]


class _WithNetwork:
    def __init__(self, *arguments: Any, network: Network, **keywords: Any) -> None:
        self._networks = (network,)  # In a tuple, as a module cannot be set before `__init__`.
        keywords["features_extractor_class"] = _Unchanged
        super().__init__(*arguments, **keywords)


class _ActorCritic(_WithNetwork):
    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        return obs  # SB3 would first turn all of it into floats, and the network may need little.

    def _build(self: Any, lr_schedule: Schedule) -> None:
        self.mlp_extractor = _Heads(self._networks[0])
        self.action_net = self.value_net = nn.Identity()
        keywords = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        if self.optimizer_class is torch.optim.Adam:
            keywords["fused"] = True
        self.optimizer = self.optimizer_class(self.parameters(), **keywords)


class MaskedPolicy(_ActorCritic, MaskableActorCriticPolicy):  # type: ignore[misc]
    """For MaskablePPO."""


class UnmaskedPolicy(_ActorCritic, ActorCriticPolicy):  # type: ignore[misc]
    """For PPO and A2C."""


class _Values(QNetwork):
    def forward(self, obs: Any) -> Any:
        return self.q_net.logits(obs)  # type: ignore[operator]


class ValuePolicy(_WithNetwork, DQNPolicy):
    """For DQN, which takes the logits for the actions' values."""

    def make_q_net(self) -> QNetwork:
        values = _Values(**self._update_features_extractor(self.net_args, features_extractor=None))
        is_target = hasattr(self, "q_net")
        values.q_net = copy.deepcopy(self._networks[0]) if is_target else self._networks[0]  # type: ignore[assignment]
        return values
