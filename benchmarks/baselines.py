"""Each baseline's microseconds a move, with its default options, in a batch."""

import plygym
from benchmarks.cases import cases
from benchmarks.harness import figure, print_header
from plygym.arena.evaluation import match_config
from plygym.arena.leaderboard import Timed
from plygym.envs.resolver import resolve

_SECONDS = 0.1


def main() -> None:
    print_header("Game", "µs a move", texts=2)
    for name, game_spec, options in cases():
        briefing, times = match_config(game_spec.id, options).game.briefing(), []
        for agent in (each for each in game_spec.agents if each != "engine"):
            timed, episodes = Timed(resolve(agent, briefing)), 1
            plygym.evaluate(game_spec.id, timed, 1, 1, options)
            while episodes == 1 or (timed.seconds < _SECONDS and episodes < 1000):
                timed.seconds, timed.moves, episodes = 0, 0, episodes * 4
                plygym.evaluate(game_spec.id, timed, episodes // 2, 0, options)
            times.append(f"`{agent}` {figure(1e6 * timed.seconds / timed.moves)}")
        print(f"| {name} | {', '.join(times)} |", flush=True)
