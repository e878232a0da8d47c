"""Train an agent and print it beside the baselines: `python train.py GAME`, or `plygym train`."""

import sys

from plygym.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
