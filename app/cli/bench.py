"""`plygym bench`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from plygym.cli import flags
from plygym.cli.output import announce_compiling, interval, print_json, print_table, progress_bar
from plygym.envs.agent import resolve
from plygym.envs.catalogue import find_game
from plygym.envs.options import parse_pairs

_PERCENTILES = ("p95", "p85", "p15", "p5")


def bench(
    game: flags.Game,
    agents: flags.Agents = None,
    episodes: flags.Episodes = None,
    seed: flags.Seed = 0,
    options: flags.Set = None,
    workers: flags.Workers = None,
    json: flags.Json = False,
) -> None:
    """Measure agents on the same episodes, and show their paired differences from the best."""
    names = agents or find_game(game)[0].ladder
    announce_compiling()
    specs = {name: name for name in names}
    comparison = compare(game, specs, episodes, seed, parse_pairs(options or []), workers)
    if json:
        print_json(comparison)
    else:
        print_comparison(comparison)


def compare(
    game: str,
    agents: Mapping[str, Any],
    episodes: int | None,
    seed: int,
    options: dict[str, Any],
    workers: int | None = None,
) -> dict[str, Any]:
    """Evaluate agent specs, given by their labels, and return the document that `--json` prints."""
    # Imported here so that `plygym --help` and `plygym list` start without Numba.
    from plygym.arena.evaluation import evaluate
    from plygym.envs.engine import Setup

    built = Setup.parse(game, options).game
    entry = built.entry
    for spec in agents.values():
        resolve(spec, built.briefing())  # A mistake in the last agent must not cost a long wait.
    episodes = entry.episodes if episodes is None else episodes
    results = {}
    with progress_bar() as bar:
        task = bar.add_task("", total=episodes * len(agents))
        advance = partial(bar.advance, task)
        for label, spec in agents.items():
            bar.update(task, description=label)
            results[label] = evaluate(
                game, spec, episodes, seed, options, workers=workers, progress=advance
            )
    choose = min if entry.score.lower_is_better else max
    best = choose(results, key=lambda label: results[label].scores.mean())
    return {
        "game": entry.id,
        "options": options,
        "seed": seed,
        "episodes": episodes,
        "score": entry.score.value,
        "lower_is_better": entry.score.lower_is_better,
        "best": best,
        "results": [
            {
                "agent": label,
                **result.summary(),
                "minus_best": result.minus(results[best])._asdict(),
            }
            for label, result in results.items()
        ],
    }


def print_comparison(comparison: dict[str, Any]) -> None:
    results: Sequence[dict[str, Any]] = comparison["results"]
    counts = [name for name in ("illegal", "truncated") if any(each[name] for each in results)]
    headers = ["agent", "mean", "95%", "std", "in std", *_PERCENTILES, "vs best", "95%", *counts]
    rows = []
    for each in results:
        gap, low, high = each["minus_best"].values()
        is_best = each["agent"] == comparison["best"]
        rows.append(
            [
                each["agent"],
                f"{each['mean']:.2f}",
                interval(each["ci_low"], each["ci_high"], 1),
                f"{each['std']:.1f}",
                f"{each['within_std']:.0f}%",
                *(f"{each[name]:g}" for name in _PERCENTILES),
                *(("best", "") if is_best else (f"{gap:+.2f}", interval(low, high, 1))),
                *(each[name] for name in counts),
            ]
        )
    better = "fewer" if comparison["lower_is_better"] else "more"
    settings = "".join(f", {key}={value}" for key, value in comparison["options"].items())
    title = (
        f"{comparison['game']}{settings}: {comparison['score']} ({better} is better), "
        f"{comparison['episodes']:,} episodes, seed {comparison['seed']}"
    )
    print_table(title, headers, rows, "vs best: the mean difference on the same episodes.")
