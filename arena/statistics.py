"""The Battleship paper's statistics, with 95% intervals."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

Array = np.ndarray[Any, Any]

PERCENTILES = (95, 85, 15, 5)


class Estimate(NamedTuple):
    """A mean and its 95% interval, which is NaN where one value cannot give any."""

    mean: float
    ci_low: float
    ci_high: float


def student(values: Array) -> Estimate:
    """The mean of independent values, with Student's interval."""
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, math.nan, math.nan)
    margin = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return Estimate(mean, mean - margin, mean + margin)


def wilson(share: float, trials: int) -> Estimate:
    """A share of wins, with Wilson's interval. A draw may count as half a win."""
    spread = float(stats.norm.ppf(0.975)) ** 2 / trials
    centre = (share + spread / 2) / (1 + spread)
    margin = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return Estimate(share, max(0.0, centre - margin), min(1.0, centre + margin))


def pair_means(values: Array) -> Array:
    """The mean of each two values in turn. An odd one at the end stands alone."""
    pairs = np.arange(len(values)) // 2
    return np.asarray(np.bincount(pairs, values) / np.bincount(pairs))


def describe(scores: Array) -> dict[str, float]:
    """The deviation, the percentage of games within one deviation of the mean, and percentiles."""
    deviation = float(scores.std(ddof=1)) if len(scores) > 1 else 0.0
    within = np.abs(scores - scores.mean()) <= deviation + 1e-12
    percentiles = np.percentile(scores, PERCENTILES, method="inverted_cdf").tolist()
    return {
        "std": deviation,
        "within_std": 100 * float(within.mean()),
        **{f"p{rank}": value for rank, value in zip(PERCENTILES, percentiles, strict=True)},
    }


def interval(low: float, high: float, digits: int) -> str:
    return "-" if math.isnan(low) else f"{low:.{digits}f}..{high:.{digits}f}"
