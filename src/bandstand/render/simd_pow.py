"""SIMD logarithms and powers, to about five digits. Unlike a C library's, they have the same bits everywhere."""

from bandstand.render.simd import Floats, floats, floor, integers, maximum, minimum, reinterpret
from bandstand.support.jit import inlined

_ONE = 127 << 23
"""The bits of 1.0."""
_ROOT_HALF = 0x3F3504F3
"""The bits of √½."""


@inlined
def log2(x: Floats) -> Floats:
    """Split off the exponent, and sum the series of 2 artanh((m − 1) / (m + 1)) for the rest, m, which is near 1."""
    exponent = (reinterpret(x) - _ROOT_HALF) >> 23
    rest = reinterpret(reinterpret(x) - (exponent << 23))
    ratio = (rest - 1.0) / (rest + 1.0)
    square = ratio * ratio
    return floats(exponent) + ratio * (2.88539008 + square * (0.96179669 + square * 0.57707802))


@inlined
def exp2(x: Floats) -> Floats:
    """Put the nearest whole number into the exponent, and sum Taylor's series for the rest."""
    x = minimum(maximum(x, -60.0), 60.0)
    whole = floor(x + 0.5)
    rest = x - whole
    series = 1.0 + rest * (0.69314718 + rest * (0.24022651 + rest * (0.05550411 + rest * 0.00961813)))
    return series * reinterpret((integers(whole) << 23) + _ONE)


@inlined
def power(base: Floats, exponent: Floats) -> Floats:
    """Return base to the exponent, as exp2(exponent × log2(base)). A base below zero counts as zero."""
    return exp2(exponent * log2(maximum(base, 1e-30)))
