"""The Earth's magnetic field at a place, from the International Geomagnetic Reference Field.

The coefficients are the definitive ones for 2020 in IGRF-14, by the International Association of Geomagnetism and
Aeronomy: https://doi.org/10.5281/zenodo.14012302.
"""

from functools import cache, lru_cache
from math import atan2, cos, factorial, hypot, radians, sin, sqrt

from bandstand.geometry.pose import Vector
from bandstand.scene.geodesy import in_meridian

_RADIUS, _DEGREES = 6_371_200.0, 13
_GAUSS_COEFFICIENTS = """
-29403.41 -1451.37 4653.35
-2499.78 2981.96 -2991.72 1676.85 -734.62
1363.00 -2380.80 -81.96 1236.06 241.80 525.60 -542.52
902.82 809.47 282.10 86.18 -158.50 -309.47 199.75 47.44 -350.30
-234.42 363.26 47.52 187.86 208.36 -140.73 -121.43 -151.16 32.09 13.98 99.14
65.97 65.56 -19.22 72.96 25.02 -121.57 52.76 -36.06 -64.40 13.60 8.96 -64.80 68.04
80.54 -76.63 -51.50 -8.23 -16.85 56.45 2.36 15.80 23.56 6.30 -2.19 -7.21 -27.19 9.77 -1.90
23.66 9.74 8.43 -17.49 -15.23 -0.49 12.83 -21.07 -11.76 15.28 14.94 13.65 3.62 -16.59 -6.90 -0.34 2.90
5.03 8.36 -23.44 2.84 11.04 -1.48 9.86 -1.14 -5.13 -13.22 -6.20 1.08 7.79 8.82 0.40 -9.23 -1.44 -11.86 9.60
-1.84 -6.25 3.38 -0.11 -0.18 1.66 3.50 -0.86 4.86 0.65 -8.62 -0.88 -0.11 1.88 -4.26 1.44 -3.43 -2.38 -0.10 -3.84 -8.84
2.96 -1.36 -0.02 -2.51 2.50 2.31 -0.55 -0.85 -0.39 0.28 0.62 -0.66 -0.21 -0.07 -1.66 1.44 -1.60 -0.59 -2.98 0.18 -1.97
    3.09 -2.51
-2.00 -0.13 -1.15 0.43 0.52 1.28 1.37 -1.14 -1.81 0.71 0.08 0.31 0.71 0.49 -0.15 -0.26 0.55 -0.47 0.16 0.09 -0.93 -1.13
    -0.04 -0.33 0.52
0.08 -0.93 -0.88 0.53 0.64 0.72 1.40 -0.30 -0.38 0.75 -1.31 -0.01 -0.09 0.76 0.29 -0.05 -0.11 0.37 0.47 0.13 0.54 0.45
    -0.41 -0.46 -0.36 -0.40 -0.60
"""
"""In nanotesla. A line for each degree from 1 has g of order 0, and then g and h of each higher order."""


@lru_cache(maxsize=64)
def earth_field(latitude: float, longitude: float, height: float = 0.0) -> Vector:
    """Return the field north, east and down in tesla, at degrees north and east and metres above the ellipsoid.

    It is minus the gradient of the potential a Σ (a / r)ⁿ⁺¹ (g cos mλ + h sin mλ) Pₙᵐ(cos θ), where θ is the angle from
    the north pole and P is Schmidt's semi-normalised Legendre function.
    """
    latitude = radians(min(max(latitude, -89.999), 89.999))
    from_axis, from_equator = in_meridian(latitude, height)
    distance = hypot(from_axis, from_equator)
    sine, cosine = from_axis / distance, from_equator / distance
    falls = [(_RADIUS / distance) ** (degree + 2) for degree in range(_DEGREES + 1)]
    north = east = down = 0.0
    for order, terms in enumerate(_terms()):
        along, across = cos(order * radians(longitude)), sin(order * radians(longitude))
        below, legendre = 0.0, sine**order
        for degree, (g, h) in enumerate(terms, order):
            part = falls[degree] * (g * along + h * across)
            north += part * (degree * cosine * legendre - (degree + order) * below) / sine
            east += falls[degree] * order * (g * across - h * along) * legendre / sine
            down -= part * (degree + 1) * legendre
            above = ((2 * degree + 1) * cosine * legendre - (degree + order) * below) / (degree - order + 1)
            below, legendre = legendre, above
    lean = latitude - atan2(from_equator, from_axis)  # of the ellipsoid's normal from the radius
    return north * cos(lean) + down * sin(lean), east, down * cos(lean) - north * sin(lean)


@cache
def _terms() -> list[list[tuple[float, float]]]:
    """Return g and h in tesla by order, and by degree from that order, scaled for functions that start at sinᵐ θ."""
    numbers = map(float, _GAUSS_COEFFICIENTS.split())
    terms: list[list[tuple[float, float]]] = [[(0.0, 0.0)], *([] for _ in range(_DEGREES))]
    for degree in range(1, _DEGREES + 1):
        for order in range(degree + 1):
            scale = 1e-9 * sqrt((2 if order else 1) * factorial(degree - order) / factorial(degree + order))
            scale *= factorial(2 * order) / (2**order * factorial(order))
            terms[order].append((scale * next(numbers), scale * next(numbers) if order else 0.0))
    return terms
