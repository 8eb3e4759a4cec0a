"""Compares what bandstand publishes in a world with what its Gazebo did: topic, rate, frame, layout and values."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

import numpy as np

import bandstand
from bandstand.messages import Header, Image, PointCloud2, Quaternion, TFMessage, Vector3

from .record_messages import STEPS, WARM_UP
from .recorded_messages import WORLDS, as_ros, recorded_topics

_TOLERANCES = {"latitude": 1e-8, "longitude": 1e-8, "altitude": 1e-3, "fluid_pressure": 0.1}
"""By the name of a field: about a millimetre or, for the barometer, a centimetre. For all others it is `_USUAL`."""
_USUAL = 0.005
"""In SI units. gz-sim renders its ranges and both iterate for their forces, so the last digits are theirs alone."""
_SHARES = {"magnetic_field": 0.03, "ranges": 0.015, "points": 0.015, "force": 0.011, "pressure": 0.011, "range": 0.01}
"""What may be added for size. gz-sim's table of the Earth's field is in whole degrees, and it samples beams from
pixels, which errs on a slanted wall. Classic's contact bears 99% of a weight."""
_LEVELS = 2
"""In 255, for flare and blinking. The shader rounds otherwise, and Gazebo's sun is a finite way from the origin."""
_OF_CLASSIC_PERIOD = 0.15
"""Classic samples on a thread of its own, so its intervals vary."""


class Difference(NamedTuple):
    """One field of a topic's last message, or its `topic` or `period`, that is not as in Gazebo."""

    topic: str
    field: str
    gazebo: object
    ours: object


def differences(name: str) -> Iterator[Difference]:
    """Run one of the worlds as long as it was recorded, and yield every difference from the recording."""
    recorded, classic = recorded_topics(name), name.endswith("classic")
    with bandstand.load(WORLDS / f"{name}.sdf", search=[WORLDS]) as sim:
        sim.step(WARM_UP)
        heard: dict[str, list] = {topic: [] for topic in recorded if topic in sim.topics}
        for topic, messages in heard.items():
            sim.subscribe(topic, lambda message, keep=messages.append: keep((sim.time, message)))
        sim.step(STEPS - WARM_UP)
    for topic, entry in recorded.items():
        if not heard.get(topic):
            yield Difference(topic, "topic", entry["type"], None)
            continue
        times, messages = zip(*heard[topic], strict=True)
        period, slack = float(np.median(np.diff(times))), _OF_CLASSIC_PERIOD if classic else 1e-6
        if entry["period"] and abs(period / entry["period"] - 1) > slack:
            yield Difference(topic, "period", entry["period"], period)
        if classic and entry["type"] == "Contacts":
            pairs = _classic_contact(entry["last"]["contact"][-1], messages[-1].states[-1])
        else:
            pairs = _pairs("", as_ros(entry, type(messages[-1]), classic=classic), messages[-1])
        for field, theirs, ours in pairs:
            if (
                field == "pixels"
                and name.startswith(("flare", "blink"))
                and np.allclose(ours, theirs.astype(int), 0, _LEVELS)
            ):
                continue
            # Classic's messages have no header. Its ROS plugins add one.
            if not (classic and field.startswith("header")) and not _agree(field, theirs, ours):
                yield Difference(topic, field, theirs, ours)


def _classic_contact(theirs: dict, ours: Any) -> Iterator[tuple[str, Any, Any]]:
    yield "collisions", (theirs["collision1"], theirs["collision2"]), (ours.collision1_name, ours.collision2_name)
    yield "position", list(theirs["position"][0].values()), ours.contact_positions[0].xyz
    yield "normal", list(theirs["normal"][0].values()), ours.contact_normals[0].xyz
    yield "force", list(theirs["wrench"][0]["body_1_wrench"]["force"].values()), ours.total_wrench.force.xyz


def _pairs(path: str, theirs: Any, ours: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield the leaves of two messages side by side, each with its path."""
    if isinstance(theirs, Quaternion):  # q and −q are one rotation
        one, other = (np.array([each.x, each.y, each.z, each.w]) for each in (theirs, ours))
        yield path, one, other * np.copysign(1, one @ other)
    elif isinstance(theirs, Vector3):
        yield path, theirs.xyz, ours.xyz
    elif is_dataclass(theirs):
        if isinstance(theirs, TFMessage):
            theirs, ours = (TFMessage(sorted(each.transforms, key=_child)) for each in (theirs, ours))
        for name in (each.name for each in fields(theirs)):
            if name == "data" and isinstance(theirs, Image):
                yield "pixels", theirs.data.view(ours.to_array().dtype), ours.to_array().ravel()
            elif name == "data" and isinstance(theirs, PointCloud2):
                yield "points", _points(theirs), _points(ours)
            elif name != "stamp" or not isinstance(theirs, Header) or theirs.stamp.seconds:
                yield from _pairs(f"{path}.{name}".lstrip("."), getattr(theirs, name), getattr(ours, name))
    elif isinstance(theirs, list) and theirs and is_dataclass(theirs[0]) and len(theirs) == len(ours):
        for one, other in zip(theirs, ours, strict=True):
            yield from _pairs(path, one, other)
    else:
        yield path, theirs, ours


def _points(cloud: PointCloud2) -> np.ndarray:
    """A miss's z is ∞ × the sine of an elevation, and so is NaN or not by how that angle was rounded."""
    points = cloud.xyz()
    points[~np.isfinite(points[:, 0]), 2] = 0
    return points


def _child(transform: Any) -> str:
    return transform.child_frame_id


def _agree(field: str, theirs: Any, ours: Any) -> bool:
    one, other = np.asarray(theirs), np.asarray(ours)
    if one.dtype == np.uint16 and one.shape == other.shape:  # hundredths of a kelvin, which gz-sim varies with colour
        return np.allclose(other, one, 0, 5)
    if one.shape != other.shape or "f" not in (one.dtype.kind, other.dtype.kind):
        return np.array_equal(one, other)
    words = field.split(".")
    absolute = next((_TOLERANCES[word] for word in words if word in _TOLERANCES), _USUAL)
    share = next((_SHARES[word] for word in words if word in _SHARES), 0.0)
    if words[-1] == "magnetic_field":  # its error is a share of the whole vector
        share, absolute = 0.0, share * np.linalg.norm(one)
    return bool(np.allclose(other, one, share, absolute, equal_nan=True))
