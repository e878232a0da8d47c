"""What each piece of `master`'s search is worth, and `master` against the TD tables."""

import runpy
from pathlib import Path
from typing import Any

import numpy as np

import plygym
from benchmarks.harness import choose, print_header, print_row
from plygym.arena.leaderboard import Timed
from plygym.baselines.search.expertise import Expertise, expertise_of
from plygym.baselines.search.master import Master
from plygym.envs.core.agent import Briefing
from plygym.envs.core.states import States
from plygym.envs.resolver import resolve

_NODES, _PAIRS, _LONGEST = 4000, 500, 120
_OWN_GAME = Path(__file__).parents[1] / "examples/connect_four/connect_four/__init__.py"
_PIECES = {
    "aspiration windows": {"window": 0},
    "the table kept between moves": {"kept": 0},
    "killer moves": {"killer": 0},
    "history moves": {"history": 0},
    "ProbCut": {"margin": 0},
    "reductions": {"reduction": 0, "hint_a_ply": 0},
    "the limit on width": {"width": 0},
}
_EQUAL_TIME = {"checkers": 35_000, "giveaway": 45_000}  # Against 20,000 of the tables' nodes.


class Without(Master):
    def __init__(self, briefing: Briefing, piece: dict[str, int]) -> None:
        self.piece = piece
        super().__init__(briefing, nodes=_NODES)

    def choose_expertise(self) -> Expertise:
        whole = expertise_of(self.game)
        return whole._replace(tuning=whole.tuning._replace(**self.piece))


def level_starts(game: str) -> States:
    """The most level quarter of some random openings, since the others decide the game."""
    states = plygym.make_states(game, 16 * _PAIRS, seed=1)
    middle = np.pad(np.ones((9, 9)), 3).ravel() if game == "gomoku" else 1
    for _ in range(3 if game == "gomoku" else 8):
        states = states.step(choose(states.masks * middle))
    states = states[np.sort(np.unique(states.keys(), return_index=True)[1])]
    states = states[states.masks.sum(axis=1) > 3][: 4 * _PAIRS]
    judge = Without(states.game.briefing(), {})
    judge.start(slots := np.arange(len(states)), slots)
    judge.act(states.observations, states.masks, slots)
    return states[np.abs(judge.values).argsort()[:_PAIRS]]


def match(starts: States, *agents: Any) -> str:
    """The first agent's score, with its standard error. A game that drags on is a draw."""
    states = starts[np.arange(2 * len(starts)) // 2]
    slots, scores = np.arange(len(states)), np.full(len(states), 0.5)
    for agent in agents:
        agent.start(slots, slots)
    for _ in range(_LONGEST):
        actions, seats = np.zeros(len(slots), np.int64), slots % 2
        for turn, agent in enumerate(agents):
            rows = states.players == seats ^ turn
            actions[rows] = agent.act(states.observations[rows], states.masks[rows], slots[rows])
        states = states.step(actions)
        scores[slots] += states.rewards[np.arange(len(slots)), seats] / 2
        states, slots = states[~states.terminated], slots[~states.terminated]
        if not len(slots):
            break
    pairs = scores.reshape(-1, 2).mean(axis=1)
    return f"{100 * pairs.mean():.0f} ± {100 * pairs.std() / len(pairs) ** 0.5:.0f}"


def pieces() -> None:
    runpy.run_path(str(_OWN_GAME))  # A game that gives no hints for its moves.
    games = "reversi", "gomoku", "draughts", "connect-four"
    starts = {game: level_starts(game) for game in games}
    print_header("Without", *starts)
    for name, piece in _PIECES.items():
        row: list[str | None] = []
        for states in starts.values():
            whole, less = (Without(states.game.briefing(), each) for each in ({}, piece))
            is_used = whole.expertise.tuning != less.expertise.tuning
            row.append(match(states, less, whole) if is_used else None)
        print_row(name, *row)


def against_tables() -> None:
    print_header("Game", "`master`", "ms a move", "`pretrained:nodes=20000`, ms", "Score", texts=2)
    for game, nodes in _EQUAL_TIME.items():
        briefing = plygym.make_states(game, 1).game.briefing()
        for episodes in (2, 400):  # The first loads the code.
            ours, theirs = (
                Timed(resolve(each, briefing))
                for each in (f"master:nodes={nodes}", "pretrained:nodes=20000")
            )
            summary = plygym.evaluate(game, ours, episodes, 1, {"opponent": theirs}).summary()
        times = (1e3 * each.seconds / each.moves for each in (ours, theirs))
        score = "{mean:.1%} ({ci_low:.0%} to {ci_high:.0%})".format(**summary)
        print_row(game, f"`nodes={nodes}`", *times, score)


def main() -> None:
    against_tables()
    pieces()
