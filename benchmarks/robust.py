"""The two `robust`s on seeds that the double oracle never saw. It measures play, and not time."""

import plygym
from benchmarks.harness import print_header, print_row
from plygym.arena.statistics import student
from plygym.envs.games.battleship.priors import equilibrium
from plygym.envs.registry import GAMES

_SEED = 1


def shots(attacker: str, placement: str, episodes: int) -> plygym.Result:
    return plygym.evaluate("battleship", attacker, episodes, _SEED, {"placement": placement})


def with_margin(mean: float, low: float, high: float) -> str:
    return f"{mean:.1f} ± {(high - low) / 2:.1f}"


def mean(result: plygym.Result) -> str:
    return with_margin(*(result.summary()[name] for name in ("mean", "ci_low", "ci_high")))


def main() -> None:
    print_header("Placement", "`robust`", "`posterior`")
    results = {"robust": [], "posterior": []}
    for placement in equilibrium()["shots"]:
        for attacker, each in results.items():
            each.append(shots(attacker, placement, 300))
        print_row(f"`{placement}`", *(mean(each[-1]) for each in results.values()))
    # The placements differ, but episode k of each has the same seed, so the two pair up.
    ours, theirs = (max(each, key=lambda result: result.scores.mean()) for each in results.values())
    print_row(
        "worst less worst, paired",
        with_margin(*student(ours.scores - theirs.scores)),
        "",
    )
    print_header("Attacker", "against the `robust` placement")
    for attacker in [*GAMES["battleship"].agents, "posterior:prior=robust", "pretrained"]:
        print_row(f"`{attacker}`", mean(shots(attacker, "robust", 600)))
