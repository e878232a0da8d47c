"""Past a stated limit comes a refusal, not a wait or an allocation."""

from tests.support import python

# Each command, and the words by which its refusal names the limit.
ASKED = """
bench battleship --set rows=100000 | 1 to 64,
bench battleship --set fleet=1000000 | 1 to 64,
bench battleship --episodes 10000000000 | 1 to 100,000,000,
bench battleship posterior --set rows=64 --set columns=64 | at most 1,024 cells
bench battleship posterior:samples=10000000000 | 1 to 1,000,000,
bench battleship --workers 1000000 | 1 to 1,024,
bench battleship-duel --set columns=65 | 1 to 64,
bench minesweeper --set rows=100000 --set columns=100000 | 1 to 256,
bench minesweeper exact:budget=100000000000 | 1 to 50,000,000,
bench minesweeper lookahead:layouts=10000000000 | 1 to 100,000,
bench nim --set heaps=100000 | 0 to 255,
bench gomoku --set rows=1000 | 1 to 32,
bench reversi alphabeta:depth=1000 | 1 to 64,
bench reversi alphabeta:nodes=100000000000 | 1 to 50,000,000,
bench reversi mcts:simulations=100000000000 | 1 to 1,000,000,
bench reversi pretrained:depth=1000 | 1 to 64,
bench reversi --set opening=100000 | 0 to 100,
bench prisoners-dilemma --set rounds=10000000000 | 1 to 10,000,000,
bench prisoners-dilemma --set memory=1000 | 1 to 64,
bench colobok --set rows=100000 | 9 to 256,
bench colobok planner:depth=1000000 | 1 to 200,
tournament nim --episodes 10000000000 | 2 to 100,000,000,
study battleship --battles 10000000000 | 1000 to 100,000,000,
study percolation --fields 10000000000 | 100 to 10,000,000,
study dilemma --generations 10000000000 | 1 to 1,000,000,
study equilibrium --rounds 1000 | 1 to 9,
study nim --position 99-99-99 --depth 99 | 1 to 20,
train battleship --envs 1000000 | 2 to 16,384,
train battleship --envs 16384 --rollout 4096 | the limit is 16
train battleship --seeds 1000000 | 1 to 1,000,
train reversi --algo td --lookahead 99 | 1 to 6,
"""
CODE = """
import contextlib, io, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
import gymnasium as gym, plygym
from plygym.cli import main

for line in sys.argv[1:]:
    try:
        with contextlib.redirect_stderr(io.StringIO()) as said:
            main(line.split())
    except SystemExit as stop:
        print(stop.code, said.getvalue().splitlines()[-1])
for game, games in (("Nim-v0", 2**40), ("Colobok-v1", 2**20)):
    try:
        gym.make_vec(f"plygym/{game}", games)
    except plygym.InputError as error:
        print(2, error)
"""


def test_each_is_refused_by_its_limit_in_little_memory_and_time(tmp_path):
    commands, limits = zip(*(line.split(" | ") for line in ASKED.strip().splitlines()), strict=True)
    limits += ("games in a batch must be a whole number from 1 to",) * 2
    for said, limit in zip(python(CODE, *commands, cwd=tmp_path).splitlines(), limits, strict=True):
        assert said.startswith("2 ")
        assert limit in said
    assert not list(tmp_path.iterdir())
