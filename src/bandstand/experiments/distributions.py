"""Reads the distributions from which parameters are drawn, and draws from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from glob import escape, glob
from math import isfinite
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from bandstand.formats.documents import Entry, parse
from bandstand.formats.settings import Setting
from bandstand.geometry.pose import Array
from bandstand.loading.parameters.patterns import PATTERNS, is_pattern
from bandstand.support.errors import suggest

KINDS = ("uniform", "log_uniform", "normal", "choice")
_REDRAWS = 100


class Distribution(Protocol):
    """What a parameter's value is drawn from."""

    def draw(self, random: np.random.Generator, count: int) -> Any:
        """Return one value or, for a `count` above zero, as many components."""

    def extremes(self) -> Sequence[Any]:
        """Return the values between which the draws lie, as far as they are bounded."""


@dataclass(frozen=True, slots=True)
class Uniform:
    """Even between two ends or, if `logarithmic`, even in the logarithm."""

    low: Array
    high: Array
    logarithmic: bool = False

    def draw(self, random: np.random.Generator, count: int) -> Any:
        share = random.random(count or self.low.shape)
        if self.logarithmic:
            return self.low * (self.high / self.low) ** share
        return self.low + (self.high - self.low) * share

    def extremes(self) -> Sequence[Any]:
        return self.low, self.high


@dataclass(frozen=True, slots=True)
class Normal:
    """Gaussian, and truncated to `clip` if there is one."""

    mean: Array
    deviation: Array
    clip: Uniform | None = None

    def draw(self, random: np.random.Generator, count: int) -> Any:
        """What falls outside `clip` is drawn again, so that the ends get no more than their share."""
        shape = count or self.mean.shape
        value = self.mean + self.deviation * random.standard_normal(shape)
        for _ in range(_REDRAWS if self.clip else 0):
            assert self.clip
            if not (outside := (value < self.clip.low) | (value > self.clip.high)).any():
                break
            value = np.where(outside, self.mean + self.deviation * random.standard_normal(shape), value)
        return np.clip(value, self.clip.low, self.clip.high) if self.clip else value

    def extremes(self) -> Sequence[Any]:
        return tuple(np.broadcast_arrays(*self.clip.extremes(), self.mean)[:2]) if self.clip else (self.mean,)


@dataclass(frozen=True, slots=True)
class Choice:
    """One of some options, each as likely as the others."""

    options: tuple[Any, ...]

    def draw(self, random: np.random.Generator, count: int) -> Any:
        return self.options[random.integers(len(self.options))]

    def extremes(self) -> Sequence[Any]:
        return self.options


def distribution_from(entry: Entry, what: str) -> Distribution:
    """Read ``[low, high]``, a constant, or a kind with its numbers."""
    if not isinstance(entry.value, dict):
        if isinstance(entry.value, list) and len(entry.value) == 2:
            return _uniform(entry, what)
        return Choice(tuple(_options(entry, what)))
    for key, item in entry.value.items():
        if key not in (*KINDS, "clip"):
            known = (*KINDS, "clip", "scale", "add", "together")
            raise item.error(f"{what} has no key {key!r}. {suggest(key, known)}")
    kinds = [key for key in entry.value if key in KINDS]
    if len(kinds) != 1:
        raise entry.error(f"{what} needs exactly one of {', '.join(KINDS)}.")
    kind, given, clip = kinds[0], entry.value[kinds[0]], entry.value.get("clip")
    if clip and kind != "normal":
        raise clip.error(f"'clip' goes with 'normal' alone. Narrow the {kind} of {what} itself.")
    if kind == "choice":
        items = given.value if isinstance(given.value, list) else [given]
        if not items:
            raise given.error(f"the choice of {what} is empty.")
        return Choice(tuple(option for item in items for option in _options(item, what)))
    if kind != "normal":
        return _uniform(given, what, logarithmic=kind == "log_uniform")
    mean, deviation = _pair(given, f"{what} needs [mean, standard deviation]")
    if (deviation < 0).any():
        raise given.error(f"the standard deviation of {what} cannot be negative.")
    bounds = _uniform(clip, what) if clip else None
    if bounds and (bounds.low.shape not in ((), mean.shape) or ((mean < bounds.low) | (mean > bounds.high)).any()):
        raise entry.error(f"the clip of {what} must lie around its mean.")
    return Normal(mean, deviation, bounds)


def _uniform(entry: Entry, what: str, *, logarithmic: bool = False) -> Uniform:
    low, high = _pair(entry, f"{what} needs [low, high]")
    if (low > high).any():
        raise entry.error(f"{what} needs [low, high], and its first is above its second.")
    if logarithmic and (low <= 0).any():
        raise entry.error(f"the ends of the log_uniform of {what} must be above zero.")
    return Uniform(low, high, logarithmic)


def _pair(entry: Entry, wanted: str) -> tuple[Array, Array]:
    if not isinstance(entry.value, list) or len(entry.value) != 2:
        raise entry.error(f"{wanted}, not {entry.shown()}.")
    first, second = (_numbers(item, f"{wanted}, and each") for item in entry.value)
    if first.shape != second.shape and first.ndim and second.ndim:
        raise entry.error(f"{wanted}, with as many numbers in each.")
    first, second = np.broadcast_arrays(first, second)
    return first, second


def _numbers(entry: Entry, what: str) -> Array:
    if isinstance(entry.value, list) and entry.value:
        return np.array([_number(item, what) for item in entry.value])
    return np.array(_number(entry, what))


def _number(entry: Entry, what: str) -> float:
    """A time may be written as ``5ms``, and an angle as ``30deg``."""
    text = entry.value if isinstance(entry.value, str) else ""
    unit = "rad" if "deg" in text or text.endswith(("°", "rad")) else "s" if text.endswith("s") else ""
    number: float = parse(entry, float, what, Setting("", float, 0.0, unit=unit))
    if not isfinite(number):
        raise entry.error(f"{what} must be finite.")
    return number


def _options(entry: Entry, what: str) -> list[Any]:
    """Return a constant, or the textures that a word stands for."""
    word = entry.value
    if isinstance(word, bool) or word == "" or is_pattern(word):
        return [word]
    if word == "patterns":
        return list(PATTERNS)
    if not isinstance(word, str) or "texture" not in what:
        return [_numbers(entry, what)]
    folder = Path(entry.source.file).absolute().parent if entry.source.file else Path.cwd()
    wanted = str(Path(escape(str(folder))) / Path(word.replace("[", "[[]")).expanduser())
    if not (files := sorted(path for path in map(Path, glob(wanted)) if path.is_file())):  # noqa: PTH207
        raise entry.error(f"{what} names {word!r}, and there is no such file. The word 'patterns' needs none.")
    return files
