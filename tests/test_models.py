"""Other people's models get the scores that their own loops give them."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

import plygym
from plygym import InputError
from plygym.envs.core.seeds import Job, first_seed
from tests.support import make

GAME, POND, EPISODES = "battleship", {"rows": 4, "columns": 4, "fleet": [2]}, 30
WRAPPERS = {
    "none": lambda envs: envs,
    "normalised": VecNormalize,
    "rewards": lambda envs: VecNormalize(envs, norm_obs=False),
    "stacked": lambda envs: VecFrameStack(envs, 3),
    "both": lambda envs: VecNormalize(VecFrameStack(envs, 2, channels_order="first")),
    "both, turned": lambda envs: VecFrameStack(VecNormalize(envs), 2),
}


def trained(algorithm, wrap, inner=lambda env: env, policy="MlpPolicy"):
    envs = wrap(DummyVecEnv([lambda: inner(make(GAME, **POND))]))
    model = algorithm(policy, envs, n_steps=64, n_epochs=1, seed=0, device="cpu").learn(64)
    with torch.no_grad():  # Large weights make each action depend on all that the model is shown.
        for weights in model.policy.parameters():
            weights.normal_(0, 0.3)
    if normaliser := model.get_vec_normalize_env():
        normaliser.training = False
    return model


def own_scores(model, predict=None):
    """The evaluator's episodes, played as SB3's documentation says."""
    envs, scores = model.get_env(), []
    for episode in range(EPISODES):
        envs.seed(first_seed(Job.EVALUATION, 0) + episode)
        observations, state, over = envs.reset(), None, [False]
        while not over[0]:
            masks = {"action_masks": np.stack(envs.env_method("action_masks"))}
            if predict:
                actions, _ = predict(observations, **masks)
            else:
                masks = masks if isinstance(model, MaskablePPO) else {}
                actions, state = model.predict(observations, state, deterministic=True, **masks)
            observations, _, over, infos = envs.step(actions)
        scores.append(infos[0]["score"])
    assert len(set(scores)) > 1
    return scores


def scores(agent, **keywords):
    return plygym.evaluate(GAME, agent, EPISODES, 0, POND, **keywords).scores.tolist()


def readme_scores(agent):
    env, found = make(GAME, **POND), []
    predictor = plygym.make_agent(agent, env)
    for episode in range(EPISODES):
        observation, info = env.reset(seed=first_seed(Job.EVALUATION, 0) + episode)
        while "score" not in info:
            action, _ = predictor.predict(observation, action_masks=info["action_mask"])
            observation, *_, info = env.step(action)
        found.append(info["score"])
    return found


@pytest.mark.parametrize(
    ("algorithm", "wrappers"),
    [(RecurrentPPO, "none"), (RecurrentPPO, "both"), *((MaskablePPO, each) for each in WRAPPERS)],
)
def test_a_model_keeps_its_state_and_its_wrappers(algorithm, wrappers):
    policy = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    model = trained(algorithm, WRAPPERS[wrappers], policy=policy)
    expected = own_scores(model)
    assert scores(model, batch_size=7) == expected
    assert readme_scores(model) == expected
    assert own_scores(model, plygym.make_agent(model, model.get_env()).predict) == expected
    with ThreadPoolExecutor(2) as threads:
        assert scores(model, executor=threads) == expected
    sent = pickle.dumps(plygym.make_agent(model, make(GAME, **POND)))
    assert scores(pickle.loads(sent)) == expected


@pytest.mark.parametrize(
    ("inner", "policy"),
    [
        (wrappers.FlattenObservation, "MlpPolicy"),
        (lambda env: wrappers.DtypeObservation(env, np.float32), "MlpPolicy"),
        (lambda env: plygym.MaskInObservation(env, ("obs", "mask"), flat=True), "MultiInputPolicy"),
    ],
)
def test_a_model_may_see_the_same_numbers_in_another_form(inner, policy):
    model = trained(MaskablePPO, VecNormalize, inner, policy)
    assert scores(model) == own_scores(model)


def test_a_model_whose_wrappers_are_lost_is_refused(tmp_path):
    for name in ("normalised", "stacked"):
        model = trained(MaskablePPO, WRAPPERS[name])
        model.save(tmp_path / name)
        with pytest.raises(InputError, match="load it with the VecNormalize or VecFrameStack"):
            scores(MaskablePPO.load(tmp_path / name, device="cpu"))
        assert scores(MaskablePPO.load(tmp_path / name, model.get_env(), "cpu")) == scores(model)
    plain = DummyVecEnv([lambda: make(GAME, **POND)])
    with pytest.raises(InputError, match="a wrapper had rescaled"):
        scores(MaskablePPO.load(tmp_path / "normalised", plain, "cpu"))
    with pytest.raises(InputError, match="a wrapper had rescaled"):
        scores(trained(PPO, WRAPPERS["none"], wrappers.NormalizeObservation))


def test_a_model_that_hides_a_fleet_draws_it_from_the_seed():
    model = MaskablePPO("MlpPolicy", make("battleship-placement"), seed=0, device="cpu")
    env = make("battleship-placement")

    def fleets(seed):
        agent, found = plygym.make_agent(model, env, seed), []
        for _ in range(10):
            observation, info = env.reset(seed=0)
            while "score" not in info:
                action, _ = agent.predict(observation, action_masks=info["action_mask"])
                observation, *_, info = env.step(action)
            found.append(observation[-4].tobytes())
        return found

    assert len(set(fleets(0))) == 10
    assert fleets(0) == fleets(0) != fleets(1)


@pytest.mark.parametrize("name", ["lookahead", "pretrained"])
def test_an_agent_refuses_what_is_not_the_games_observation(name):
    for env in (
        wrappers.NormalizeObservation(make("minesweeper")),
        wrappers.TransformObservation(make("minesweeper"), lambda planes: 2 * planes - 1, None),
        wrappers.FrameStackObservation(make("minesweeper"), 2),
    ):
        observation, info = env.reset(seed=0)
        with pytest.raises(InputError, match="observations"):
            plygym.make_agent(name, env).predict(observation, action_masks=info["action_mask"])


@pytest.mark.parametrize("name", ["lookahead", "pretrained"])
def test_an_agent_takes_any_form_that_holds_the_observation(name):
    envs = gym.make_vec("plygym/Minesweeper-v0", 8)
    envs.reset(seed=0)
    boards, *_, info = envs.step(np.zeros(8, int))
    masks, frozen = info["action_mask"], boards.copy()
    frozen.flags.writeable = False

    def actions(observations, masks):
        return plygym.make_agent(name, envs).predict(observations, action_masks=masks)[0].tolist()

    expected = actions(boards, masks)
    forms = [
        *(boards.astype(kind) for kind in (bool, np.uint8, np.int64, np.float16, np.float64)),
        *(np.asfortranarray(boards), boards[..., ::-1].copy()[..., ::-1], frozen),
        *(boards.reshape(8, -1), boards.tolist(), torch.tensor(boards)),
    ]
    assert all(actions(form, np.asfortranarray(masks * 2.0)) == expected for form in forms)
    assert actions({"mask": masks, "obs": boards.reshape(8, -1) * 1.0}, None) == expected
    assert actions(boards[0].ravel(), masks[0]) == expected[0]
