"""`plygym.train` as a library: callbacks, settings, warm starts, seeds and loading."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common import callbacks
from stable_baselines3.common.base_class import BaseAlgorithm

import plygym
from plygym import InputError
from plygym.agents import runs
from plygym.agents.settings import ALGORITHMS
from plygym.agents.training import UnusedSettingWarning
from tests.support import ROOT, make, python

GAME = "tic-tac-toe"
SMALL = {"envs": 8, "rollout": 4, "channels": 8}
NETWORK_ALGORITHMS = [algo for algo in ALGORITHMS if algo not in ("td", "alphazero")]

pytestmark = pytest.mark.usefixtures("cli")  # For its working folder.


def small(algo="maskable-ppo", **more):
    return {"algo": algo, "steps": 64, **({} if algo == "td" else SMALL), **more}


def scores(agent, game=GAME, **options):
    return plygym.evaluate(game, agent, 40, 0, options).scores.tolist()


def same_weights(one, other):
    ours, theirs = (runs.read_checkpoint(each).network for each in (one, other))
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[k], theirs[k]) for k in ours)


class Diary(callbacks.BaseCallback):
    def __init__(self, last_step):
        super().__init__()
        self.last_step, self.events = last_step, []

    def _on_training_start(self):
        self.events.append("start")

    def _on_rollout_end(self):
        self.events.append("rollout")

    def _on_step(self):
        self.logger.record("mine/steps", self.num_timesteps)
        return self.num_timesteps < self.last_step

    def _on_training_end(self):
        self.events.append("end")
        self.scores = scores(self.model)


def test_it_is_silent_and_gives_the_run_of_the_command(cli, capsys):
    run = plygym.train(GAME, seed=3, env_kwargs={"opponent": "random"}, **small())
    assert capsys.readouterr() == ("", "")
    assert os.fspath(run) == os.path.join("runs", "tic-tac-toe-1")
    flags = "--steps 64 --envs 8 --rollout 4 --channels 8 --seed 3 --opponent random --episodes 2"
    cli.text("train", GAME, *flags.split(), "--out", "typed")
    assert same_weights(run, run.parent.parent / "typed")


def test_it_reports_when_asked(capsys):
    heard = []
    run = plygym.train(GAME, seeds=2, progress=heard.append, verbose=True, **small())
    assert (heard[0][:3], heard[-1][:3]) == ((run, 0, 128), (run, 128, 128))
    assert capsys.readouterr().out.splitlines()[-1].startswith(f"{run}: step 128 of 128, score 0.")


@pytest.mark.parametrize(
    "settings",
    [*map(small, ALGORITHMS), small(imitate="random", imitation=1, minibatch=32)],
    ids=[*ALGORITHMS, "imitation"],
)
def test_a_callback_stops_a_run_that_can_then_go_on(settings):
    diary = Diary(200)
    run = plygym.train(GAME, callback=[diary, lambda *_: True], **settings | {"steps": 1000})
    assert 150 < runs.read_checkpoint(run).steps < 300
    assert (diary.events[0], set(diary.events[1:-1]), diary.events[-1]) == (
        "start",
        {"rollout"},
        "end",
    )
    if settings["algo"] not in ("ppo", "a2c", "dqn"):  # Those models get no mask.
        assert diary.scores == scores(run)
    assert runs.read_checkpoint(plygym.train(GAME, out=run, resume=True)).steps >= 1000


def test_a_callback_that_raises_leaves_the_run_saved():
    def fail(known, _):
        if known["self"].num_timesteps > 100:
            raise LookupError
        return True

    with pytest.raises(LookupError):
        plygym.train(GAME, out="run", callback=fail, **small(steps=1000))
    assert plygym.load_model("run").num_timesteps == 96


@pytest.mark.parametrize("more", [{}, {"imitate": "random", "minibatch": 8}])
def test_a_callback_reads_what_it_would_in_sb3(tmp_path, more):
    ended = []

    def watch(known, _):
        for done, info, reward in zip(
            known["dones"], known["infos"], known["rewards"], strict=True
        ):
            assert done == ("episode" in info)
            ended.extend([(reward + 1) / 2 == info["episode"]["score"]] if done else [])
        return True

    saving = callbacks.CheckpointCallback(40, "saved")
    enough = callbacks.StopTrainingOnMaxEpisodes(15)  # For each of the 8 games.
    plygym.train(GAME, callback=[watch, saving, enough], **small(steps=700, **more))
    assert all(ended)
    assert 15 * 8 <= len(ended) < 16 * 8
    (saved,) = (tmp_path / "saved").iterdir()
    assert MaskablePPO.load(saved).num_timesteps == 320


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"gama": 0.5}, "option 'gama'"),
        ({"network": "resnet"}, "unknown network 'resnet'; choose from: board"),
        ({"network": "dense:width=3"}, "takes no options"),
        ({"env_kwargs": {"opponent": lambda *_: 0}}, "register_agent"),
        ({"callback": Diary}, "callback must be an instance"),
        ({"callback": Diary(1), "executor": ThreadPoolExecutor()}, "in this process"),
        ({"algo": "td", "imitate": "random"}, "takes no imitate"),
        ({"algo": "recurrent-ppo", "symmetric": True}, "cannot be symmetric"),
        ({"init": "nowhere"}, "nowhere is not a run's folder"),
        ({"init": "pretrained", "algo": "ppo"}, "has tables.*try pretrained-ppo"),
        ({"init": "pretrained-ppo", "channels": 5}, r"policy.0.weight is \(256, 27\) in it"),
        ({"init": "pretrained", "resume": True}, "exclude each other"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, keywords, cause):
    with pytest.raises(InputError, match=cause):
        plygym.train(GAME, **keywords)
    assert not list(tmp_path.iterdir())


def test_each_algorithm_stores_its_own_settings_and_says_what_it_leaves_out(cli, tmp_path):
    (tmp_path / "old.toml").write_text("algo = 'td'\nsteps = 50\ngae_lambda = 0.25\nchannels = 3\n")
    with pytest.warns(UnusedSettingWarning, match="^algo td does not use channels$"):
        run = plygym.train("nim", config="old.toml")
    stored = json.loads((run / runs.RECORD).read_text())["settings"]
    assert stored.keys() == {
        "algo",
        "steps",
        "learning_rate",
        "td_lambda",
        "exploration",
        "lookahead",
        "depth",
    }
    assert stored["td_lambda"] == 0.25
    status, _, said = cli.run(
        "train", "nim", "--config", "old.toml", "--gae-lambda", 0.5, "--episodes", 2
    )
    assert (status, "plygym: algo td does not use channels" in said.splitlines()) == (0, True)
    assert runs.read_run(tmp_path / "runs/nim-2").settings.td_lambda == 0.5
    assert runs.read_run(ROOT / "agents/pretrained/gomoku").settings.td_lambda == 0.7


def test_td_trains_and_plays_without_torch():
    script = """
