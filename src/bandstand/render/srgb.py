"""The sRGB transfer function in lanes, by polynomials that are right to a quarter of a level in 255."""

from bandstand.render.simd import Floats, Integers, floats, sqrt, where
from bandstand.render.vectors import Triple
from bandstand.support.jit import inlined


@inlined
def decoded(value: Floats) -> Floats:
    """Return the linear light of an sRGB value from 0 to 1."""
    curve = 0.00121656 + value * (0.02513849 + value * (0.57610156 + value * (0.50119259 - 0.10414244 * value)))
    return where(value < 0.04045, value * (1 / 12.92), curve)


@inlined
def encoded(light: Floats) -> Floats:
    """Return the sRGB value of linear light from 0 to 1."""
    root = sqrt(light)
    high = 1.55840883 + root * (0.33702885 * root - 1.13839774)
    curve = root * (1.48291010 + root * (root * high - 1.20152822)) - 0.03832279
    return where(light < 0.0031308, 12.92 * light, curve)


@inlined
def channel(texels: Integers, number: int) -> Floats:
    """Return red, green, blue or alpha, by its number, from 0 to 1."""
    return floats(texels >> 8 * number & 255) * (1 / 255)


@inlined
def stored_color(texels: Integers) -> Triple:
    """Return red, green and blue as they are stored, from 0 to 1."""
    return channel(texels, 0), channel(texels, 1), channel(texels, 2)


@inlined
def linear_color(texels: Integers) -> Triple:
    """Return the linear light of sRGB texels."""
    red, green, blue = stored_color(texels)
    return decoded(red), decoded(green), decoded(blue)
