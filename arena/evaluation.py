"""One yardstick for every agent."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from plygym.arena.result import Result
from plygym.arena.threads import Share, worker_count
from plygym.envs.agent import Agent, AgentSpec, resolve
from plygym.envs.engine import Batch, Setup
from plygym.envs.options import whole
from plygym.envs.seeds import Job, first_seed
from plygym.envs.state import End

MOST_EPISODES = 100_000_000
_BATCH_BYTES = 8 << 20
_BATCH_GAMES = 2048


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
    `progress` is called with the number of episodes just finished.
    """
    setup = Setup.parse(env_id, dict(env_kwargs or {}))
    entry = setup.game.entry
    episodes = whole("episodes", entry.episodes if episodes is None else episodes, 1, MOST_EPISODES)
    first = first_seed(Job.EVALUATION, seed)
    workers = worker_count(workers)
    players = [resolve(agent, setup.game.briefing())]
    # An object of the caller's may not be safe to share, and Python code gains nothing by it.
    if not (isinstance(agent, str) and getattr(players[0], "parallel", False)):
        workers = 1
    if batch_size is None:
        roomy = min(_BATCH_GAMES, _BATCH_BYTES // setup.bytes_per_game)
        rounds = -(-episodes // (max(1, roomy) * workers))
        batch_size = -(-episodes // (rounds * workers))
    batch_size = min(episodes, whole("batch_size", batch_size, 1, MOST_EPISODES))
    workers = min(workers, -(-episodes // batch_size))
    players += [resolve(agent, setup.game.briefing()) for _ in range(1, workers)]

    share = Share(episodes, batch_size)
    scores = np.empty(episodes)
    illegal, truncated = [0] * workers, [0] * workers

    def work(worker: int) -> None:
        batch = Batch(setup, batch_size)
        for numbers in share:
            _play(batch, players[worker], first + np.array(numbers), share)
            states = batch.states[: len(numbers)]
            scores[numbers.start : numbers.stop] = states["score"][:, 0]
            illegal[worker] += int(states["fouls"].sum())
            truncated[worker] += int((states["end"] == End.TRUNCATED).sum())
            if progress is not None:
                progress(len(numbers))

    share.run(work, workers)
    return Result(entry, setup.game.options, seed, scores, sum(illegal), sum(truncated))


def _play(batch: Batch, agent: Agent, seeds: np.ndarray[Any, Any], share: Share) -> None:
    """Play one episode for each seed to its end."""
    slots = batch.slots[: len(seeds)]
    batch.seed(slots, seeds)
    batch.restart(slots)
    agent.start(slots.copy(), batch.states["caller_seed"][slots])
    while not share.stopped and batch.let_move(agent, True):
        pass
