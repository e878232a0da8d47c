"""A run's folder: `run.json`, `weights.safetensors` and TensorBoard's logs. None of it is code."""

import json
import re
import shutil
import uuid
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from plygym.agents.settings import GROWING_OPPONENTS, Settings
from plygym.envs.catalogue import find_game
from plygym.envs.entry import Score
from plygym.envs.errors import InputError
from plygym.envs.files import write_whole
from plygym.envs.seeds import checked_seed

FORMAT = 1
RECORD, WEIGHTS, LOGS = "run.json", "weights.safetensors", "tensorboard"

Tensors = dict[str, np.ndarray[Any, Any]]

_PARTS = ("network", "optimizer", "notes")
_PACKAGES = ("plygym", "gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass(frozen=True)
class Run:
    """What is needed to repeat a run."""

    env_id: str
    env_options: dict[str, Any]
    settings: Settings
    seed: int
    versions: dict[str, str] = field(
        default_factory=lambda: {name: version(name) for name in _PACKAGES}, compare=False
    )

    def measured_options(self) -> dict[str, Any]:
        """The game's options, with a fixed opponent where training had a changing one."""
        options, entry = dict(self.env_options), find_game(self.env_id)[0]
        if options.get("opponent") in GROWING_OPPONENTS:
            if entry.players == 1:
                raise InputError(f"opponent {options['opponent']} is for two-player games")
            options["opponent"] = entry.ladder[1] if entry.score is Score.POINTS else "random"
        return options


@dataclass(frozen=True)
class Checkpoint:
    """All that changes during a run. It is one file, so it is always replaced as a whole."""

    steps: int
    network: Tensors
    optimizer: Tensors
    notes: Tensors
    """The learning curve, and the rung of a curriculum."""

    def fill(self, weights: Tensors, folder: Path) -> None:
        """Copy the stored weights into arrays of the same names and shapes."""
        shapes = [
            {name: each.shape for name, each in side.items()} for side in (weights, self.network)
        ]
        if shapes[0] != shapes[1]:
            raise InputError(
                f"{folder / WEIGHTS} does not fit the network in its record, on this board"
            )
        for name, array in weights.items():
            array[...] = self.network[name]


def read_run(folder: Path) -> Run:
    path = folder / RECORD
    if not path.is_file():
        raise InputError(f"{folder} is not a run's folder: it has no {RECORD}")
    try:
        record = json.loads(path.read_text(encoding="utf-8-sig"))
        if record["format"] != FORMAT:
            raise InputError(f"its format is {record['format']!r}, and this plygym reads {FORMAT}")
        find_game(record["env_id"])
        settings = Settings.parse("training", record["settings"])
        seed = checked_seed(record["seed"])
        return Run(
            record["env_id"], dict(record["env_options"]), settings, seed, record["versions"]
        )
    except (ValueError, KeyError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} cannot be read: {cause}") from None


def read_checkpoint(folder: Path) -> Checkpoint:
    path = folder / WEIGHTS
    if not path.is_file():
        raise InputError(f"the run in {folder} has no {WEIGHTS}")
    try:
        tensors = safetensors.numpy.load(path.read_bytes())
        steps = int(tensors["steps"])
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"{path} is cut off or damaged: {error}") from None
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise InputError(f"{path} is damaged: it holds numbers that are not finite")
    return Checkpoint(steps, *(_part(tensors, f"{part}.") for part in _PARTS))


def _part(tensors: Tensors, prefix: str) -> Tensors:
    return {name[len(prefix) :]: each for name, each in tensors.items() if name.startswith(prefix)}


def write_run(folder: Path, run: Run) -> None:
    write_whole(
        folder / RECORD, (json.dumps({"format": FORMAT, **asdict(run)}, indent=2) + "\n").encode()
    )


def write_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    tensors = {"steps": np.array(checkpoint.steps)}
    for part in _PARTS:
        for name, tensor in getattr(checkpoint, part).items():
            tensors[f"{part}.{name}"] = tensor
    write_whole(folder / WEIGHTS, safetensors.numpy.save(tensors))


def numbered_folders(root: Path, game: str) -> list[Path]:
    """A game's default folders under `root`, oldest first, and then the next free one."""
    matches = (re.fullmatch(rf"{game}-([0-9]+)", path.name) for path in root.glob(f"{game}-*"))
    numbers = sorted(int(match[1]) for match in matches if match)
    return [root / f"{game}-{number}" for number in [*numbers, max(numbers, default=0) + 1]]


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse a folder in which a new run would destroy something unasked."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder} exists and is not a run's folder; choose another --out")
    if not overwrite:
        raise InputError(f"{folder} holds a run already; add --resume or --overwrite")


def create(folder: Path, run: Run, checkpoint: Checkpoint, overwrite: bool) -> None:
    """Make a run's folder. It appears whole or not at all."""
    check_free(folder, overwrite)
    if folder.exists():
        # The folder may hold files of the user's, or be a mount, so it stays. The record goes
        # first and comes last, so that it never stands beside another run's weights.
        (folder / RECORD).unlink(missing_ok=True)
        if (folder / LOGS).exists():
            shutil.rmtree(folder / LOGS)
        draft = folder
    else:
        draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}")
        draft.mkdir(parents=True)
    write_checkpoint(draft, checkpoint)
    write_run(draft, run)
    if draft != folder:
        draft.rename(folder)


def export(source: Path, folder: Path, half: bool, overwrite: bool) -> None:
    """Copy a run without what only training needs, and if `half` with 16 bits a weight."""
    run, checkpoint = read_run(source), read_checkpoint(source)
    if folder.resolve() == source.resolve():
        raise InputError("a run cannot be exported over itself")
    if (folder / RECORD).exists() and not overwrite:
        raise InputError(f"{folder} holds a run already; add --overwrite")
    weights = checkpoint.network
    if half:
        weights = {name: each.clip(-6e4, 6e4).astype(np.float16) for name, each in weights.items()}
    create(folder, run, replace(checkpoint, network=weights, optimizer={}), overwrite)
