"""Our network as a policy of Stable-Baselines3."""

from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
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


class NetworkPolicy(MaskableActorCriticPolicy):
    """For MaskablePPO, with `policy_kwargs={"network": build_network(...)}`."""

    def __init__(self, *arguments: Any, network: Network, **keywords: Any) -> None:
        self._heads = (_Heads(network),)  # In a tuple, as a module cannot be set before `__init__`.
        keywords["features_extractor_class"] = _Unchanged
        super().__init__(*arguments, **keywords)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        return obs  # SB3 would first turn all of it into floats, and the network may need little.

    def _build(self, lr_schedule: Schedule) -> None:
        self.mlp_extractor = self._heads[0]  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        keywords = {"lr": lr_schedule(1), "fused": True, **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **keywords)
