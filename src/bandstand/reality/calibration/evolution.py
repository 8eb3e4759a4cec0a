"""CMA-ES and differential evolution: searches without derivatives, for costs that are ragged, as contact's are.

Both follow from their seed and the costs alone, so a search resumes by being run again on remembered costs.
"""

import warnings
from collections.abc import Callable, Sequence
from math import log

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.support.extras import missing

Costs = Callable[[Sequence[Array]], list[float]]
"""From places in the unit box to costs, of which infinity is the worst."""

_CLOSE = 2e-3
"""A population that spans less than this share of every range has converged."""


def require_cma() -> None:
    """Raise an `InputError` that says how to install the package cma, if it is missing."""
    try:
        with warnings.catch_warnings(action="ignore"):
            import cma  # noqa: F401
    except ImportError:
        raise missing("cma", "CMA-ES needs the package cma") from None


def cma_es(costs: Costs, start: Array, *, evaluations: int, seed: int) -> None:
    """Hansen's covariance matrix adaptation. `costs` sees every candidate, and so knows the best."""
    require_cma()
    import cma

    count, generator = len(start), np.random.default_rng(seed)
    options = {
        "bounds": [0.0, 1.0],
        "popsize": 2 * ((5 + int(3 * log(count))) // 2) + 2,
        "randn": lambda *shape: generator.standard_normal(shape),
        "seed": np.nan,
        "tolx": _CLOSE,
        "tolflatfitness": 5,
        "verbose": -9,
        "signals_filename": "",
    }
    with warnings.catch_warnings(action="ignore"):
        # The package wants two dimensions or more. One that is added has no effect.
        search = cma.CMAEvolutionStrategy(np.r_[np.clip(start, 0.1, 0.9), [0.5] * (count == 1)], 0.25, options)
        while not search.stop() and (not search.countevals or search.countevals + search.popsize <= evaluations):
            asked = search.ask()
            places = np.clip(asked, 0.0, 1.0)[:, :count]
            found = np.minimum(costs(list(places)), 1e100)
            search.tell(asked, found.tolist())
            if np.ptp(places, axis=0).max() < _CLOSE:
                break


def differential_evolution(costs: Costs, start: Array, *, evaluations: int, seed: int) -> None:
    """Storn and Price's method, from SciPy."""
    from scipy.optimize import differential_evolution as evolve

    count = len(start)
    size = max(min(8 * count, evaluations // 10), 6)
    generator = np.random.default_rng(seed)
    population = (np.array([generator.permutation(size) for _ in range(count)]).T + 0.5) / size
    population[0] = start
    evolve(
        lambda places: np.minimum(costs(list(places.T)), 1e100),
        [(0.0, 1.0)] * count,
        init=population,
        maxiter=max(evaluations // size - 1, 0),
        tol=0,
        atol=-1,
        callback=lambda intermediate_result: bool(np.ptp(intermediate_result.population, axis=0).max() < _CLOSE),
        seed=generator,
        polish=False,
        updating="deferred",
        vectorized=True,
    )


SEARCHES = {"cma-es": cma_es, "differential-evolution": differential_evolution}
