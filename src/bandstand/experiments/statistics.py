"""The confidence interval of a success rate."""

from math import sqrt

Z_95 = 1.959963984540054
"""The normal distribution has 95% of its weight within so many deviations of its mean."""


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a rate of success. Unlike the normal one, it holds near 0 and 1."""
    if not trials:
        return 0.0, 1.0
    centre = successes + Z_95**2 / 2
    half = Z_95 * sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    low, high = (centre - half) / (trials + Z_95**2), (centre + half) / (trials + Z_95**2)
    return (low if successes else 0.0), (high if successes < trials else 1.0)
