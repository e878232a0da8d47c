"""RLlib: PPO with its own action-masking module. Needs `pip install "ray[rllib]"`."""

import sys

import gymnasium as gym
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune import register_env

import plygym

GAME, BATCH = "plygym/TicTacToe-v0", 1000
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000


def make_env(_config):
    env = gym.make(f"plygym:{GAME}")  # The prefix imports plygym in a worker too.
    return plygym.MaskInObservation(env, keys=("observations", "action_mask"), flat=True)


ray.init(num_cpus=1, include_dashboard=False)
register_env("masked", make_env)
algorithm = (
    PPOConfig()
    .environment("masked", disable_env_checking=True)  # Its check plays unmasked actions.
    .env_runners(num_env_runners=0)
    .training(train_batch_size_per_learner=BATCH, minibatch_size=250, num_epochs=4, lr=2e-3)
    .rl_module(rl_module_spec=RLModuleSpec(module_class=ActionMaskingTorchRLModule))
    .debugging(seed=0)
    .build_algo()
)
for _ in range(steps // BATCH):
    algorithm.train()


def trained(observations, masks):
    planes = torch.tensor(observations, dtype=torch.float32).flatten(1)
    seen = {"observations": planes, "action_mask": torch.tensor(masks, dtype=torch.float32)}
    return (
        algorithm.get_module()
        .forward_inference({"obs": seen})["action_dist_inputs"]
        .argmax(1)
        .numpy()
    )


for name, agent in {"random": "random", "trained": trained}.items():
    print(name, plygym.evaluate(GAME, agent, episodes=1000).summary()["mean"])
