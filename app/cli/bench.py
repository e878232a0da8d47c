"""`plygym bench`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from plygym.cli import flags
from plygym.cli.output import announce_compiling, interval, print_json, print_table, progress_bar
from plygym.envs.agent import resolve
from plygym.envs.catalogue import Score, find_game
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
    from plygym.arena.evaluation import evaluate, match_setup

    setup = match_setup(game, options)
    built, entry = setup.game, setup.game.entry
    if entry.players == 2:
        options = {**options, "opponent": setup.opponent}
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
    counts = [
        name
        for name in ("illegal", "truncated", "approximated")
        if any(each.get(name) for each in results)
    ]
    # Percentiles say nothing of scores that are only wins, draws and losses.
    spread = {"std": ".1f", "within_std": ".0f", **dict.fromkeys(_PERCENTILES, "g")}
    digits = 1
    if comparison["score"] != Score.SHOTS.value:
        digits, spread = 3, {}
    if comparison["score"] == Score.POINTS.value:
        spread = {"seat0": ".3f", "seat1": ".3f", "distinct": "d"}
    titles = [name.replace("within_std", "% in std") for name in spread]
    headers = ["agent", "mean", "95%", *titles, "vs best", "95%", *counts]
    rows = []
    for each in results:
        gap, low, high = each["minus_best"].values()
        versus = f"{gap:+.{max(2, digits)}f}", interval(low, high, digits)
        rows.append(
            [
                each["agent"],
                f"{each['mean']:.{max(2, digits)}f}",
                interval(each["ci_low"], each["ci_high"], digits),
                *(format(each[name], form) for name, form in spread.items()),
                *(("best", "") if each["agent"] == comparison["best"] else versus),
                *(each.get(name, "") for name in counts),
            ]
        )
    better = "fewer" if comparison["lower_is_better"] else "more"
    settings = "".join(f", {key}={value}" for key, value in comparison["options"].items())
    title = (
        f"{comparison['game']}{settings}: {comparison['score']} ({better} is better), "
        f"{comparison['episodes']:,} episodes, seed {comparison['seed']}"
    )
    print_table(title, headers, rows, "vs best: the mean difference on the same episodes.")
