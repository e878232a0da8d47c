"""GTP with another project's program: Debian's package `grhino`."""

import os
import shutil

import pytest

import plygym

PROGRAM = shutil.which("gtp-rhino", path=os.environ["PATH"] + ":/usr/games")
RHINO = f"engine:command={PROGRAM} --level=1"


@pytest.mark.parametrize("batch_size", [1, 16])
def test_rhino_plays_whole_games_from_either_seat(batch_size):
    """`random` often has to pass, and rhino refuses to hear of that."""
    assert PROGRAM, "install grhino"
    result = plygym.evaluate("reversi", RHINO, 40, batch_size=batch_size)
    assert (result.illegal, result.scores.mean() > 0.9) == (0, True)


def test_rhino_has_its_place_in_a_tournament():
    played = plygym.tournament("reversi", {"rhino": RHINO, "a": "greedy", "b": "master"}, 20)
    assert played.scores[0, 1] > 0.8 > 0.2 > played.scores[0, 2]
