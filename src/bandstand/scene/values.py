"""Parses numbers, durations and booleans from the text that people write. `what` names the value in an error."""

import re
from math import isfinite

from bandstand.support.errors import InputError, Source

_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.ASCII | re.IGNORECASE)
# What Gazebo reads past, and can mean nothing else: C's 0.5f, and the full stop of 1.57.
_TRAILING = re.compile(r"(?<=\d)[fF]$|(?<=\.\d)(\d*)\.$", re.ASCII)
_SECONDS = {"": 1, "ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
# What pasting from a web page or a word processor leaves behind: invisible characters and typographic minus signs.
_PASTED = str.maketrans({"\u200b": " ", "\u2060": " ", "\ufeff": " ", "\u2212": "-", "\u2013": "-"})


def parse_number(text: str, what: str, source: Source, *, infinite: bool = False) -> float:
    """Read one number, which must be finite unless `infinite` allows otherwise."""
    word = _plain(text).strip()
    if not (found := _NUMBER.fullmatch(word) or _NUMBER.fullmatch(_TRAILING.sub(r"\1", word))):
        raise InputError(f"{what} must be a number, not {word[:60]!r}. {_remedy(word)}", source)
    number = float(found[0])
    if not (infinite or isfinite(number)):
        raise InputError(f"{what} must be finite, not {word[:60]!r}. Write a number such as 0.5.", source)
    return number


def parse_numbers(text: str, count: int | tuple[int, ...], what: str, source: Source) -> tuple[float, ...]:
    """Read `count` finite numbers, or any of several counts, with white space between them."""
    counts = (count,) if isinstance(count, int) else count
    numbers = tuple(parse_number(word, f"each part of {what}", source) for word in _plain(text).split())
    if len(numbers) not in counts:
        wanted = " or ".join(map(str, counts))
        raise InputError(f"{what} needs {wanted} numbers with spaces between them, and has {len(numbers)}.", source)
    return numbers


def parse_integer(text: str, what: str, source: Source) -> int:
    """Read a whole number, written as ``360``, ``360.0`` or ``0xff``."""
    if re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}", text.strip()):
        return int(text, 16)
    number = parse_number(text, what, source)
    if not number.is_integer():
        raise InputError(f"{what} must be a whole number, not {text.strip()!r}.", source)
    return int(number)


def parse_duration(text: str, what: str, source: Source) -> float:
    """Read ``10s``, ``500ms``, ``2min`` or ``1h`` as seconds. A bare number is seconds."""
    match = re.fullmatch(r"\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(\w*)\s*", text)
    if not match or match[2] not in _SECONDS:
        raise InputError(f"{what} needs a time such as 10s, 500ms, 2min or 1h, not {text!r}.", source)
    return parse_number(match[1], what, source) * _SECONDS[match[2]]


def parse_boolean(text: str, what: str, source: Source) -> bool:
    """Read ``true``, ``false``, ``1`` or ``0``, in any case."""
    try:
        return _BOOLEANS[_plain(text).strip().lower()]
    except KeyError:
        raise InputError(f"{what} must be true, false, 1 or 0, not {text.strip()[:60]!r}.", source) from None


def _plain(text: str) -> str:
    return text if text.isascii() else text.translate(_PASTED)


def _remedy(word: str) -> str:
    if "${" in word or "$(" in word:
        return "This is a xacro expression: declare xmlns:xacro on the root element, so that it is expanded."
    if "," in word:
        return "Write decimals with a point, as in 0.5, and put spaces between numbers, not commas."
    return "Write it as in 0.5 or 1e-3, with no unit."
