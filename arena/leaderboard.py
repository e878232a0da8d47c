"""Every game's baselines and trained agents, as one page."""

import platform
import time
from collections.abc import Callable, Iterator
from typing import Any

from plygym.arena.context import RunContext, running_in
from plygym.arena.evaluation import evaluate, match_config
from plygym.arena.reporting.tables import PROSE, TEXT_FORMS, Table
from plygym.arena.statistics import interval
from plygym.envs.compiled.bits import Array
from plygym.envs.core.agent import Agent
from plygym.envs.core.spec import Contest, GameSpec
from plygym.envs.registry import GAMES
from plygym.envs.resolver import pretrained, resolve

_TIMED_EPISODES = 20


class Timed:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.start = agent, agent.start
        self.seconds = self.moves = 0.0

    def act(self, observations: Array, masks: Array, slots: Array) -> Array:
        before = time.process_time()
        actions = self.agent.act(observations, masks, slots)
        self.seconds, self.moves = (
            self.seconds + time.process_time() - before,
            self.moves + len(slots),
        )
        return actions


def _rows(game_spec: GameSpec, contest: Contest, episodes: int, seed: int) -> Iterator[list[Any]]:
    shipped = pretrained(game_spec.name)
    more = [name for name in contest.more_agents if shipped or not name.startswith("pretrained")]
    conditions = [{} if each is None else {"opponent": each} for each in contest.opponents.values()]
    unsearched = ["pretrained-az:simulations=0"] * ("pretrained-az" in shipped)
    for name in [*game_spec.ladder, *more, *shipped, *unsearched]:
        row: list[Any] = [name]
        for options in conditions:
            summary = evaluate(game_spec.id, name, episodes, seed, options).summary()
            row += [
                summary["mean"],
                interval(summary["ci_low"], summary["ci_high"], game_spec.score.digits),
            ]
        agent = resolve(name, match_config(game_spec.id, {}).game.briefing())
        with running_in(RunContext()):
            # Its code may not be loaded yet.
            evaluate(game_spec.id, agent, 2, seed, conditions[-1])
            timed = Timed(agent)
            evaluate(
                game_spec.id,
                timed,
                min(episodes, max(_TIMED_EPISODES, episodes // 25)),
                seed,
                conditions[-1],
            )
        yield [*row, 1e6 * timed.seconds / timed.moves, getattr(agent, "about", "")]


def leaderboard(episodes: int | None, seed: int, progress: Callable[[int], None]) -> list[Table]:
    tables = []
    for game_spec in GAMES.values():
        contest, score = game_spec.leaderboard, game_spec.score
        played = (contest.episodes or game_spec.episodes) if episodes is None else episodes
        columns = {"agent": ""}
        for number, name in enumerate(contest.opponents):
            columns |= {name: f".{max(2, score.digits)}f", "95%" + " " * number: "s"}
        better = "fewer" if score.lower_is_better else "more"
        note = f"The score: {score.value}; {better} is better. {played:,} episodes for each figure."
        rows = list(_rows(game_spec, contest, played, seed))
        more = {"CPU µs a move": ",.1f", "how it learned": PROSE}
        tables.append(Table(game_spec.name, columns | more, rows, note, paired=list(columns)[2::2]))
        progress(1)
    return tables


def as_markdown(tables: list[Table], command: str) -> str:
    lines = [
        "# Leaderboard",
        "",
        f"Written by `{command}` on {platform.system()} {platform.machine()}.",
        "The intervals are [those of `evaluate`](measuring.md#statistics). The time of a move is",
        "the agent's own, in a batch. The `pretrained` agents never saw these episodes;",
        "[their commands](training.md#the-agents-that-ship) are beside their weights.",
    ]
    for table in tables:
        sides = ["---" if form in TEXT_FORMS else "--:" for form in table.columns.values()]
        rows = [
            list(table.columns),
            sides,
            *([f"`{name}`", *rest] for name, *rest in table.cells()),
        ]
        lines += [
            "",
            f"## {table.title}",
            "",
            table.note,
            "",
            *(f"| {' | '.join(row)} |" for row in rows),
        ]
    return "\n".join(lines) + "\n"
