"""Units as column heads spell them, such as ``deg/s``, ``N·m`` or ``m s^-2``, and their worth in SI."""

import re
import unicodedata
from collections import Counter
from math import isfinite, pi
from typing import NamedTuple

from bandstand.support.errors import NOWHERE, InputError, Source, suggest

STANDARD_GRAVITY = 9.80665


class Unit(NamedTuple):
    """A value in SI is ``factor * value + offset``."""

    si: str
    factor: float = 1.0
    offset: float = 0.0


_PREFIXES = {"n": 1e-9, "u": 1e-6, "μ": 1e-6, "m": 1e-3, "c": 1e-2, "h": 1e2, "k": 1e3, "M": 1e6}
_SYMBOLS = ("m", "s", "rad", "N", "A", "V", "W", "J", "T", "Pa", "Hz", "K")
_TORQUES = {"Nm": 1, "Ncm": 1e-2, "Nmm": 1e-3, "mNm": 1e-3, "kNm": 1e3}
_SPELLINGS: dict[str, tuple[float, dict[str, int]]] = {
    "sec secs second seconds": (1, {"s": 1}),
    "msec millis millisecond milliseconds": (1e-3, {"s": 1}),
    "usec μsec micros microsecond microseconds": (1e-6, {"s": 1}),
    "nsec nanos nanosecond nanoseconds": (1e-9, {"s": 1}),
    "min mins minute minutes": (60, {"s": 1}),
    "h hr hour hours": (3600, {"s": 1}),
    "day days": (86400, {"s": 1}),
    "metre metres meter meters": (1, {"m": 1}),
    "millimetre millimetres millimeter millimeters": (1e-3, {"m": 1}),
    "centimetre centimetres centimeter centimeters": (1e-2, {"m": 1}),
    "in inch inches": (0.0254, {"m": 1}),
    "ft foot feet": (0.3048, {"m": 1}),
    "rad rads radian radians": (1, {"rad": 1}),
    "° deg degs degree degrees": (pi / 180, {"rad": 1}),
    "mdeg": (pi / 180e3, {"rad": 1}),
    "rev revs turn turns": (2 * pi, {"rad": 1}),
    "rpm": (pi / 30, {"rad": 1, "s": -1}),
    "rps": (2 * pi, {"rad": 1, "s": -1}),
    "dps": (pi / 180, {"rad": 1, "s": -1}),
    "mdps": (pi / 180e3, {"rad": 1, "s": -1}),
    "mph": (0.44704, {"m": 1, "s": -1}),
    "kph": (1 / 3.6, {"m": 1, "s": -1}),
    "g gn": (STANDARD_GRAVITY, {"m": 1, "s": -2}),
    "mg mgn": (STANDARD_GRAVITY / 1000, {"m": 1, "s": -2}),
    "kg": (1, {"kg": 1}),
    "gram grams": (1e-3, {"kg": 1}),
    "milligram milligrams": (1e-6, {"kg": 1}),
    "gf": (STANDARD_GRAVITY / 1000, {"N": 1}),
    "newton newtons": (1, {"N": 1}),
    "kgf": (STANDARD_GRAVITY, {"N": 1}),
    "lbf": (0.45359237 * STANDARD_GRAVITY, {"N": 1}),
    "ozf": (0.45359237 * STANDARD_GRAVITY / 16, {"N": 1}),
    "amp amps": (1, {"A": 1}),
    "volt volts": (1, {"V": 1}),
    "hz": (1, {"Hz": 1}),
    "bar": (1e5, {"Pa": 1}),
    "mbar": (1e2, {"Pa": 1}),
    "psi": (6894.757293168, {"Pa": 1}),
    "gauss": (1e-4, {"T": 1}),
    "milligauss": (1e-7, {"T": 1}),
    "% percent": (0.01, {}),
    "1 tick ticks count counts raw lsb": (1, {}),
}
_WORDS = {word: meaning for words, meaning in _SPELLINGS.items() for word in words.split()}
_EXACT: dict[str, tuple[float, dict[str, int]]] = {
    **{prefix + symbol: (factor, {symbol: 1}) for prefix, factor in _PREFIXES.items() for symbol in _SYMBOLS},
    **{symbol: (1, {symbol: 1}) for symbol in _SYMBOLS},
    **{name: (factor, {"N": 1, "m": 1}) for name, factor in _TORQUES.items()},
}
_WHOLE = {
    **dict.fromkeys(("°C", "degC", "deg C", "celsius"), Unit("K", 1, 273.15)),
    **dict.fromkeys(("°F", "degF", "deg F", "fahrenheit"), Unit("K", 5 / 9, 459.67 * 5 / 9)),
    **dict.fromkeys(("", "-"), Unit("")),
}
_ALIKE = {"J": "N·m", "kg·m/s²": "N", "N/m²": "Pa", "A·V": "W"}
_TERM = re.compile(r"(/?)\s*([^\W\d_]+|[°%1])\^?(-?[1-4])?\s*(?:[*·⋅.-]\s*)?")
_RUN_TOGETHER = re.compile(r"^(?:(rad|deg)(?=s\^?-[12]$)|(m)(?=s\^?-2$))")
"""``rads-1`` and ``ms^-2`` lack a space: nobody means them as a power of radians or of milliseconds."""
_BRACKETED = re.compile(r"(.*\S)\s*(?:\(([^()]+)\)|\[([^\[\]]+)\])")
_SUFFIX = re.compile(r"(.+?)[_ /]+(?:in )?(deg|rad|mm|cm|ms|us|ns|rpm|dps|(?:deg|rad|mm|m)[_/]s2?)")


