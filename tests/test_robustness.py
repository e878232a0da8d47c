"""Mangled input gets a right result or a clear error. CI also runs this with bounds checks on."""

import shutil
from contextlib import suppress

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import plygym
from plygym import InputError
from plygym.baselines.search import alphabeta
from plygym.envs.registry import GAMES
from plygym.envs.resolver import pretrained
from tests.support import BASELINES, ROOT, every_game, play_out

EDITS = st.lists(
    st.tuples(
        st.floats(0, 1), st.integers(0, 2), st.text("XO.-#*@$:,/ \nKWBacd0129x²", max_size=2)
    ),
    min_size=1,
    max_size=3,
)
VALUES = st.sampled_from(
    [None, True, -1, 0, 1, 2, 3, 7, 0.5, 1e99, 10**30, "", "x", [], [1, 2], {}]
)


def mangled(text, edits):
    for place, cut, insertion in edits:
        index = int(place * len(text))
        text = text[:index] + insertion + text[index + cut :]
    return text


def works_or_is_refused(check, clean, odd):
    """The clean input must work, or refusing everything would pass."""
    check(clean)
    with suppress(InputError):
        check(odd)


@every_game
@settings(max_examples=60)
@given(st.integers(0, 99), EDITS)
def test_mangled_positions_and_moves(game_spec, seed, edits):
    env = gym.make(game_spec.id, **({"opponent": None} if game_spec.players == 2 else {}))
    env.reset(seed=seed)
    play_out(env, seed, seed % 3)
    assume(env.legal_moves())

    def check_move(move):
        assert all(action in env.action_space for action in env.parse_move(move))

    def check_position(position):
        observation, info = env.reset(options={"position": position})
        assert observation in env.observation_space
        assert info["action_mask"].any()
        assert not any(step[4]["illegal"] for step in play_out(env, seed, 30))

    for move in env.legal_moves()[:3]:
        works_or_is_refused(check_move, move, mangled(move, edits))
    works_or_is_refused(check_position, env.position(), mangled(env.position(), edits))


@every_game
@settings(max_examples=40)
@given(st.data())
def test_odd_options(game_spec, data):
    defaults = {**vars(game_spec.build({}).options), "illegal": "raise"}
    defaults |= {"seat": 0, "opening": 1} if game_spec.players == 2 else {}
    odd = data.draw(st.dictionaries(st.sampled_from(list(defaults)), VALUES, max_size=2))

    def check(options):
        env = gym.make(game_spec.id, **options)
        env.reset(seed=0)
        assert all(step[0] in env.observation_space for step in play_out(env, 0, 20))

    works_or_is_refused(check, {name: defaults[name] for name in odd}, odd)


@pytest.mark.parametrize(("game", "name"), [each for each in BASELINES if "axelrod" not in each])
def test_a_baseline_survives_an_observation_that_no_game_gives(game, name, monkeypatch):
    monkeypatch.setattr(alphabeta, "MOST_NODES", 20_000)  # A board full of kings has no end.
    env, generator = gym.make(GAMES[game].id), np.random.default_rng(0)
    agent, highs, answers = plygym.make_agent(name, env), env.observation_space.high, 0
    for share in (0, 0.02, 0.1, 0.5, 1) * 3:
        noise = (generator.random(highs.shape) < share) * generator.integers(1, 1 + highs)
        mask = generator.random(env.action_space.n) < 0.5
        try:
            assert agent.predict(noise, action_masks=mask)[0] in env.action_space
            answers += 1
        except InputError as error:
            assert "positions for one move" in str(error)  # noqa: PT017
    assert answers >= 6
    for value in (-7, 127):
        with pytest.raises(InputError, match="not the game's own observations"):
            agent.predict(np.full_like(noise, value), action_masks=mask)


@every_game
@settings(max_examples=40)
@given(st.data(), EDITS)
def test_mangled_agent_names(game_spec, data, edits):
    name = data.draw(st.sampled_from([each for each in game_spec.ladder if "nodes" not in each]))
    env, clean = gym.make(game_spec.id), f"{name}{':,'[':' in name]}epsilon=0.5"
    observation, info = env.reset(seed=0)

    def check(spec):
        agent, mask = plygym.make_agent(spec, env), info["action_mask"]
        if "depth" not in name:  # One more digit would be a long search, and rightly so.
            assert mask[agent.predict(observation, action_masks=mask)[0]]

    works_or_is_refused(check, clean, mangled(clean, edits))


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(1, 9), EDITS)
def test_mangled_level_files(tmp_path, level, edits):
    def check(text):
        (tmp_path / "mine.clv").write_text(text, encoding="utf-8")
        env = gym.make("plygym/Colobok-v1", level=tmp_path / "mine.clv")
        env.reset(seed=0)
        assert all(step[0] in env.observation_space for step in play_out(env, 0, 20))

    text = next((ROOT / "envs/games/colobok/levels").glob(f"{level}-*")).read_text()
    works_or_is_refused(check, text, mangled(text[:300] if level > 5 else text, edits))


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["pretrained", "pretrained-ppo"]),
    st.sampled_from(["run.json", "weights.safetensors"]),
    EDITS,
)
def test_mangled_run_folders(tmp_path, agent, name, edits):
    folder = shutil.copytree(pretrained("nim")[agent], tmp_path / "run", dirs_exist_ok=True)
    content = (folder / name).read_bytes()
    head = mangled(content[:900].decode("latin-1"), edits).encode("latin-1")

    def check(written):
        (folder / name).write_bytes(written)
        assert plygym.evaluate("nim", folder, 4).illegal == 0

    works_or_is_refused(check, content, head + content[900:])
