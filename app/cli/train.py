"""`plygym train`, which `train.py` also runs."""

import inspect
import shlex
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plygym.agents.settings import PRESETS, Settings, combine
from plygym.cli import flags
from plygym.cli.bench import compare, print_comparison
from plygym.cli.output import announce_compiling, print_json, progress_bar, say
from plygym.envs.catalogue import find_game
from plygym.envs.errors import InputError, import_extra
from plygym.envs.options import parse_pairs, read_toml, whole
from plygym.envs.seeds import checked_seed

if TYPE_CHECKING:
    from plygym.agents.runs import Run
    from plygym.agents.training import Trainer

_ROOT = Path("runs")


def train(
    game: flags.Game,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. Default: runs/GAME-N.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Decides the whole run. Default: 0.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")
    ] = None,
    options: flags.Set = None,
    device: Annotated[str, typer.Option(help="cpu, cuda, or another of torch's.")] = "cpu",
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in --out, or the game's latest.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the run in --out.")
    ] = False,
    episodes: flags.Episodes = None,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Train an agent, save it, and measure it beside the baselines on boards it never saw.

    Flags override the --config file, which overrides the game's preset.
    """
    entry, registered = find_game(game)
    given = {name: value for name, value in settings.items() if value is not None}
    layers = [
        {"env": registered},
        read_toml(config) if config else {},
        {**given, "env": parse_pairs(options or [])},
    ]
    preset_settings, env_options = combine(PRESETS.get(entry.name, {}), *layers)
    if resume and overwrite:
        raise InputError("--resume and --overwrite exclude each other")
    training = import_extra("plygym.agents.training", "train", "training")
    import_extra("tensorboard", "train", "training")
    from plygym.agents import runs
    from plygym.arena.evaluation import MOST_EPISODES, match_setup

    if episodes is not None:
        whole("episodes", episodes, 1, MOST_EPISODES)
    announce_compiling()
    *earlier, free = runs.numbered_folders(_ROOT, entry.name)
    if resume and out is None and not earlier:
        raise InputError(f"there is no run of {entry.name} in {_ROOT}; name one with --out")
    folder = out or (earlier[-1] if resume else free)
    if resume:
        run = _continued(runs.read_run(folder), entry.id, seed, layers)
        trainer = training.Trainer(run, folder, device, resume=True)
        if run.settings.steps > trainer.steps:
            runs.write_run(folder, run)
    else:
        runs.check_free(folder, overwrite)
        match_setup(entry.id, env_options)  # What cannot be measured is not worth training.
        run = runs.Run(entry.id, env_options, preset_settings, checked_seed(seed or 0))
        trainer = training.Trainer(run, folder, device)
        runs.create(folder, run, trainer.checkpoint(), overwrite)
    _learn(trainer, entry.name)

    agents = {name: name for name in entry.ladder} | {f"trained ({folder.name})": folder}
    comparison = compare(entry.id, agents, episodes, 0, run.env_options)
    if json:
        print_json({"run": str(folder), "steps": trainer.steps, **comparison})
    else:
        print_comparison(comparison)


def _continued(run: "Run", env_id: str, seed: int | None, layers: list[dict[str, Any]]) -> "Run":
    """The stored run, with the steps that were asked for. Nothing else may change."""
    settings, options = combine({**asdict(run.settings), "env": run.env_options}, *layers)
    stored = {"game": run.env_id, "seed": run.seed, **asdict(run.settings), **run.env_options}
    asked = {
        "game": env_id,
        "seed": run.seed if seed is None else seed,
        **asdict(settings),
        **options,
    }
    for name, value in asked.items():
        if name != "steps" and value != stored.get(name):
            raise InputError(
                f"--resume cannot change {name}: the run has {stored.get(name, 'its default')}, "
                f"not {value}"
            )
    return replace(run, settings=settings)


def _learn(trainer: "Trainer", game: str) -> None:
    total, folder = trainer.run.settings.steps, trainer.folder
    say(f"Training {game} from step {trainer.steps:,} to {total:,} in {folder}")
    try:
        with progress_bar() as bar:
            task = bar.add_task("training", total=total, completed=trainer.steps)

            def show(steps: int, score: float | None) -> None:
                about = "training" if score is None else f"training, score {score:.2f}"
                bar.update(task, completed=min(steps, total), description=about)

            trainer.learn(show)
    except KeyboardInterrupt:
        command = f"plygym train {game} --resume --out {shlex.quote(str(folder))}"
        say(f"Stopped at step {trainer.steps:,}. To go on: {command}")
        raise


def _with_a_flag_for_each_setting() -> inspect.Signature:
    *named, _ = inspect.signature(train).parameters.values()
    for setting in fields(Settings):
        flag = typer.Option(help=f"Setting: {setting.metadata['help']}.")
        annotation = Annotated[setting.type | None, flag]  # type: ignore[name-defined]
        kind = inspect.Parameter.KEYWORD_ONLY
        named.append(inspect.Parameter(setting.name, kind, default=None, annotation=annotation))
    return inspect.Signature(named)


train.__signature__ = _with_a_flag_for_each_setting()  # type: ignore[attr-defined]
