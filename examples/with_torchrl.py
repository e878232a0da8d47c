"""TorchRL: PPO with a masked policy. Needs `pip install torchrl`."""

import sys

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss

import plygym

GAME, ROLLOUT = "plygym/TicTacToe-v0", 500
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000

torch.manual_seed(0)
wrapped = plygym.MaskInObservation(gym.make(GAME), mask_dtype=bool, flat=True)
env = GymWrapper(wrapped, categorical_action_encoding=True)
env.set_seed(0)
logits, value = (MLP(27, outputs, num_cells=[64], activation_class=nn.ReLU) for outputs in (9, 1))
actor = ProbabilisticActor(
    TensorDictModule(logits, ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    default_interaction_type="random",
    return_log_prob=True,
)
objective = ClipPPOLoss(actor, ValueOperator(value, ["observation"]))
objective.make_value_estimator(gamma=0.99, lmbda=0.9)
optimizer = torch.optim.Adam(objective.parameters(), lr=5e-3)

for _ in range(steps // ROLLOUT):
    with torch.no_grad():
        batch = objective.value_estimator(env.rollout(ROLLOUT, actor, break_when_any_done=False))
    for _ in range(8):
        losses = objective(batch)
        optimizer.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimizer.step()


def trained(observations, masks):
    scores = logits(torch.tensor(observations, dtype=torch.float32).flatten(1))
    return scores.masked_fill(torch.tensor(masks) == 0, -torch.inf).argmax(1).numpy()


for name, agent in {"random": "random", "trained": trained}.items():
    print(name, plygym.evaluate(GAME, agent, episodes=1000).summary()["mean"])
