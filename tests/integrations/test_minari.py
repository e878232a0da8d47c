"""Minari's own collector, which needs JAX."""

import gymnasium as gym
import minari
import pytest

from plygym.envs.registry import GAMES


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::ResourceWarning")
@pytest.mark.parametrize("game", ["battleship", "reversi", "minesweeper", "prisoners-dilemma"])
def test_the_collector_records_infos(game, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env, scores = minari.DataCollector(gym.make(GAMES[game].id), record_infos=True), []
    for seed in range(3):
        _, info = env.reset(seed=seed)
        is_over = False
        while not is_over:
            _, _, terminated, truncated, info = env.step(
                env.action_space.sample(info["action_mask"])
            )
            is_over = terminated or truncated
        scores.append(info["score"])
    env.create_dataset("mine/games-v0")
    env.close()
    episodes = list(minari.load_dataset("mine/games-v0"))
    assert [each.infos["score"][-1] for each in episodes] == scores
    assert all(len(each.infos["action_mask"]) == len(each.observations) for each in episodes)