def normalised(text: str) -> str:
    """Return a unit with plain letters, digits and signs, so that ``m s⁻²`` is ``m s-2``."""
    text = unicodedata.normalize("NFKC", text.replace("º", "°")).replace("−", "-").replace("**", "^").strip()
    return _RUN_TOGETHER.sub(r"\g<0> ", text)


def same_dimension(one: str, other: str) -> bool:
    """Tell whether values in two SI units can be compared. A unit that is empty or not known goes with any."""
    units = [unit.si if (unit := find_unit(each)) else "" for each in (one, other)]
    spelt = {_ALIKE.get(each, each) for each in units}
    return "" in spelt or len(spelt) == 1 or spelt in ({"rad/s", "1/s"}, {"Hz", "1/s"})


def find_unit(text: str) -> Unit | None:
    """Return what a unit is usually worth, or None if it is not known. `ambiguous_units` has the other meanings."""
    text = normalised(text)
    if text in _WHOLE:
        return _WHOLE[text]
    terms = _TERM.findall(text)
    if len(text) > 40 or _TERM.sub("", text):
        return None
    factor, powers = 1.0, Counter[str]()
    for under, word, exponent in terms:
        if (meaning := _EXACT.get(word) or _WORDS.get(word.lower() if len(word) > 2 else word)) is None:
            return None
        power = int(exponent or 1) * (-1 if under else 1)
        factor *= meaning[0] ** power
        powers.update({base: each * power for base, each in meaning[1].items()})
    return Unit(_spelt(powers), factor) if isfinite(factor) and factor else None


def parse_unit(text: str, source: Source = NOWHERE) -> Unit:
    """Return what a unit is worth in SI, or raise an error at `source` that suggests a known one."""
    if (unit := find_unit(text)) is None:
        usual = ["s", "ms", "m", "mm", "rad", "deg", "deg/s", "rpm", "m/s^2", "g", "N", "Nm", *_WORDS]
        raise InputError(f"{text!r} is no unit that bandstand knows. {suggest(text, usual)}", source)
    return unit


def split_unit(head: str) -> tuple[str, str]:
    """Part ``angle (deg)``, ``x [mm]`` or ``yaw_deg`` into a name and a unit. ``q[1]`` is all name."""
    if match := _BRACKETED.fullmatch(head):
        inner = (match[2] or match[3]).strip()
        if not inner.isdigit() and find_unit(inner):
            return match[1].rstrip("_") or head, inner
    if match := _SUFFIX.fullmatch(head):
        return match[1], match[2].replace("_", "/")
    return head, ""


def _spelt(powers: Counter[str]) -> str:
    def term(base: str) -> str:
        return base + {1: "", 2: "²", 3: "³"}.get(abs(powers[base]), f"^{abs(powers[base])}")

    over, under = ([term(base) for base in sorted(powers) if sign * powers[base] > 0] for sign in (1, -1))
    return "/".join(["·".join(over) or ("1" if under else ""), *under])
