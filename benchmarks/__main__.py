import importlib
import os
import sys

NAMES = ("battleship", "minesweeper", "board_games", "dilemma", "colobok", "startup", "strength")

if __name__ == "__main__":
    # Before any library starts its threads, so that every peer gets one core too.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    chosen = sys.argv[1:] or NAMES
    if not set(chosen) <= set(NAMES):
        sys.exit(f"choose from: {', '.join(NAMES)}")
    print("| Case | plygym | Peer | Peer's | Ratio |\n|---|--:|---|--:|--:|")
    for name in chosen:
        importlib.import_module(f"benchmarks.{name}").main()
