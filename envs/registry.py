"""Every game, by name. Entries are plain data, so reading them compiles nothing."""

from typing import Any

import gymnasium as gym
import pettingzoo

from plygym.envs.core.errors import unknown
from plygym.envs.core.spec import GameSpec, Score

SINGLE_ENV = "plygym.envs.adapters.single:GameEnv"
AEC_ENV = "plygym.envs.adapters.aec:GameAECEnv"
PARALLEL_ENV = "plygym.envs.adapters.parallel:GameParallelEnv"
VECTOR_ENV = "plygym.envs.adapters.vector:GameVectorEnv"


def _baselines(module: str, **classes: str) -> dict[str, str]:
    return {
        name.replace("_", "-"): f"plygym.baselines.{module}:{attribute}"
        for name, attribute in classes.items()
    }


_RANDOM = _baselines("base", random="Random")
_HUNTS = {
    f"hunt_{order}": f"{order.title()}Hunt" for order in ("random", "diagonal", "linear", "square")
}
_SAMPLERS = {"posterior": "Posterior", "robust": "Robust"}
_ATTACKS = {
    **_RANDOM,
    **_baselines("battleship.hunts", **_HUNTS),
    **_baselines("battleship.density", density="Density"),
    **_baselines("battleship.posterior", **_SAMPLERS),
}
_DUEL_AGENTS = _baselines(
    "battleship.duel", random="Random", **_HUNTS, density="Density", **_SAMPLERS
)

_SEARCHES = {
    **_RANDOM,
    **_baselines("search.alphabeta", minimax="Minimax", alphabeta="AlphaBeta"),
    **_baselines("search.mcts", mcts="MonteCarlo"),
}
_IN_A_ROW = {
    **_SEARCHES,
    **_baselines("gomoku.priority", priority="Priority", imaginary="Imaginary"),
    **_baselines("gomoku.threats", threats="Threats"),
}
_STRATEGIES = {
    **_RANDOM,
    **_baselines(
        "dilemma.strategies",
        cooperator="Cooperator",
        periodic="Periodic",
        defector="Defector",
        extort_2="Extort2",
        win_stay_lose_shift="WinStayLoseShift",
        tit_for_two_tats="TitForTwoTats",
        generous_tit_for_tat="GenerousTitForTat",
        grudger="Grudger",
        tit_for_tat="TitForTat",
    ),
    **_baselines("dilemma.analyser", analyser="Analyser"),
}
_DRAUGHTS_LADDER = ("random", "alphabeta:depth=1", "alphabeta:depth=4", "alphabeta:nodes=20000")


def _board_game(
    name: str, title: str, about: str, game: str, heuristics: str, **fields: Any
) -> GameSpec:
    game, heuristics = f"plygym.envs.games.{game}", f"plygym.baselines.{heuristics}"
    fields = {"players": 2, "episodes": 200, "heuristics": heuristics, **fields}
    return GameSpec(name, title, about, game, Score.POINTS, **fields)


def _minesweeper(level: str, rows: int, columns: int, mines: int, episodes: int) -> GameSpec:
    solvers = _baselines(
        "minesweeper.agents",
        single_point="SinglePoint",
        estimate="Estimate",
        exact="Exact",
        lookahead="Lookahead",
    )
    return GameSpec(
        f"minesweeper-{level}".rstrip("-"),
        f"Minesweeper{level.title()}",
        f"Open every safe cell of {rows}x{columns} with {mines} mines",
        "plygym.envs.games.minesweeper.game:Minesweeper",
        Score.WINS,
        {**_RANDOM, **solvers},
        ("random", *solvers),
        {"rows": rows, "columns": columns, "mines": mines},
        episodes=episodes,
    )


