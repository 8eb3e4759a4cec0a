"""Compares what a parity case's plugins said and showed between its sample times, besides the poses."""

from collections.abc import Iterator
from typing import Any

from .cases import Case, Poses
from .recorded_messages import gz_value

_TOLERANCE = 0.005
"""In SI units, as for sensors' messages."""


def unlike_signals(case: Case, ours: Poses, theirs: Poses, step: float) -> Iterator[str]:
    """Yield a note for each topic or light that is not as in Gazebo at a sample time.

    Both must have had the same messages since the last sample, in the same order, with stamps within one `step`.
    """
    kinds = {command["listen"]: command["type"] for command in case.commands if "listen" in command}
    for time, sample in theirs.items():
        heard = {topic: gz_value(kind, sample.get("heard", {}).get(topic, [])) for topic, kind in kinds.items()}
        for kind, named in (("heard", heard), *((each, sample.get(each, {})) for each in ("lights", "glows"))):
            for name, expected in named.items():
                if not _alike(found := ours[time][kind].get(name), expected, step):
                    yield f"at {time} s, {name} has {found}, and in Gazebo {expected}"


def _alike(ours: Any, theirs: Any, step: float) -> bool:
    """Compare fields, of which protobuf leaves out those that are zero or empty."""
    if isinstance(ours, dict) or isinstance(theirs, dict):
        ours, theirs = ours or {}, theirs or {}
        if "nsec" in ours or "nsec" in theirs:
            return abs(_seconds(ours) - _seconds(theirs)) <= step * 1.001
        names = (ours.keys() | theirs.keys()) - {"id"}  # Gazebo's number for an entity
        return all(_alike(ours.get(name), theirs.get(name), step) for name in names)
    if isinstance(ours, list) or isinstance(theirs, list):
        ours, theirs = ours or [], theirs or []
        return len(ours) == len(theirs) and all(_alike(*pair, step) for pair in zip(ours, theirs, strict=True))
    try:
        return abs(float(ours or 0) - float(theirs or 0)) <= _TOLERANCE  # a header has its numbers as text
    except ValueError:
        return ours == theirs


def _seconds(stamp: dict[str, int]) -> float:
    return stamp.get("sec", 0) + stamp.get("nsec", 0) * 1e-9
