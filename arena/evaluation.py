"""One yardstick for every agent."""

import copy
import os
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from plygym.arena.context import Measurement, run_context, spread
from plygym.arena.episodes import Played, play_episodes, summed
from plygym.arena.portable import Portable, portable
from plygym.arena.predictor import Predictor
from plygym.arena.recording import MOST_RECORDED, records_of, setting_of
from plygym.arena.result import Match, Result
from plygym.envs.core.agent import AgentSpec
from plygym.envs.core.config import EnvConfig
from plygym.envs.core.options import check_int
from plygym.envs.core.seeds import Job, first_seed
from plygym.envs.core.state import RANDOM_SEAT
from plygym.envs.core.threads import worker_count
from plygym.envs.errors import InputError
from plygym.envs.factory import make_config
from plygym.envs.registry import find_game
from plygym.envs.resolver import resolve, split_spec

MOST_EPISODES = 100_000_000
_MOST_PARTS, _FEWEST_EPISODES_A_PART = 64, 8


def evaluate(
    env_id: str,
    agent: AgentSpec,
    episodes: int | None = None,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    workers: int | None = None,
    batch_size: int | None = None,
    progress: Callable[[int], None] | None = None,
    executor: Executor | None = None,
    record: bool = False,
) -> Result:
    """Play `episodes` games of `env_id`, an id or a short name, and return the agent's scores.

    Episode k depends only on `seed` and k, so every agent meets the same boards, and neither
    `workers` (threads; by default all cores) nor `batch_size` changes a baseline's scores.
    `progress` is called with the number of episodes just finished. In a two-player game each
    start is played from both seats against `env_kwargs["opponent"]`, unless `seat` is fixed.
    With an `executor`, its workers play the episodes, on copies of the agents.
    With `record`, the result's `games` are the episodes, move by move.
    """
    game_spec, registered = find_game(env_id)
    options = {**registered, **(env_kwargs or {})}
    config = match_config(game_spec.name, options)
    episodes = check_int(
        "episodes", game_spec.episodes if episodes is None else episodes, 1, MOST_EPISODES
    )
    first, workers = first_seed(Job.EVALUATION, seed), worker_count(workers)
    if batch_size is not None:
        batch_size = check_int("batch_size", batch_size, 1, MOST_EPISODES)
    opponent = _identity(config.opponent)
    progress, executor = progress or (lambda _: None), executor or run_context().executor
    if record := record or run_context().records:
        check_int("episodes to record", episodes, 1, MOST_RECORDED)
    if executor is None:
        parts = [
            play_episodes(
                config, agent, first, range(episodes), workers, batch_size, progress, record
            )
        ]
    else:
        resolve(agent, config.game.briefing())  # A mistake is found here, not by each worker.
        job = portable(config.game, options, agent)
        size = max(_FEWEST_EPISODES_A_PART, -(-episodes // _MOST_PARTS))
        spans = [range(episodes)[start : start + size] for start in range(0, episodes, size)]
        done: dict[int, Played] = {}
        jobs = [(job, first, span, batch_size, record) for span in spans]
        for index, done[index] in spread(_play_part, jobs, executor):
            progress(len(spans[index]))
        parts = [done[index] for index in range(len(spans))]
    tally = parts[0].tally if len(parts) == 1 else np.concatenate([each.tally for each in parts])
    counted = summed(each.counts for each in parts)
    match = None
    if game_spec.players == 2:
        distinct = len(np.unique(tally["trace"]))
        seats, theirs = tally["seat"].copy(), tally["opponent_score"].copy()
        match = Match(
            seats,
            theirs,
            int(tally["opponent_illegal"].sum()),
            distinct,
            config.seat == RANDOM_SEAT,
            counted["opponent_unreadable"],
        )
    conditions = {
        "game": game_spec.name,
        "options": (config.game.options, config.seat, config.opening),
        "positions": None if config.positions is None else list(options["positions"]),
        "seed": seed,
        "episodes": episodes,
        "opponent": opponent,
    }
    traces = tally["trace"].copy() if game_spec.score.is_share else None
    counts = int(tally["illegal_actions"].sum()), int(tally["truncated"].sum())
    recorded = None
    if record:
        logs, names = (
            [log for each in parts for log in each.logs],
            (_name(agent), _name(config.opponent)),
        )
        recorded = partial(records_of, setting_of(config.game, options), logs, names)
    result = Result(
        game_spec,
        conditions,
        tally["score"].copy(),
        *counts,
        match,
        counted.get("approximated"),
        traces,
        counted.get("unreadable"),
        recorded,
    )
    run_context().on_result(Measurement(agent, options, seed, result))
    return result


def match_config(env_id: str, options: Mapping[str, Any]) -> EnvConfig:
    """The env as it is measured: a two-player game opens at random, and needs an opponent."""
    game_spec, registered = find_game(env_id)
    options = {**registered, **options}
    is_posed = options.get("positions") is not None
    opening = {"opening": game_spec.opening} if game_spec.players == 2 and not is_posed else {}
    config = make_config(env_id, {**opening, **options})
    if game_spec.players == 2 and config.opponent is None:
        raise InputError("an agent is measured against an opponent, so that cannot be None")
    return config


def _name(spec: AgentSpec) -> str:
    """For a game's tags. An object's `repr` might hold a key of its owner's."""
    if isinstance(spec, list | tuple):
        return " or ".join(map(_name, spec))[:1000]
    spec = spec.spec if isinstance(spec, Predictor) else spec
    is_named = isinstance(spec, str | os.PathLike)
    return str(spec)[:1000] if is_named else getattr(spec, "__name__", type(spec).__name__)


def _identity(spec: AgentSpec) -> Any:
    """Equal for two specs only if they are the same agent. A run's files may have changed."""
    if isinstance(spec, list | tuple):
        return list(map(_identity, spec))
    if isinstance(spec, Predictor):
        return _identity(spec.spec)
    if not isinstance(spec, str | os.PathLike):
        return spec
    name, options = split_spec(os.fspath(spec))
    weights = sorted([*Path(name).glob("*.safetensors"), *Path(name).glob("seed-*/*.safetensors")])
    saved = [path.stat().st_mtime_ns for path in weights]
    return os.path.realpath(name) if weights else name.strip(), options, saved


def _play_part(
    job: Portable, first: int, numbers: range, batch_size: int | None, record: bool
) -> Played:
    job = copy.deepcopy(job)  # The workers may be threads.
    job.register()
    config = match_config(job.game.name, job.options)
    return play_episodes(config, job.agent, first, numbers, 1, batch_size, lambda _: None, record)
