"""A run's folder: `run.json`, `weights.safetensors` and TensorBoard's logs. None of it is code."""

import json
import os
import re
import shutil
import uuid
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from plygym.agents.settings import Settings
from plygym.envs.catalogue import find_game
from plygym.envs.errors import InputError
from plygym.envs.seeds import checked_seed

FORMAT = 1
RECORD, WEIGHTS, LOGS = "run.json", "weights.safetensors", "tensorboard"

Tensors = dict[str, torch.Tensor]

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


@dataclass(frozen=True)
class Checkpoint:
    """All that changes during a run. It is one file, so it is always replaced as a whole."""

    steps: int
    network: Tensors
    optimizer: Tensors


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
        tensors = safetensors.torch.load(path.read_bytes())
        steps = int(tensors["steps"])
    except (safetensors.SafetensorError, KeyError) as error:
        raise InputError(f"{path} is cut off or damaged: {error}") from None
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path} is damaged: it holds numbers that are not finite")
    return Checkpoint(steps, _part(tensors, "network."), _part(tensors, "optimizer."))


def _part(tensors: Tensors, prefix: str) -> Tensors:
    return {name[len(prefix) :]: each for name, each in tensors.items() if name.startswith(prefix)}


def write_run(folder: Path, run: Run) -> None:
    _replace(
        folder / RECORD, (json.dumps({"format": FORMAT, **asdict(run)}, indent=2) + "\n").encode()
    )


def write_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    tensors = {"steps": torch.tensor(checkpoint.steps)}
    for part in ("network", "optimizer"):
        for name, tensor in getattr(checkpoint, part).items():
            tensors[f"{part}.{name}"] = tensor.detach().cpu().contiguous()
    _replace(folder / WEIGHTS, safetensors.torch.save(tensors))


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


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
