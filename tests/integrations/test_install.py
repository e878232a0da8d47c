"""The committed tree, installed outside the checkout."""

import hashlib
import shutil
import subprocess
import sys

from tests.support import ROOT

EVERY_BASELINE = """
import importlib.util, agents, envs, plygym
from plygym.envs.registry import GAMES
assert not importlib.util.find_spec("torch")
for spec in GAMES.values():
    for name in set(spec.agents) - {"axelrod", "engine"}:
        assert plygym.evaluate(spec.id, name, 2).illegal == 0
print(plygym.evaluate(envs.LAKE, "chequered", 10).scores.mean())
"""


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_from_a_wheel_and_from_a_git_url(tmp_path):
    project = shutil.copytree(ROOT / "examples/own_project", tmp_path / "project")
    python, url = tmp_path / "venv/bin/python", f"git+file://localhost{ROOT}"
    pip = python, "-m", "pip", "install", "--constraint", ROOT / "constraints.txt"

    def installed():
        files = tmp_path.glob("venv/lib/*/site-packages/plygym/**/*.*")
        return {
            each: hashlib.sha256(each.read_bytes()).digest()
            for each in files
            if "__pycache__" not in each.parts
        }

    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("git", "clone", ROOT, "source", cwd=tmp_path)
    run(python, "-m", "pip", "wheel", "--no-deps", "./source", cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    run(*pip, wheel, cwd=project)
    from_wheel = installed()
    assert 12 <= float(run(python, "-c", EVERY_BASELINE, cwd=project)) < 96
    run(python, "-m", "pip", "uninstall", "--yes", "plygym", cwd=project)
    run(*pip, f"plygym[train] @ {url}", cwd=project)
    assert installed() == from_wheel  # So what ran from the one runs from the other.
    table = run(
        python.with_name("plygym"), "train", "nim", "--steps", 4096, "--episodes", 10, cwd=project
    )
    assert "trained (nim-1)" in table
