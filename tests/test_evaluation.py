import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from scipy import stats
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

import plygym
from plygym import InputError
from plygym.agents.vec_env import GameVecEnv
from plygym.envs.core.seeds import Job, first_seed
from tests.support import make


def first_legal(observations, masks):
    return masks.argmax(axis=1)


def test_the_summary_holds_the_papers_statistics():
    result = plygym.evaluate("plygym/Battleship-v0", "hunt-random", episodes=200, seed=1)
    scores, ranked = result.scores, np.sort(result.scores)
    low, high = stats.ttest_1samp(scores, 0).confidence_interval()
    deviation = np.std(scores, ddof=1)
    assert result.summary() == pytest.approx(
        {
            **{"mean": np.mean(scores), "ci_low": low, "ci_high": high, "std": deviation},
            "within_std": sum(abs(score - scores.mean()) <= deviation for score in scores) / 2,
            **{"p95": ranked[189], "p85": ranked[169], "p15": ranked[29], "p5": ranked[9]},
            **{"episodes": 200, "illegal": 0, "truncated": 0},
        }
    )


def test_an_episode_is_the_envs_own_game_for_a_seed():
    env, scores = make("battleship"), []
    for episode in range(5):
        _, info = env.reset(seed=first_seed(Job.EVALUATION, 9) + episode)
        while "score" not in info:
            info = env.step(info["action_mask"].argmax())[4]
        scores.append(info["score"])
    assert plygym.evaluate("battleship", first_legal, 5, seed=9).scores.tolist() == scores


def test_neighbouring_seeds_and_training_share_no_games():
    firsts = sorted(first_seed(job, seed) for job in Job for seed in range(100))
    assert np.diff(firsts).min() > 10**9


def test_differences_are_paired():
    one, other = (plygym.evaluate("battleship", name, 300) for name in ("density", "random"))
    expected = stats.ttest_rel(one.scores, other.scores).confidence_interval()
    assert one.minus(other)[1:] == pytest.approx(expected)
    with pytest.raises(InputError, match="same game, options, seed"):
        one.minus(plygym.evaluate("battleship", "random", 300, seed=1))


def test_an_agent_that_never_finishes_scores_worst():
    result = plygym.evaluate("battleship", lambda boards, masks: np.zeros(len(masks), int), 20)
    assert result.truncated == 20
    assert result.scores.min() > 200


@pytest.mark.parametrize(("algorithm", "cut_off"), [(MaskablePPO, 0), (PPO, 6)])
def test_sb3_models_are_agents_and_keep_their_masks(algorithm, cut_off):
    model = algorithm("MlpPolicy", GameVecEnv("battleship", 2), seed=0, device="cpu")
    assert plygym.evaluate("battleship", model, 6).truncated == cut_off
    with pytest.raises(InputError, match=r"\(9, 10, 10\), but this battleship has \(9, 20, 5\)"):
        plygym.evaluate("battleship", model, 6, env_kwargs={"rows": 20, "columns": 5})
    with pytest.raises(InputError, match=r"\(100\), but this battleship has Discrete\(120\)"):
        plygym.evaluate("battleship", model, 6, env_kwargs={"rows": 12})


def test_a_registered_agent_takes_options_and_sees_no_secret():
    briefings = []

    def factory(briefing, backwards=False):
        briefings.append(briefing)
        if backwards:
            return lambda boards, masks: 99 - masks[:, ::-1].argmax(axis=1)
        return first_legal

    plygym.register_agent("sweep", factory, games="plygym/Battleship-v0")
    forwards, backwards = (
        plygym.evaluate("battleship", spec, 9).scores for spec in ("sweep", "sweep:backwards=true")
    )
    assert np.array_equal(forwards, plygym.evaluate("battleship", first_legal, 9).scores)
    assert not np.array_equal(forwards, backwards)
    assert set(briefings[0].options) == {"rows", "columns", "fleet", "touching"}
    with pytest.raises(InputError, match="sideways"):
        plygym.evaluate("battleship", "sweep:sideways=1", 1)
    with pytest.raises(InputError, match="unknown battleship-hasbro agent 'sweep'"):
        plygym.evaluate("battleship-hasbro", "sweep", 1)
    with pytest.raises(InputError, match="built-in"):
        plygym.register_agent("density", factory)


def test_a_variant_registered_elsewhere_is_measured_with_its_options(monkeypatch):
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))
    monkeypatch.setattr(gym, "registry", gym.envs.registration.registry)
    plygym.register_variant("mine/Pond-v0", "battleship", rows=1, columns=1, fleet=[1])
    assert gym.make_vec("mine/Pond-v0", 2).single_action_space.n == 1
    assert plygym.evaluate("mine/Pond-v0", "density", 3).scores.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "build",
    [
        lambda: gym.wrappers.RecordEpisodeStatistics(make("battleship")),
        lambda: gym.make_vec("plygym/Battleship-v0", 2),
        lambda: gym.make_vec("plygym/Battleship-v0", 2, "sync"),
        lambda: VecMonitor(DummyVecEnv([lambda: make("battleship")])),
        lambda: GameVecEnv("battleship", 2),
    ],
)
def test_make_agent_takes_every_kind_of_env(build):
    board, info = make("battleship").reset(seed=0)
    action, state = plygym.make_agent("density", build()).predict(
        board, action_masks=info["action_mask"]
    )
    assert (action.shape, state) == ((), None)
    assert 33 <= action <= 66


@pytest.mark.parametrize("tell", [True, False])
def test_predict_plays_a_batch_as_well_as_evaluate_with_or_without_episode_starts(tell):
    envs = gym.make_vec("plygym/Battleship-v0", 200, autoreset_mode="SameStep")
    agent = plygym.make_agent("hunt-diagonal:variant=figure", envs)
    (boards, info), starts, scores = envs.reset(seed=0), None, []
    while len(scores) < 4000:
        actions, _ = agent.predict(
            boards, None, starts if tell else None, action_masks=info["action_mask"]
        )
        boards, _, starts, _, info = envs.step(actions)
        scores += list(info["final_info"]["score"][starts]) if starts.any() else []
    assert np.mean(scores) == pytest.approx(55.7, abs=0.5)


def test_predict_refuses_what_it_cannot_use():
    env = make("battleship")
    board, info = env.reset(seed=0)
    agent = plygym.make_agent("density", env)
    with pytest.raises(InputError, match="needs action_masks"):
        agent.predict(board)
    with pytest.raises(InputError, match="shape"):
        agent.predict(board[:, :5], action_masks=info["action_mask"])
    with pytest.raises(InputError, match="call start"):
        agent.act(board[None], info["action_mask"][None], [4])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("CartPole-v1", "random"), "unknown game 'CartPole-v1'; choose from: battleship"),
        (("battleship", "dense"), "unknown battleship agent 'dense'; choose from: random"),
        (("battleship", "no/such/run"), "not a run's folder"),
        (("battleship", 3), "not an agent"),
        (("battleship", "random", 0), "episodes must be"),
        (("battleship", "random", 10**12), "episodes must be"),
        (("battleship", "random", 5, -1), "seed must be"),
        (("battleship", lambda boards, masks: np.full(len(masks), 100), 5), "action 100"),
        (("battleship", lambda boards, masks: 0, 5), r"shape \(5,\)"),
    ],
)
def test_bad_arguments_name_their_fault(arguments, cause):
    with pytest.raises(InputError, match=cause):
        plygym.evaluate(*arguments)
