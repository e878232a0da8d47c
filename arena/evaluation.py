"""One yardstick for every agent."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from plygym.arena.result import Match, Result
from plygym.arena.threads import Share, worker_count
from plygym.envs.agent import Agent, AgentSpec, resolve
from plygym.envs.bits import Array
from plygym.envs.catalogue import find_game
from plygym.envs.engine import Batch, Setup
from plygym.envs.errors import InputError
from plygym.envs.options import whole
from plygym.envs.seeds import Job, first_seed
from plygym.envs.state import RANDOM_SEAT, End

MOST_EPISODES = 100_000_000
_BATCH_BYTES = 8 << 20
_BATCH_GAMES = 2048
_TALLY = np.dtype([("score", "f8"), ("fouls", "i4"), ("truncated", "?")])
_MATCH_TALLY = np.dtype(
    [
        *_TALLY.descr,
        ("seat", "i1"),
        ("opponent_score", "f8"),
        ("opponent_fouls", "i4"),
        ("trace", "u8"),
    ]
)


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
) -> Result:
    """Play `episodes` games of `env_id`, an id or a short name, and return the agent's scores.

    Episode k depends only on `seed` and k, so every agent meets the same boards, and neither
    `workers` (threads; by default all cores) nor `batch_size` changes a baseline's scores.
    `progress` is called with the number of episodes just finished. In a two-player game each
    start is played from both seats against `env_kwargs["opponent"]`, unless `seat` is fixed.
    """
    setup = match_setup(env_id, env_kwargs or {})
    entry = setup.game.entry
    episodes = whole("episodes", entry.episodes if episodes is None else episodes, 1, MOST_EPISODES)
    first = first_seed(Job.EVALUATION, seed)
    briefing = setup.game.briefing()
    # An object of the caller's may not be safe to share, and Python code gains nothing by it.
    specs = [agent] if setup.opponent is None else [agent, setup.opponent]
    agents = [resolve(spec, briefing) for spec in specs]
    named = all(isinstance(each, str) for spec in specs for each in _members(spec))
    parallel = named and all(getattr(each, "parallel", False) for each in agents)
    workers = min(worker_count(workers), episodes if parallel else 1)
    if batch_size is None:
        batch_size = _even_batches(setup, episodes, workers)
    batch_size = min(episodes, whole("batch_size", batch_size, 1, MOST_EPISODES))

    share = Share(episodes, batch_size)
    tally = np.zeros(episodes, _TALLY if entry.players == 1 else _MATCH_TALLY)

    approximated: list[int] = []

    def work(worker: int) -> None:
        batch = Batch(setup, batch_size)
        player = agents[0] if worker == 0 else resolve(agent, briefing)
        before = getattr(player, "approximated", None)
        for numbers in share:
            _start(batch, player, first, np.array(numbers), setup.seat == RANDOM_SEAT)
            while not share.stopped and _move(batch, player):
                pass
            _record(batch.states[: len(numbers)], tally[numbers.start : numbers.stop])
            if progress is not None:
                progress(len(numbers))
        if before is not None:
            approximated.append(getattr(player, "approximated", 0) - before)

    share.run(work, min(workers, -(-episodes // batch_size)))
    match = None
    if entry.players == 2:
        distinct = len(np.unique(tally["trace"]))
        seats, theirs = tally["seat"].copy(), tally["opponent_score"].copy()
        match = Match(
            seats, theirs, int(tally["opponent_fouls"].sum()), distinct, setup.seat == RANDOM_SEAT
        )
    conditions = entry.name, setup.game.options, setup.seat, setup.opening, seed, episodes
    counts = int(tally["fouls"].sum()), int(tally["truncated"].sum())
    return Result(
        entry,
        conditions,
        tally["score"].copy(),
        *counts,
        match,
        sum(approximated) if approximated else None,
    )


def match_setup(env_id: str, options: Mapping[str, Any]) -> Setup:
    """The env as it is measured: a two-player game opens at random, and needs an opponent."""
    entry, registered = find_game(env_id)
    opening = {"opening": entry.opening} if entry.players == 2 else {}
    setup = Setup.parse(env_id, {**opening, **registered, **options})
    if entry.players == 2 and setup.opponent is None:
        raise InputError("an agent is measured against an opponent, so that cannot be None")
    return setup


def _members(spec: AgentSpec) -> Any:
    return spec if isinstance(spec, list | tuple) else [spec]


def _even_batches(setup: Setup, episodes: int, workers: int) -> int:
    """A batch size that keeps all workers busy to the end."""
    roomy = max(1, min(_BATCH_GAMES, _BATCH_BYTES // setup.bytes_per_game))
    rounds = -(-episodes // (roomy * workers))
    return -(-episodes // (rounds * workers))


def _start(batch: Batch, agent: Agent, first: int, numbers: Array, paired: bool) -> None:
    slots = batch.slots[: len(numbers)]
    batch.seed(slots, first + (numbers // 2 if paired else numbers))
    if paired:
        batch.states["wanted_seat"][slots] = numbers % 2
    batch.restart(slots)
    agent.start(slots.copy(), batch.states["caller_seed"][slots])


def _move(batch: Batch, agent: Agent) -> int:
    """Let each side act once where it is to move, and count the actions."""
    replies = 0 if batch.opponent is None else batch.let_move(batch.opponent, False)
    return replies + batch.let_move(agent, True)


def _record(states: Array, tally: Array) -> None:
    games, seats = np.arange(len(states)), np.maximum(states["seat"], 0)
    tally["score"], tally["fouls"] = states["score"][games, seats], states["fouls"][games, seats]
    tally["truncated"] = states["end"] == End.TRUNCATED
    if tally.dtype == _MATCH_TALLY:
        tally["seat"], tally["trace"] = seats, states["trace"]
        tally["opponent_score"] = states["score"][games, 1 - seats]
        tally["opponent_fouls"] = states["fouls"][games, 1 - seats]
