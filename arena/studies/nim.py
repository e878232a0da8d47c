"""The state tree of Akhmerova, "Programming logic games: Nim" (2015)."""

import itertools
from collections.abc import Iterator
from functools import reduce
from operator import xor
from typing import Any

from plygym.arena.predictor import make_agent
from plygym.arena.reporting.tables import Table
from plygym.envs.adapters.single import GameEnv
from plygym.envs.core.options import check_int
from plygym.envs.errors import InputError

_MOST_ROWS = 100_000


def study(position: str = "3-2-4", depth: int = 2) -> list[Table]:
    """The tree under a position, each state with its xor sum; and the report's figures."""
    check_int("depth", depth, 1, 20)
    env = _env(position)
    tree = list(itertools.islice(_tree(env, env.position(), "", 0, depth), _MOST_ROWS + 1))
    if len(tree) > _MOST_ROWS:
        raise InputError(f"the tree has more than {_MOST_ROWS:,} states; lower the depth")
    example = _env("3-2-4")
    observation, info = example.reset(options={"position": "3-2-4"})
    example.step(
        make_agent("grundy", example).predict(observation, action_masks=info["action_mask"])[0]
    )
    figures = [
        ("the best move from 3-2-4 leads to", "3-2-1", example.position()),
        ("states under 5-5-5", 216, len(_reachable(_env("5-5-5")))),
    ]
    return [
        Table(
            f"The state tree under {tree[0][0]}",
            {"state": "", "move": "", "xor": "d", "the mover": ""},
            tree,
            "The player to move wins exactly when the xor sum is not 0.",
        ),
        Table("The report beside us", {"figure": "", "report": "", "ours": ""}, figures),
    ]


def _env(position: str) -> GameEnv:
    """An env just large enough for a position, and standing at it."""
    heaps = [int(heap) if heap.strip().isdecimal() else 1 for heap in position.split("-")]
    env = GameEnv("nim", heaps=heaps, opponent=None)
    env.reset(options={"position": position})
    return env


def _children(env: GameEnv, position: str) -> Iterator[tuple[str, str]]:
    """Each move from a position, and where the rules say that it leads."""
    if position.strip("0-"):
        env.reset(options={"position": position})
        for move in env.legal_moves():
            env.reset(options={"position": position})
            env.step(env.parse_move(move)[0])
            yield move, env.position()


def _tree(
    env: GameEnv, position: str, move: str, level: int, depth: int
) -> Iterator[tuple[Any, ...]]:
    total = reduce(xor, map(int, position.split("-")))
    yield "  " * level + position, move, total, "wins" if total else "loses"
    for move, child in _children(env, position) if level < depth else ():
        yield from _tree(env, child, move, level + 1, depth)


def _reachable(env: GameEnv) -> set[str]:
    seen, waiting = set(), {env.position()}
    while waiting:
        seen.add(position := waiting.pop())
        waiting |= {child for _, child in _children(env, position)} - seen
    return seen
