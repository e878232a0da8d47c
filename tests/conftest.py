import os
import signal

import pytest
from hypothesis import settings

from plygym.envs import registry
from tests.support import Cli

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # The tests run side by side, a core each.
# A shell starts a background job with Ctrl-C ignored, and commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The first example of a test may wait for Numba, so there is no deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli(capsys)


@pytest.fixture(autouse=True)
def _own_games_and_agents_are_forgotten(monkeypatch):
    monkeypatch.setattr(registry, "_agents", {None: {}})
    yield
    registry.NETWORKS.clear()
    for name in registry.GAMES.keys() - registry.BUILT_IN:
        del registry.GAMES[name]
