"""`plygym tournament`."""

import math
from functools import partial
from typing import Annotated, Any

import typer

from plygym.cli import flags
from plygym.cli.output import announce_compiling, interval, print_json, print_table, progress_bar
from plygym.envs.catalogue import Score, find_game
from plygym.envs.options import parse_pairs


def tournament(
    game: flags.Game,
    agents: flags.Agents = None,
    episodes: Annotated[int | None, typer.Option(help="Games between each two agents.")] = None,
    seed: flags.Seed = 0,
    options: flags.Set = None,
    workers: flags.Workers = None,
    json: flags.Json = False,
) -> None:
    """Play all against all from both seats, and rate them."""
    from plygym.arena.tournament import tournament as play

    entry, given = find_game(game)[0], parse_pairs(options or [])
    names = agents or entry.ladder
    episodes = entry.episodes if episodes is None else episodes
    announce_compiling()
    with progress_bar() as bar:
        advance = partial(
            bar.advance, bar.add_task(game, total=math.comb(len(names), 2) * episodes)
        )
        played = play(game, names, episodes, seed, given, workers=workers, progress=advance)
    document = {
        "game": entry.id,
        "options": given,
        "seed": seed,
        "episodes": episodes,
        "score": entry.score.value,
        "standings": played.standings(),
        "agents": played.agents,
        "scores": played.scores.tolist(),
        "distinct": played.distinct.tolist(),
    }
    if json:
        print_json(document)
    else:
        _print(document)


def _print(document: dict[str, Any]) -> None:
    standings = document["standings"]
    counts = ["points", "wins", "draws", "losses", "distinct"]
    counts += ["illegal"] if any(row["illegal"] for row in standings) else []
    labels = [f"{place} {row['agent']}" for place, row in enumerate(standings, 1)]
    rows = [
        [
            label,
            f"{row['score']:.3f}",
            f"{row['rating']:+.0f}",
            interval(row["rating_low"], row["rating_high"], 0),
            *(row[name] for name in counts),
        ]
        for label, row in zip(labels, standings, strict=True)
    ]
    title = f"{document['game']}: {document['episodes']:,} games a pair, seed {document['seed']}"
    note = "Ratings are on the Elo scale, round 0. Points: 3 for a win, 1 for a draw."
    if document["score"] == Score.PAYOFF.value:
        note += "\nThey count who outscored whom, which is not the aim here: the score is."
    print_table(title, ["agent", "score", "rating", "95%", *counts], rows, note)
    order = [document["agents"].index(row["agent"]) for row in standings]
    rows = [
        [label, *("-" if i == j else f"{document['scores'][i][j]:.3f}" for j in order)]
        for label, i in zip(labels, order, strict=True)
    ]
    places = [str(place + 1) for place in range(len(order))]
    print_table("The row's score against the column", ["agent", *places], rows)
