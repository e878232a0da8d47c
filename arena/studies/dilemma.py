"""The evolving populations of the 2006 school project led by I. S. Neretin."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from plygym.arena.evaluation import evaluate
from plygym.arena.reporting.tables import Plot, Table
from plygym.arena.tournament import tournament
from plygym.envs.compiled.bits import Array
from plygym.envs.core.options import check_int, one_of
from plygym.envs.errors import InputError

GAME = "prisoners-dilemma"
RULES = ("cumulative", "replicator")
STRATEGIES = ("analyser", "tit-for-tat", "defector", "cooperator", "random")
_REPORT = {
    1: (100, 100, 100, 100, 100),
    100: (178, 85, 207, 10, 21),
    1000: (178, 131, 172, 6, 12),
    2000: (177, 153, 149, 6, 11),
    5000: (174, 178, 122, 5, 9),
    10_000: (171, 197, 116, 4, 8),
}
_REPORTS_LIMIT = (208, 260, 28, 1, 3)
_EACH = 100


def evolve(payoffs: Array, generations: int, rule: str) -> Array:
    """The (generations, strategies) populations, which begin at 100 each and keep their sum.

    In each generation every prisoner meets every other. Under `cumulative` a strategy's share is
    that of all the points that it has scored so far, and under `replicator` of its latest points.
    """
    populations, points = np.full((generations, len(payoffs)), float(_EACH)), np.zeros(len(payoffs))
    for generation in range(1, generations):
        now = populations[generation - 1]
        points = now * (payoffs @ now) + (points if rule == "cumulative" else 0)
        populations[generation] = points * now.sum() / points.sum() if points.any() else now
    return populations


def study(
    agents: Sequence[str] = STRATEGIES,
    generations: int = 10_000,
    rule: str = "cumulative",
    episodes: int = 1000,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    progress: Callable[[int], None] | None = None,
) -> list[Table]:
    check_int("generations", generations, 1, 1_000_000)
    one_of("rule", rule, RULES)
    payoffs = tournament(GAME, agents, episodes, seed, options, progress=progress).scores
    for index, agent in enumerate(agents):
        against_itself = {**(options or {}), "opponent": agent}
        payoffs[index, index] = evaluate(
            GAME, agent, episodes, seed, against_itself, progress=progress
        ).scores.mean()
    if payoffs.min() < 0:
        raise InputError("populations grow with their points, so no mean payoff may be below 0")
    populations = evolve(payoffs, generations, rule)
    shown = np.union1d(
        np.geomspace(1, generations, 17).round(), [each for each in _REPORT if each <= generations]
    )
    rows = [
        [generation, *populations[generation - 1].tolist()]
        for generation in shown.astype(int).tolist()
    ]
    # The report's columns stand beside those of its strategies that take part.
    known = [(index, f"{name} (report)") for index, name in enumerate(STRATEGIES) if name in agents]
    for row in rows:
        row += [_REPORT[row[0]][index] if row[0] in _REPORT else None for index, _ in known]
    labels = [label for _, label in known]
    limit = ", ".join(
        f"{name} {size}" for name, size in zip(STRATEGIES, _REPORTS_LIMIT, strict=True)
    )
    return [
        Table(
            f"The row's payoff a round against the column, over {episodes:,} matches",
            {"the row": "", **dict.fromkeys(agents, ".3f")},
            [[agent, *row] for agent, row in zip(agents, payoffs.tolist(), strict=True)],
        ),
        Table(
            f"Populations under the {rule} rule",
            {"the generation": ",d", **dict.fromkeys(itertools.chain(agents, labels), ".0f")},
            rows,
            f"The report's limit: {limit}. It gives no payoffs, match length or update rule, so "
            "only the order can be compared.",
            [Plot("Populations", "the generation", list(agents), labels, logarithmic=True)],
        ),
    ]
