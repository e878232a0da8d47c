"""Past a stated limit comes a refusal, not a wait or an allocation."""

from tests.support import python

ASKED = """
bench battleship --set rows=100000
bench battleship --set fleet=1000000
bench battleship --episodes 10000000000
bench battleship posterior --set rows=64 --set columns=64
bench battleship posterior:samples=10000000000
bench battleship --workers 1000000
bench battleship-duel --set columns=65
bench minesweeper --set rows=100000 --set columns=100000
bench minesweeper exact:budget=100000000000
bench minesweeper lookahead:layouts=10000000000
bench nim --set heaps=100000
bench gomoku --set rows=1000
bench reversi alphabeta:depth=1000
bench reversi alphabeta:nodes=100000000000
bench reversi mcts:simulations=100000000000
bench reversi pretrained:depth=1000
bench reversi --set opening=100000
bench prisoners-dilemma --set rounds=10000000000
bench prisoners-dilemma --set memory=1000
bench colobok --set rows=100000
bench colobok planner:depth=1000000
tournament nim --episodes 10000000000
study battleship --battles 10000000000
study percolation --fields 10000000000
study dilemma --generations 10000000000
study equilibrium --rounds 1000
study nim --position 99-99-99 --depth 99
train battleship --envs 1000000
train battleship --envs 16384 --rollout 4096
train battleship --seeds 1000000
train reversi --algo td --lookahead 99
"""
CODE = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
import gymnasium as gym, plygym
from plygym.cli import main

for line in sys.argv[1].strip().splitlines():
    try:
        main(line.split())
    except SystemExit as stop:
        print(stop.code)
for game, games in (("Nim", 2**40), ("Colobok", 2**20)):
    try:
        gym.make_vec(f"plygym/{game}-v0", games)
    except plygym.InputError:
        print(2)
"""


def test_each_is_refused_in_little_memory_and_time(tmp_path):
    assert python(CODE, ASKED, cwd=tmp_path).split() == ["2"] * (
        len(ASKED.strip().splitlines()) + 2
    )
    assert not list(tmp_path.iterdir())
