"""`plygym train`, which `train.py` also runs, and `plygym export`."""

import inspect
import math
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from plygym.agents.presets import preset
from plygym.agents.settings import GROWING_OPPONENTS, Settings, combine
from plygym.arena.context import RunContext, run_context, running_in, spread
from plygym.cli import flags
from plygym.cli.output import counting, progress_bar, say
from plygym.cli.reporting import Findings, Replay, measuring
from plygym.envs.core.options import check_int, parse_pairs, read_toml
from plygym.envs.core.seeds import checked_seed
from plygym.envs.core.spec import GameSpec
from plygym.envs.errors import InputError, import_extra
from plygym.envs.registry import find_game

if TYPE_CHECKING:
    from plygym.agents.algorithms.base import Trainer
    from plygym.agents.runs import Run

_ROOT = Path("runs")
_MOST_SEEDS = 1000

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
    game_spec, registered = find_game(game)
    given = {name: value for name, value in settings.items() if value is not None}
    pairs = [*(options or []), *([f"opponent={opponent}"] if opponent else [])]
    layers = [
        {"env": registered},
        read_toml(config) if config else {},
        {**given, "env": parse_pairs(pairs)},
    ]
    chosen, env_options = combine(
        preset(game_spec.name, given.get("algo", layers[1].get("algo"))), *layers
    )
    if resume and overwrite:
        raise InputError("--resume and --overwrite exclude each other")
    for module in ("plygym.agents.algorithms.sb3", "plygym.arena.reporting.plots"):
        import_extra(module, "train", "training")
    from plygym.agents import folders, runs
    from plygym.agents.outcome import matches_to_play, outcome
    from plygym.arena.evaluation import MOST_EPISODES
    from plygym.arena.reporting.plots import save_plots

    if episodes is not None:
        check_int("episodes", episodes, 1, MOST_EPISODES)
    wanted = _seeds_by_folder(seed, seeds)
    if resume:
        held = _resumed(game_spec, out, wanted, layers, device)
    else:
        planned = {
            name: runs.Run(game_spec.id, env_options, chosen, own or 0)
            for name, own in wanted.items()
        }
        held = _begun(game_spec, out, planned, overwrite, device)
    with held as (top, paths):
        to_go_on = f"plygym train {game_spec.name} --resume --out {shlex.quote(str(top))}"
        _learn(paths, device, to_go_on)
        total = matches_to_play(game_spec, len(paths)) * (episodes or game_spec.episodes)
        with counting("measuring", total) as advance:
            document, tables = outcome(paths, episodes, advance)
        save_plots(tables[-1:], top / folders.CURVES)
        document = {"run": str(top), "steps": runs.read_checkpoint(paths[-1]).steps, **document}
    replay = Replay(game_spec.id, paths[-1], 0, document["options"])
    return Findings(f"{game}: training", tables, replay, document)


def _seeds_by_folder(seed: int | None, seeds: int | None) -> dict[str, int | None]:
    """The name of each run's folder, and the seed that was asked of it."""
    from plygym.agents.folders import ITSELF

    first = None if seed is None else checked_seed(seed)
    if seeds is None:
        return {ITSELF: first}
    numbers = range(first or 0, (first or 0) + check_int("seeds", seeds, 1, _MOST_SEEDS))
    return {f"seed-{number}": number for number in numbers}


def _checked(run: "Run", folder: Path, device: str, resume: bool) -> "Trainer":
    from plygym.agents.algorithms.base import make_trainer

    return make_trainer(run, folder, "cpu" if run_context().executor else device, resume)


@contextmanager
def _begun(
    game_spec: GameSpec, out: Path | None, planned: dict[str, "Run"], overwrite: bool, device: str
) -> Iterator[tuple[Path, list[Path]]]:
    """Write new runs, and hold their folder."""
    from plygym.agents import folders

    def next_free() -> Path:
        return folders.numbered_folders(_ROOT, game_spec.name)[-1]

    top = out or next_free()
    later = (_checked(run, top, device, False).checkpoint() for run in planned.values())
    checkpoints = chain([next(later)], later)  # A mistake is found before anything is written.
    with folders.created(top, planned, checkpoints, overwrite, None if out else next_free) as made:
        yield made, [made / name for name in planned]


