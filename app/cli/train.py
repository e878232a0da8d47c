"""`plygym train`, which `train.py` also runs, and `plygym export`."""

import inspect
import shlex
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plygym.agents.presets import preset
from plygym.agents.settings import Settings, combine
from plygym.arena.venue import Venue, held_at, spread, venue
from plygym.cli import flags
from plygym.cli.outlets import Findings, Replay, measuring
from plygym.cli.output import counting, progress_bar, say
from plygym.envs.catalogue import find_game
from plygym.envs.errors import InputError, import_extra
from plygym.envs.options import parse_pairs, read_toml, whole
from plygym.envs.seeds import checked_seed

if TYPE_CHECKING:
    from plygym.agents.runs import Run

_ROOT = Path("runs")
_MOST_SEEDS = 1000
_CURVES = "curves.png"

_Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the run that is there.")]


def _with_a_flag_for_each_setting(command: Callable[..., Findings]) -> Callable[..., Findings]:
    *named, _ = inspect.signature(command).parameters.values()
    for setting in fields(Settings):
        flag = typer.Option(help=f"Setting: {setting.metadata['help']}.")
        annotation = Annotated[setting.type | None, flag]  # type: ignore[name-defined]
        kind = inspect.Parameter.KEYWORD_ONLY
        named.append(inspect.Parameter(setting.name, kind, default=None, annotation=annotation))
    command.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    return command


@measuring()
@_with_a_flag_for_each_setting
def train(
    game: flags.Game,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. Default: runs/GAME-N.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Decides the whole run. Default: 0.")] = None,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", help="Train N runs, in DIR/seed-S, from --seed on.")
    ] = None,
    opponent: Annotated[
        str | None, typer.Option(metavar="AGENT", help="An agent, ladder (a curriculum), or self.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")
    ] = None,
    options: flags.Set = None,
    device: Annotated[str, typer.Option(help="cpu, cuda, or another of torch's.")] = "cpu",
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in --out, or the game's latest.")
    ] = False,
    overwrite: _Overwrite = False,
    episodes: flags.Episodes = None,
    **settings: Any,
) -> Findings:
    """Train an agent, save it, and measure it beside the baselines on boards it never saw.

    Flags override the --config file, which overrides the game's preset.
    """
    entry, registered = find_game(game)
    given = {name: value for name, value in settings.items() if value is not None}
    pairs = [*(options or []), *([f"opponent={opponent}"] if opponent else [])]
    layers = [
        {"env": registered},
        read_toml(config) if config else {},
        {**given, "env": parse_pairs(pairs)},
    ]
    chosen, env_options = combine(
        preset(entry.name, given.get("algo", layers[1].get("algo"))), *layers
    )
    if resume and overwrite:
        raise InputError("--resume and --overwrite exclude each other")
    for module in ("plygym.agents.training", "tensorboard", "plygym.arena.plots"):
        import_extra(module, "train", "training")
    from plygym.agents import runs
    from plygym.agents.outcome import matches_to_play, outcome
    from plygym.agents.trainer import make_trainer
    from plygym.arena.evaluation import MOST_EPISODES
    from plygym.arena.plots import save_plots

    if episodes is not None:
        whole("episodes", episodes, 1, MOST_EPISODES)
    *earlier, free = runs.numbered_folders(_ROOT, entry.name)
    if resume and out is None and not earlier:
        raise InputError(f"there is no run of {entry.name} in {_ROOT}; name one with --out")
    top = out or (earlier[-1] if resume else free)
    folders = _folders(top, seed, seeds, resume)
    # Every run is checked before any is written.
    if resume:
        planned = [
            _continued(runs.read_run(folder), entry.id, own, layers)
            for folder, own in folders.items()
        ]
    else:
        planned = [runs.Run(entry.id, env_options, chosen, own or 0) for own in folders.values()]
        for folder in folders:
            runs.check_free(folder, overwrite)
    for folder, run in zip(folders, planned, strict=True):
        trainer = make_trainer(run, folder, "cpu" if venue().executor else device, resume)
        if not resume:
            runs.create(folder, run, trainer.checkpoint(), overwrite)
        elif run.settings.steps > trainer.steps:
            runs.write_run(folder, run)
    _learn(
        list(folders), device, f"plygym train {entry.name} --resume --out {shlex.quote(str(top))}"
    )

    total = matches_to_play(entry, len(folders)) * (episodes or entry.episodes)
    with counting("measuring", total) as advance:
        document, tables = outcome(list(folders), episodes, advance)
    save_plots(tables[-1:], top / _CURVES)
    document = {"run": str(top), "steps": runs.read_checkpoint(folder).steps, **document}
    return Findings(
        f"{game}: training", tables, Replay(entry.id, folder, 0, document["options"]), document
    )


def _folders(
    top: Path, seed: int | None, seeds: int | None, resume: bool
) -> dict[Path, int | None]:
    """Each run's folder, and the seed that was asked of it."""
    first = None if seed is None else checked_seed(seed)
    if seeds is None:
        stored = sorted(top.glob("seed-*/run.json")) if resume else []
        return {record.parent: None for record in stored} or {top: first}
    if any(each.name != _CURVES and not each.match("*seed-*") for each in top.glob("*")):
        raise InputError(f"{top} holds other files than runs of --seeds; choose another --out")
    numbers = range(first or 0, (first or 0) + whole("seeds", seeds, 1, _MOST_SEEDS))
    return {top / f"seed-{number}": number for number in numbers}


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


def _learn(folders: list[Path], device: str, to_go_on: str) -> None:
    from plygym.agents.runs import read_checkpoint, read_run
    from plygym.agents.trainer import finish_run

    if executor := venue().executor:
        say(f"Training {len(folders)} runs on the cluster")
        with counting("runs", len(folders)) as advance:
            for _ in spread(
                finish_run, [(folder.resolve(), device) for folder in folders], executor
            ):
                advance(1)
        return
    for folder in folders:
        total, steps = read_run(folder).settings.steps, read_checkpoint(folder).steps
        say(f"Training from step {steps:,} to {total:,} in {folder}")
        try:
            with progress_bar() as bar, held_at(Venue()):
                task = bar.add_task("training", total=total, completed=steps)

                def show(
                    steps: int, score: float | None, task: Any = task, total: int = total
                ) -> None:
                    about = "training" if score is None else f"training, score {score:.2f}"
                    bar.update(task, completed=min(steps, total), description=about)

                finish_run(folder, device, show)
        except KeyboardInterrupt:
            say(f"Stopped at step {read_checkpoint(folder).steps:,}. To go on: {to_go_on}")
            raise


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    out: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make.")],
    half: Annotated[bool, typer.Option("--half", help="Round the weights to 16 bits.")] = False,
    overwrite: _Overwrite = False,
) -> None:
    """Copy a run without its logs and its optimizer's state, to pass on or to ship."""
    import_extra("plygym.agents.runs", "train", "exporting").export(run, out, half, overwrite)