import sys
sys.modules["tensorboard"] = sys.modules["matplotlib"] = None
class Missing:  # SciPy takes anything in sys.modules["torch"] for torch.
    def find_spec(self, name, *_):
        if name in ("torch", "stable_baselines3"):
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Missing())
from plygym.cli import main
main("train nim --algo td --steps 50000 --episodes 100 --json".split())
"""
    assert json.loads(python(script))["results"][-1]["mean"] > 0.9


def test_a_warm_start_keeps_the_weights_and_takes_new_settings():
    first = plygym.train(GAME, gamma=0.5, imitate="random", env_kwargs={"seat": 1}, **small())
    other = {"opponent": "self"}
    second = plygym.train(GAME, init=first, learning_rate=0, env_kwargs=other, seed=1)
    assert same_weights(first, second)
    run = runs.read_run(second)
    assert (run.settings.gamma, run.settings.imitate) == (0.5, None)
    assert run.env_options == {"opponent": "self", "seat": 1}
    assert (
        "imitation of random, then maskable-ppo,"
        in plygym.make_agent(second, make(GAME)).agent.about
    )
    assert not same_weights(first, plygym.train(GAME, init=first, algo="a2c", steps=64))
    remembering = plygym.train(GAME, init=first, algo="recurrent-ppo", steps=1, learning_rate=0)
    assert scores(remembering) == scores(first)


@pytest.mark.parametrize(
    ("game", "name", "more"),
    [
        ("nim", "pretrained", {}),
        ("reversi", "pretrained-ppo", {"envs": 2}),
        ("minesweeper-intermediate", "pretrained", {"envs": 2}),
    ],
)
def test_a_warm_start_from_an_agent_that_ships(game, name, more):
    run = plygym.train(game, init=name, steps=1, learning_rate=0, **more)
    assert scores(run, game) == scores(name, game)
    assert runs.read_run(run).env_options.keys().isdisjoint({"rows", "mines"})


def test_a_folder_of_seeds_gives_all_its_runs(cli):
    top = plygym.train(GAME, out="many", seeds=2, **small())
    each = [os.fspath(top / "seed-0"), os.fspath(top / "seed-1")]
    assert scores(top) == scores(each) != scores(each[0])
    assert scores("random", opponent=top) == scores("random", opponent=each)
    document = cli.json("bench", GAME, "many", "random", "--episodes", 40)
    assert [row["agent"] for row in document["results"]] == [*each, "random"]
    assert document["seeds"]["many"]["mean"] == np.mean([scores(run) for run in each])
    assert plygym.tournament(GAME, {"ours": top}, 2).agents == ["ours/seed-0", "ours/seed-1"]
    cli.text("export", "many", "light")
    assert scores("light") == scores(top)
    later = plygym.train(GAME, init=top, learning_rate=0)
    assert all(same_weights(top / seed, later / seed) for seed in ("seed-0", "seed-1"))
    with pytest.raises(InputError, match=r"several runs; name one, such as many.seed-0"):
        plygym.load_network(top)
    tables = plygym.train("nim", out="tables", seeds=2, **small("td"))
    rows = cli.json("bench", "nim", f"{tables}:depth=2", "--episodes", 2)["results"]
    assert [row["about"][-7:] for row in rows] == ["depth 2"] * 2


@pytest.mark.parametrize("algo", NETWORK_ALGORITHMS)
def test_a_run_loads_as_a_network_and_as_a_model(algo):
    run = plygym.train(GAME, **small(algo, steps=256, symmetric=algo == "maskable-ppo"))
    states, before = plygym.make_states(GAME, 32, opening=2), torch.get_rng_state()
    network, model = plygym.load_network(run), plygym.load_model(run)
    assert torch.equal(before, torch.get_rng_state())
    logits, values = network(torch.as_tensor(states.observations))[:2]
    assert (logits.shape, values.shape, network.training) == ((32, 9), (32,), False)
    played = plygym.make_agent(run, make(GAME)).predict(
        states.observations, action_masks=states.masks
    )
    assert np.array_equal(np.where(states.masks, logits.detach(), -np.inf).argmax(1), played[0])
    assert isinstance(model, BaseAlgorithm)
    assert np.array_equal(
        model.predict(states.observations, deterministic=True)[0], logits.argmax(1)
    )
    model.learn(64, reset_num_timesteps=False).save("model.zip")
    again = type(model).load("model.zip")
    assert again.num_timesteps == 320
    assert scores(again) == scores(model)


def test_an_agent_that_ships_loads_by_its_game():
    assert scores(plygym.load_model("pretrained-ppo", GAME)) == scores("pretrained-ppo")
    with pytest.raises(InputError, match="name the game"):
        plygym.load_network("pretrained")
    with pytest.raises(InputError, match="algo td, and has no network"):
        plygym.load_network("pretrained", GAME)