@contextmanager
def _resumed(
    game_spec: GameSpec,
    out: Path | None,
    wanted: dict[str, int | None],
    layers: list[dict[str, Any]],
    device: str,
) -> Iterator[tuple[Path, list[Path]]]:
    """Hold the folder of stored runs, and give them the steps that were asked for."""
    from plygym.agents import folders, runs

    *earlier, _ = folders.numbered_folders(_ROOT, game_spec.name)
    if out is None and not earlier:
        raise InputError(f"there is no run of {game_spec.name} in {_ROOT}; name one with --out")
    top = out or earlier[-1]
    if not folders.seed_folders(top) and not (top / runs.INCOMING).is_dir():
        runs.read_run(top)  # Not even a lock goes into a stranger's folder.
    with folders.claimed(top):
        if folders.ITSELF in wanted:
            wanted = {each.name: None for each in folders.seed_folders(top)} or wanted
        planned, is_longer = {}, False
        for name, seed in wanted.items():
            stored, checkpoint = runs.read_whole(top / name)
            run = planned[name] = _continued(stored, checkpoint.steps, game_spec, seed, layers)
            _checked(run, top / name, device, True)
            is_longer |= run != stored and run.settings.steps > checkpoint.steps
        folders.check_alike(planned)
        if is_longer:
            folders.replace_runs(top, [(name, run, None) for name, run in planned.items()])
        yield top, [top / name for name in planned]


def _continued(
    run: "Run", steps_done: int, game_spec: GameSpec, seed: int | None, layers: list[dict[str, Any]]
) -> "Run":
    """The stored run, with the steps that were asked for. Nothing else may change."""
    settings, options = combine({**asdict(run.settings), "env": run.env_options}, *layers)
    own, registered = find_game(run.env_id)
    stored = (
        {"game": own.id, "seed": run.seed, **asdict(run.settings)} | registered | run.env_options
    )
    asked = {
        "game": game_spec.id,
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
    has_moved_on = settings.imitation < 1 and 0 < run.last_imitation_step() < steps_done
    if has_moved_on and settings.steps != run.settings.steps:
        # Its share of the new steps would take the run back to imitating, and undo what followed.
        run = replace(run, imitation_steps=math.ceil(run.last_imitation_step()))
    return replace(run, settings=settings)


def _learn(folders: list[Path], device: str, to_go_on: str) -> None:
    from plygym.agents.algorithms.base import finish_run
    from plygym.agents.runs import read_checkpoint, read_run
    from plygym.arena.evaluation import match_config
    from plygym.arena.portable import portable

    if executor := run_context().executor:
        say(f"Training {len(folders)} runs on the cluster")
        run = read_run(folders[0])
        game = match_config(run.env_id, run.measured_options()).game
        sent = portable(game, run.env_options, run.settings.imitate, GROWING_OPPONENTS)
        jobs = [(folder.resolve(), device, None, sent) for folder in folders]
        try:
            with counting("runs", len(folders)) as advance:
                for _ in spread(finish_run, jobs, executor):
                    advance(1)
        except KeyboardInterrupt:
            say(f"The workers stop and save. To go on:\n{to_go_on}")
            raise
        return
    for folder in folders:
        total, steps = read_run(folder).settings.steps, read_checkpoint(folder).steps
        say(f"Training from step {steps:,} to {total:,} in {folder}")
        try:
            with progress_bar() as bar, running_in(RunContext()):
                task = bar.add_task("training", total=total, completed=steps)

                def show(
                    steps: int, score: float | None, task: Any = task, total: int = total
                ) -> None:
                    about = "training" if score is None else f"training, score {score:.2f}"
                    bar.update(task, completed=min(steps, total), description=about)

                finish_run(folder, device, show)
        except KeyboardInterrupt:
            say(f"Stopped at step {read_checkpoint(folder).steps:,}. To go on:\n{to_go_on}")
            raise


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    out: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make.")],
    half: Annotated[bool, typer.Option("--half", help="Round the weights to 16 bits.")] = False,
    overwrite: _Overwrite = False,
) -> None:
    """Copy a run without its logs and its optimizer's state, to pass on or to ship."""
    import_extra("plygym.agents.folders", "train", "exporting").export(run, out, half, overwrite)
