"""Several agents on the same episodes, as a document and as tables."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from plygym.arena.evaluation import evaluate, match_config
from plygym.arena.reporting.tables import Plot, Table
from plygym.arena.result import Result
from plygym.arena.statistics import interval, student
from plygym.envs.core.spec import Score
from plygym.envs.resolver import resolve, seeds_of, with_each_seed

Document = dict[str, Any]

_PERCENTILES = ("p95", "p85", "p15", "p5")
_BINS = 40


def compare(
    game: str,
    agents: Mapping[str, Any],
    episodes: int | None,
    seed: int,
    options: dict[str, Any],
    workers: int | None,
    progress: Callable[[int], None],
) -> tuple[Document, list[Table]]:
    """Evaluate agent specs, given by their labels, and pair each with the best."""
    config = match_config(game, options)
    game_spec, briefing = config.game.spec, config.game.briefing()
    if config.opponent is not None:
        options = {**options, "opponent": config.opponent}
    seeds = {label: seeds_of(label, spec, game_spec.name) for label, spec in agents.items()}
    agents = with_each_seed(agents, game_spec.name)
    # All are built first, as a mistake in the last must not cost a long wait.
    abouts = {
        label: getattr(resolve(spec, briefing), "about", None) for label, spec in agents.items()
    }
    results = {
        label: evaluate(game, spec, episodes, seed, options, workers=workers, progress=progress)
        for label, spec in agents.items()
    }
    choose = min if game_spec.score.lower_is_better else max
    best = choose(results, key=lambda label: results[label].scores.mean())
    document = {
        "game": game_spec.id,
        "options": options,
        "seed": seed,
        "episodes": len(results[best].scores),
        "score": game_spec.score.value,
        "lower_is_better": game_spec.score.lower_is_better,
        "best": best,
        "results": [
            {
                "agent": label,
                **({"about": abouts[label]} if abouts[label] else {}),
                **result.summary(),
                "minus_best": result.minus(results[best])._asdict(),
            }
            for label, result in results.items()
        ],
    }
    tables = [_table(document, game_spec.score), _histograms(results, game_spec.score)]
    if spreads := {
        label: between_runs([results[run].scores.mean() for run in runs])
        for label, runs in seeds.items()
        if len(runs) > 1
    }:
        document["seeds"] = spreads
        tables.append(spread_table(spreads, game_spec.score))
    return document, tables


def between_runs(means: Sequence[float]) -> Document:
    """The spread of the mean scores of runs that differ only in their seed."""
    scores = np.array(means)
    spread = {"std": scores.std(ddof=1), "min": scores.min(), "max": scores.max()}
    return {"runs": len(scores), **student(scores)._asdict(), **spread}


def spread_table(spreads: Mapping[str, Document], score: Score) -> Table:
    form = f".{max(2, score.digits)}f"
    columns = {"agent": "", "runs": "d", "mean": form, "95%": "s"}
    rows = [
        [
            *(label, each["runs"], each["mean"]),
            interval(each["ci_low"], each["ci_high"], score.digits),
            *(each["std"], each["min"], each["max"]),
        ]
        for label, each in spreads.items()
    ]
    columns |= dict.fromkeys(("std", "min", "max"), form)
    return Table("The spread between runs", columns, rows, "The interval is over the runs' means.")


def _table(comparison: Document, score: Score) -> Table:
    results: Sequence[Document] = comparison["results"]
    counts = [
        name
        for name in ("illegal", "truncated", "approximated", "unreadable")
        if any(each.get(name) for each in results)
    ]
    # Percentiles say nothing of scores that are only wins, draws and losses.
    spread = {"std": ".1f", "within_std": ".0f", **dict.fromkeys(_PERCENTILES, "g")}
    if score.digits > 1:
        spread = {"seat0": ".3f", "seat1": ".3f", "distinct": "d"} if score is Score.POINTS else {}
    rows, form = [], f".{max(2, score.digits)}f"
    for each in results:
        gap, low, high = each["minus_best"].values()
        versus = format(gap, f"+{form}"), interval(low, high, score.digits)
        rows.append(
            [
                each["agent"],
                each["mean"],
                interval(each["ci_low"], each["ci_high"], score.digits),
                *(each[name] for name in spread),
                *(("best", "") if each["agent"] == comparison["best"] else versus),
                *(each.get(name) for name in counts),
            ]
        )
    columns = {"agent": "", "mean": form, "95%": "s"}
    columns |= {name.replace("within_std", "% in std"): each for name, each in spread.items()}
    columns |= {"vs best": "s", "its 95%": "s", **dict.fromkeys(counts, "d")}
    better = "fewer" if comparison["lower_is_better"] else "more"
    settings = "".join(f", {key}={value}" for key, value in comparison["options"].items())
    title = (
        f"{comparison['game']}{settings}: {comparison['score']} ({better} is better), "
        f"{comparison['episodes']:,} episodes, seed {comparison['seed']}"
    )
    notes = [f"{each['agent']}: {each['about']}." for each in results if "about" in each]
    return Table(
        title,
        columns,
        rows,
        "\n".join(["vs best: the mean difference on the same episodes.", *notes]),
        paired=("95%", "its 95%", "seat1"),
    )


def _histograms(results: Mapping[str, Result], score: Score) -> Table:
    low, high = (pick(pick(each.scores) for each in results.values()) for pick in (min, max))
    if score is Score.PAYOFF:
        width = (high - low) / _BINS or 1.0
    else:
        width = 0.5 if score is Score.POINTS else math.ceil((high - low + 1) / _BINS)
    edges = low + width * (np.arange(round((high - low) / width) + 2) - 0.5)
    shares = [
        100 * np.histogram(each.scores, edges)[0] / len(each.scores) for each in results.values()
    ]
    across = f"score ({score.value})"
    plot = Plot("Episodes by their score, %", across, list(results), as_steps=True)
    rows = np.column_stack([edges[:-1] + width / 2, *shares]).tolist()
    return Table(
        plot.title,
        {across: "g", **dict.fromkeys(results, ".1f")},
        rows,
        plots=[plot],
        is_printed=False,
    )
