import numpy as np
from pytest import approx

from bandstand.render.simd import WIDTH, load, store
from bandstand.render.simd_pow import power
from bandstand.support.jit import lean_kernel


@lean_kernel
def powers(bases, exponents, results):
    for start in range(0, len(bases), WIDTH):
        store(results, start, power(load(bases, start), load(exponents, start)))


def test_a_power_is_numpys_to_four_digits():
    random = np.random.default_rng(0)
    bases, exponents = random.uniform(0.05, 1, 800).astype("f4"), random.uniform(0, 8, 800).astype("f4")
    results = np.empty_like(bases)
    powers(bases, exponents, results)
    # exp2's series drops (ln 2 / 2)⁵ / 5! = 4e-5 of at least √½, and log2's drops 2e-6, which the exponent multiplies.
    assert results == approx(bases.astype(float) ** exponents, rel=1e-4, abs=0)
