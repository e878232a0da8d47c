import gymnasium as gym
import numpy as np
import pytest

import plygym
from plygym.envs.registry import GAMES
from plygym.envs.resolver import resolve
from tests.support import BASELINES, pick

pytestmark = pytest.mark.parametrize(("game", "name"), BASELINES)


def test_scores_depend_on_the_seed_and_the_episode_alone(game, name):
    """A small batch reuses its slots, so this also shows that an agent forgets its last game."""
    whole = plygym.evaluate(game, name, episodes=12, seed=3, workers=1)
    split = plygym.evaluate(game, name, episodes=8, seed=3, workers=2, batch_size=3)
    assert whole.illegal == 0
    assert np.array_equal(whole.scores[:8], split.scores)


def test_a_reused_agent_equals_a_new_one(game, name):
    env = gym.make(GAMES[game].id)

    def actions(agent, seed, slot):
        observation, info = env.reset(seed=seed)
        agent.start(np.array([slot]), np.array([seed], np.uint64))
        played, ends = [], ()
        while not any(ends):
            action = agent.act(observation[None], info["action_mask"][None], np.array([slot]))[0]
            assert info["action_mask"][action]
            played.append(action)
            observation, _, *ends, info = env.step(action)
        # A vector env that resets on the next step shows an agent the end of a game.
        last = agent.act(observation[None], info["action_mask"][None], np.array([slot]))[0]
        assert last in env.action_space
        return played

    used, new = (resolve(f"{name}:epsilon=0.1", env.game.briefing()) for _ in range(2))
    actions(used, 1, 0)
    assert actions(used, 2, 0) == actions(new, 2, 5)


def test_an_agent_keeps_to_a_mask_that_is_narrower_than_the_rules(game, name):
    env, generator = gym.make(GAMES[game].id), np.random.default_rng(0)
    agent = plygym.make_agent(name, env)
    for seed, share in enumerate((0, 0.1, 0.5)):
        observation, info = env.reset(seed=seed)
        for _ in range(40):
            mask = info["action_mask"] * (generator.random(env.action_space.n) < share)
            mask[pick(generator, info["action_mask"])] = 1
            action, _ = agent.predict(observation, action_masks=mask)
            assert mask[action]
            observation, *_, info = env.step(action)
            if "score" in info:
                break
