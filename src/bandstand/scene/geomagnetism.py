"""The Earth's magnetic field at a place, from the International Geomagnetic Reference Field for 2020."""

from math import cos, factorial, radians, sin, sqrt

from bandstand.geometry.pose import Vector

_GAUSS_COEFFICIENTS = (
    ((-29405, 0), (-1451, 4653)),
    ((-2500, 0), (2982, -2992), (1677, -735)),
    ((1363, 0), (-2381, -82), (1236, 242), (526, -543)),
    ((903, 0), (810, 282), (86, -158), (-309, 200), (48, -350)),
    ((-234, 0), (363, 48), (188, 208), (-141, -121), (-151, 32), (14, 99)),
    ((66, 0), (66, -19), (73, 25), (-122, 53), (-36, -65), (14, 9), (-65, 68)),
)
"""g and h in nanotesla, by degree from 1 and by order from 0. The degrees left out make about 1% of the field."""


def earth_field(latitude: float, longitude: float) -> Vector:
    """Return the field north, east and down in tesla, at degrees north and east on a spherical Earth.

    It is minus the gradient of the potential a Σ (a / r)ⁿ⁺¹ (g cos mλ + h sin mλ) Pₙᵐ(cos θ) at r = a, where θ is the
    angle from the north pole and P is Schmidt's semi-normalised Legendre function.
    """
    from_pole = radians(90 - min(max(latitude, -89.999), 89.999))
    sine, cosine = sin(from_pole), cos(from_pole)
    north = east = down = 0.0
    for order in range(len(_GAUSS_COEFFICIENTS) + 1):
        along, across = cos(order * radians(longitude)), sin(order * radians(longitude))
        below, legendre = 0.0, factorial(2 * order) / (2**order * factorial(order)) * sine**order
        for degree in range(order, len(_GAUSS_COEFFICIENTS) + 1):
            if degree:
                g, h = _GAUSS_COEFFICIENTS[degree - 1][order]
                scale = 1e-9 * sqrt((2 if order else 1) * factorial(degree - order) / factorial(degree + order))
                slope = (degree * cosine * legendre - (degree + order) * below) / sine
                north += scale * (g * along + h * across) * slope
                east += scale * order * (g * across - h * along) * legendre / sine
                down -= scale * (degree + 1) * (g * along + h * across) * legendre
            above = ((2 * degree + 1) * cosine * legendre - (degree + order) * below) / (degree - order + 1)
            below, legendre = legendre, above
    return north, east, down