_SPECS = [
    GameSpec(
        "battleship",
        "Battleship",
        "Sink ten hidden ships, no two of which touch",
        "plygym.envs.games.battleship.game:Battleship",
        Score.SHOTS,
        _ATTACKS,
        ("random", "hunt-square", "hunt-linear", "hunt-random", "hunt-diagonal", "density"),
    ),
    GameSpec(
        "battleship-hasbro",
        "BattleshipHasbro",
        "Sink five hidden ships, which may touch",
        "plygym.envs.games.battleship.game:Battleship",
        Score.SHOTS,
        _ATTACKS,
        ("random", "hunt-square", "hunt-linear", "hunt-diagonal", "hunt-random", "density"),
        {"fleet": (5, 4, 3, 3, 2), "touching": True, "placement": "uniform"},
    ),
    GameSpec(
        "battleship-placement",
        "BattleshipPlacement",
        "Hide ten ships from an attacker",
        "plygym.envs.games.battleship.duel:Placement",
        Score.SHOTS_SURVIVED,
        {
            **_DUEL_AGENTS,
            **_baselines("battleship.duel", centre="Centre", side="Side", edges="Edges"),
        },
        ("centre", "random", "side", "edges", "robust"),
    ),
    GameSpec(
        "battleship-duel",
        "BattleshipDuel",
        "Place a fleet, and sink the other side's first",
        "plygym.envs.games.battleship.duel:Duel",
        Score.POINTS,
        _DUEL_AGENTS,
        ("random", "hunt-random", "density", "density:placement=edges"),
        players=2,
        episodes=2000,
    ),
    _minesweeper("", 9, 9, 10, episodes=10_000),
    _minesweeper("intermediate", 16, 16, 40, episodes=10_000),
    _minesweeper("expert", 16, 30, 99, episodes=2000),
    _board_game(
        "nim",
        "Nim",
        "Take stones from one heap; whoever takes the last one wins",
        "nim.game:Nim",
        "nim:HEURISTICS",
        agents={**_SEARCHES, **_baselines("nim", grundy="Grundy")},
        ladder=("random", "mcts:simulations=100", "grundy"),
        episodes=2000,
    ),
    _board_game(
        "tic-tac-toe",
        "TicTacToe",
        "Three in a row on a board of 3x3",
        "gomoku.game:Gomoku",
        "gomoku.heuristics:HEURISTICS",
        agents=_IN_A_ROW,
        ladder=("random", "mcts:simulations=30", "alphabeta:depth=9"),
        defaults={"rows": 3, "columns": 3, "connect": 3},
        episodes=2000,
    ),
    _board_game(
        "gomoku",
        "Gomoku",
        "Five or more in a row on a board of 15x15",
        "gomoku.game:Gomoku",
        "gomoku.heuristics:HEURISTICS",
        agents=_IN_A_ROW,
        ladder=("random", "priority:table=presentation", "priority", "imaginary", "threats"),
        opening=2,
    ),
    _board_game(
        "reversi",
        "Reversi",
        "Outflank the other side's discs, and end with the most",
        "reversi.game:Reversi",
        "reversi:HEURISTICS",
        agents={**_SEARCHES, **_baselines("reversi", greedy="Greedy", positional="Positional")},
        ladder=(
            "random",
            "positional",
            "alphabeta:depth=2",
            "alphabeta:depth=4",
            "alphabeta:nodes=50000",
        ),
        opening=4,
    ),
    _board_game(
        "draughts",
        "Draughts",
        "Russian draughts: men capture backwards, and kings fly",
        "draughts.game:Draughts",
        "draughts:HEURISTICS",
        agents=_SEARCHES,
        ladder=_DRAUGHTS_LADDER,
        opening=4,
    ),
    _board_game(
        "giveaway",
        "Giveaway",
        "Russian draughts in which the side that cannot move wins",
        "draughts.game:Giveaway",
        "draughts:GIVEAWAY_HEURISTICS",
        agents=_SEARCHES,
        ladder=_DRAUGHTS_LADDER,
        opening=4,
    ),
    _board_game(
        "checkers",
        "Checkers",
        "English draughts: men capture forwards, and kings take one step",
        "draughts.game:Checkers",
        "draughts:HEURISTICS",
        agents=_SEARCHES,
        # Short kings take many moves to win with, so the top rung must see further.
        ladder=(*_DRAUGHTS_LADDER[:-1], "alphabeta:nodes=300000"),
        episodes=40,
        opening=4,
    ),
    GameSpec(
        "prisoners-dilemma",
        "PrisonersDilemma",
        "Keep silent or inform, round after round",
        "plygym.envs.games.dilemma.game:Dilemma",
        Score.PAYOFF,
        {
            **_STRATEGIES,
            **_baselines("dilemma.strategies", memory_one="MemoryOne"),
            **_baselines("dilemma.bridge", axelrod="Axelrod"),
        },
        tuple(_STRATEGIES),
        players=2,
        simultaneous=True,
        episodes=2000,
    ),
    GameSpec(
        "colobok",
        "Colobok",
        "Reach the treasure in a maze before a monster reaches you",
        "plygym.envs.games.colobok.game:Colobok",
        Score.WINS,
        {
            **_RANDOM,
            **_baselines(
                "colobok.agents",
                shortest_path="ShortestPath",
                cautious="Cautious",
                planner="Planner",
            ),
        },
        ("random", "shortest-path", "cautious", "planner"),
        episodes=1000,
        earlier_versions=({"timeout_loses": False},),
    ),
]
GAMES = {game_spec.name: game_spec for game_spec in _SPECS}


def find_game(name: str) -> tuple[GameSpec, dict[str, Any]]:
    """The entry for a short name or an env id, and the options registered with that id."""
    if isinstance(name, str):
        if name in GAMES:
            return GAMES[name], {}
        spec = gym.registry.get(name.removeprefix("plygym:"))
        if spec is not None and spec.entry_point == SINGLE_ENV:
            options = dict(spec.kwargs)
            return GAMES[options.pop("game")], options
    raise unknown("game", name, GAMES)


def register_variant(env_id: str, game: str, /, **options: Any) -> None:
    """Register a game with `options` under an id of your own, which works wherever ours do."""
    game_spec, registered = find_game(game)
    keywords = {"game": game_spec.name, **registered, **options}
    # The env checks its calls itself, at less cost than Gymnasium's two wrappers.
    gym.register(
        env_id,
        SINGLE_ENV,
        vector_entry_point=VECTOR_ENV,
        kwargs=keywords,
        order_enforce=False,
        disable_env_checker=True,
    )
    if game_spec.players == 2:
        # In PettingZoo the caller moves for both sides.
        shared = {key: value for key, value in keywords.items() if key not in ("opponent", "seat")}
        pettingzoo.register("aec", env_id, AEC_ENV, kwargs=shared)
        if game_spec.simultaneous:
            pettingzoo.register("parallel", env_id, PARALLEL_ENV, kwargs=shared)
