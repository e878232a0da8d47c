import importlib
import os
import sys

BESIDE_PEERS = (
    "battleship",
    "minesweeper",
    "board_games",
    "dilemma",
    "colobok",
    "strength",
    "tree_search",
    "records",
)
OTHERS = (
    "interfaces",
    "floors",
    "baselines",
    "workloads",
    "learning",
    "master",
    "memory",
    "startup",
    "robust",
    "axelrod_tournament",
)

if __name__ == "__main__":
    # Before any library starts its threads, so that every peer gets one core too.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    chosen = sys.argv[1:] or [*BESIDE_PEERS, *OTHERS]
    if not set(chosen) <= {*BESIDE_PEERS, *OTHERS}:
        sys.exit(f"choose from: {', '.join([*BESIDE_PEERS, *OTHERS])}")
    for name in chosen:
        if name in BESIDE_PEERS:
            print("\n| Case | plygym | Peer | Peer's | Ratio |\n|---|--:|---|--:|--:|")
        importlib.import_module(f"benchmarks.{name}").main()
