"""Settles spellings that stand for more than one unit, such as ``g`` and ``ms``, by what a column's name measures."""

import re
from typing import NamedTuple

from bandstand.reality.logs.units import normalised
from bandstand.support.errors import InputError, Source

_QUANTITIES = {
    "acceleration": r"\w*acc(el\w*|l)?[xyz]?|a[xyz]?|g[xyz]?|grav\w*|imu|jerk|shock|vibration|^[xyz]$",
    "mass": r"mass\w*|weight|wt|payload|^m$|gewicht|poids|peso|inertia|density|flow",
    "force": r"\w*force[xyz]?|f[xyz]?|thrust|tension|drag|pull|grip|kraft",
    "torque": r"\w*torque[xyz]?|trq|tau|moment|effort|[tm][xyz]",
    "speed": r"\w*speed|vel(ocity)?[xyz]?|v[xyz]?|wind",
    "time": r"\w*(time|stamp)|d?t|duration|elapsed|delay|latency|lag|period|interval|zeit|temps|tiempo",
    "length": r"dist\w*|pos(ition)?|range|\w*length|height|width|depth|alt(itude)?|displacement|travel|stroke|[xyz]",
    "angle": r"angle|yaw|pitch|roll|heading|theta|phi|rotation|pos(ition)?|omega|gyro?|rate",
    "pressure": r"\w*pressure|press|p|vacuum|baro\w*|stress",
    "temperature": r"temp(erature?)?",
    "field": r"mag(net\w*)?[xyz]?|field|b[xyz]?",
    "electrical": r"volt(age)?|current|power",
}
"""For each quantity, the words of a name that say so. Those between ^ and $ say so only as the whole name."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ALONE = r"(?<![^\W\d_]){}(?![^\W\d_])"
_LABEL = "label"


class _Ambiguity(NamedTuple):
    spelling: str
    """A pattern for the part of a unit that is in doubt."""
    readings: dict[str, str]
    """A spelling that leaves no doubt, for each quantity. The first that the name measures holds."""
    otherwise: str = "ask"
    """If it measures none: ``ask``, ``keep`` the spelling, or keep it unless the name measures something else."""


_AMBIGUITIES = (
    _Ambiguity(_ALONE.format("g"), {"acceleration": "gn", "mass": "gram", "force": "gf", "torque": "gf"}),
    _Ambiguity(_ALONE.format("mg"), {"acceleration": "mgn", "mass": "milligram"}),
    _Ambiguity("^G$", {"field": "gauss", "acceleration": "gn"}, "keep"),
    _Ambiguity("^mG$", {"field": "milligauss", "acceleration": "mgn"}, "keep"),
    _Ambiguity("^kg$", {"mass": "kg", "force": "kgf"}, "keep"),
    _Ambiguity("^kg[ ·⋅*./-]+(?=[cm]?m$)", {"torque": "kgf·"}, "keep"),
    _Ambiguity("^ms$", {"time": "ms", "speed": "m/s"}, "keep"),
    _Ambiguity(r"^ms\^?-1$", {"speed": "m/s"}),
    _Ambiguity("^nm$", {"torque": "Nm", "length": "nm"}),
    _Ambiguity("^min$", {"time": "minutes"}),
    _Ambiguity("^(in|ft|foot|feet)$", {"length": r"\g<0>"}, _LABEL),
    _Ambiguity("^(bar|psi)$", {"pressure": r"\g<0>"}, _LABEL),
    _Ambiguity("^(turn|rev)$", {"angle": r"\g<0>"}, _LABEL),
    _Ambiguity("^(h|second)$", {"time": r"\g<0>"}, _LABEL),
)
_DEGREES = re.compile("°|deg(ree)?s?", re.IGNORECASE)


def settled(spelling: str, name: str, source: Source, *, given: bool = False) -> str:
    """Return a unit in a spelling that has one meaning, for the signal `name`.

    Args:
        spelling: The unit as it is written.
        name: The signal's name, without its unit.
        source: Where it is written.
        given: Whether the caller gave it. Where the name does not settle it, it then has its usual meaning.

    Raises:
        InputError: The unit has several meanings and the name does not tell which, or it may be no unit at all.
    """
    spelling, measured = normalised(spelling), _quantities(name)
    question = ""
    for pattern, readings, otherwise in _AMBIGUITIES:
        if re.search(pattern, spelling):
            if fitting := [reading for quantity, reading in readings.items() if quantity in measured]:
                return re.sub(pattern, fitting[0], spelling)
            if otherwise == "ask" or (otherwise == _LABEL and measured):
                question = " or ".join(dict.fromkeys(re.sub(pattern, each, spelling) for each in readings.values()))
    if spelling.lower() == "rps":
        question = "rev/s or rad/s"
    if _DEGREES.fullmatch(spelling) and "temperature" in measured and "angle" not in measured:
        question = "degC or degF"
    if question and not given:
        raise InputError(
            f"the name {name!r} does not tell what {spelling!r} means. Give its unit (--unit NAME=UNIT) as {question}, "
            "or as 1 to read it as it stands.",
            source,
        )
    return spelling


def _quantities(name: str) -> set[str]:
    words = [each.lower() for each in _WORD.findall(name)]
    spaced = " ".join(words).replace("gforce", "g force")
    return {each for each, pattern in _QUANTITIES.items() if re.search(rf"(?<!\S)(?:{pattern})(?!\S)", spaced)}
