"""Games as moving pictures. This module needs the `viz` extra."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import imageio.v3 as imageio

from plygym.arena.evaluation import match_config
from plygym.envs.adapters.render import render
from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import AgentSpec
from plygym.envs.core.files import write_whole
from plygym.envs.core.game import Game, Record
from plygym.envs.core.seeds import Job, first_seed
from plygym.envs.core.state import RANDOM_SEAT
from plygym.envs.factory import make_batch
from plygym.envs.resolver import resolve

MOST_FRAMES = 400
_FRAME_MS, _LAST_FRAME_MS = 300, 2500


def first_episode(
    env_id: str, agent: AgentSpec, seed: int, options: Mapping[str, Any]
) -> Iterator[Array]:
    """The first episode that `evaluate` plays, with a picture after each action."""
    config = match_config(env_id, options)
    batch, player = make_batch(config, 1), resolve(agent, config.game.briefing())
    batch.seed(batch.slots, first_seed(Job.EVALUATION, seed))
    if config.seat == RANDOM_SEAT:
        batch.states["wanted_seat"] = 0
    batch.restart(batch.slots)
    player.start(batch.slots.copy(), batch.states["caller_seed"].copy())
    for _ in range(MOST_FRAMES):
        yield render(batch.game, batch.states[0], "rgb_array")
        if not (
            batch.let_move(player, True)
            or (batch.opponent and batch.let_move(batch.opponent, False))
        ):
            return


def gif(frames: Iterable[Array]) -> bytes:
    pictures = list(frames)
    durations = [_FRAME_MS] * (len(pictures) - 1) + [_LAST_FRAME_MS]
    duration = durations if len(pictures) > 1 else _LAST_FRAME_MS
    return bytes(
        imageio.imwrite(
            "<bytes>", pictures, extension=".gif", duration=duration, loop=0, is_batch=True
        )
    )


def write_gif(path: Path, game: Game, states: Iterable[Record], steps: int) -> None:
    """The start and the state after each of `steps`. A long game skips some, but never its last."""
    stride = steps // MOST_FRAMES + 1
    shown = islice(states, steps % stride, None, stride)
    write_whole(path, gif(render(game, state, "rgb_array") for state in shown))
