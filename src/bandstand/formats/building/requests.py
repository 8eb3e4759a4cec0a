"""Makes sensors and plugins, whose parameters are SDF's tags written as keywords and dictionaries."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real

import numpy as np

from bandstand.formats.building import arguments as given
from bandstand.formats.building.arguments import PathLike
from bandstand.geometry.pose import IDENTITY, Array, Pose, PoseLike, as_pose
from bandstand.scene.model import PluginRequest, SensorDescription
from bandstand.scene.node import Node
from bandstand.support import arguments as check
from bandstand.support.errors import InputError

Value = bool | float | PathLike | Pose | Array | Sequence["Value"] | Mapping[str, "Value"] | None

_DEEPEST = 32
_TAG = re.compile(r"[A-Za-z_][\w.-]*(:[A-Za-z_][\w.-]*)?", re.ASCII)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def sensor(
    name: str,
    type: str,
    /,
    *plugins: PluginRequest | Iterable[PluginRequest],
    pose: PoseLike = IDENTITY,
    **parameters: Value,
) -> SensorDescription:
    """A sensor for a link or joint. The type and the parameters are those of SDF's ``<sensor>``.

    ``sensor("laser", "gpu_lidar", topic="scan", update_rate=10, lidar={"range": {"min": 0.1, "max": 12}})``

    Args:
        name: Its name on its link or joint.
        type: Such as ``camera``, ``gpu_lidar`` or ``imu``.
        *plugins: Plugins that belong to it.
        pose: In the frame of its link or joint, in metres and radians.
        **parameters: Tags, as for `plugin`.
    """
    who = f"sensor {given.name(name, 'sensor')!r}"
    return SensorDescription(
        name=name,
        type=given.text(type, f"the type of {who}"),
        pose=as_pose(pose, f"the pose of {who}"),
        parameters=_node("sensor", parameters, who, ()),
        plugins=given.BuildItems(plugins, who, {PluginRequest: "plugins"}).of(PluginRequest),
    )


def plugin(filename: str, name: str = "", /, **parameters: Value) -> PluginRequest:
    """A plugin for a world, model or sensor. The arguments are those of SDF's ``<plugin>``.

    ``plugin("gz-sim-diff-drive-system", left_joint="left", right_joint="right", wheel_radius=0.05)``

    Args:
        filename: Which plugin it is, by its name in bandstand or in Gazebo.
        name: Its ``name`` attribute. By default, that follows from `filename`.
        **parameters: A tag for each keyword. A dictionary nests tags, with ``@name`` for an attribute and ``#text`` for
            the text. A list of numbers is a vector, any other list repeats the tag, and None leaves it out.
    """
    who = f"plugin {given.text(filename, 'the filename of a plugin')!r}"
    name = given.text(name or _class_name(filename), f"the name of {who}")
    return PluginRequest(name=name, filename=filename, parameters=_node("plugin", parameters, who, ()))


def _class_name(filename: str) -> str:
    """Return the name under which gz-sim finds one of its own systems. Other plugins may have any name."""
    if match := re.fullmatch(r"(?:lib)?(gz-sim|ignition-gazebo)-(.+)-system(?:\.so)?", filename):
        return f"{match[1].replace('-', '::')}::systems::{match[2].title().replace('-', '')}"
    return filename


def _node(tag: str, entries: Mapping[str, Value], who: str, path: tuple[str, ...]) -> Node:
    text, attributes, children = "", {}, []
    for key, value in entries.items():
        if not isinstance(key, str) or not (key == "#text" or _TAG.fullmatch(key.removeprefix("@"))):
            raise InputError(f"{who} cannot have a parameter named {key!r}. Use a tag, '@attribute' or '#text'.")
        if value is None:
            continue
        if key == "#text":
            text = _text(value, who, (*path, key))
        elif key.startswith("@"):
            attributes[key[1:]] = _text(value, who, (*path, key))
        else:
            children += _nodes(key, value, who, (*path, key))
    return Node(tag, text, attributes, tuple(children))


def _nodes(tag: str, value: Value, who: str, path: tuple[str, ...]) -> list[Node]:
    """A list of numbers is one vector. Any other list repeats its tag."""
    if len(path) > _DEEPEST:
        raise InputError(f"the parameter {path[0]!r} of {who} is nested more than {_DEEPEST} deep.")
    if isinstance(value, np.ndarray):
        return _nodes(tag, value.tolist(), who, path)
    if isinstance(value, Mapping):
        return [_node(tag, value, who, path)]
    if isinstance(value, list | tuple) and not _is_vector(value):
        return [node for index, item in enumerate(value) for node in _nodes(tag, item, who, (*path, str(index)))]
    return [Node(tag, _text(value, who, path))]


def _is_vector(values: Sequence[object]) -> bool:
    return len(values) > 0 and all(isinstance(value, Real) for value in values)


def _text(value: object, who: str, path: tuple[str, ...]) -> str:
    what = f"the parameter {'/'.join(path)!r} of {who}"
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral):
        return str(check.whole_number(value, what))
    if isinstance(value, Real):
        return repr(check.bounded(value, what, infinite=True))
    if isinstance(value, Pose):
        value = (*value.xyz, *value.rpy)
    if isinstance(value, list | tuple) and _is_vector(value):
        return " ".join(_text(part, who, path) for part in value)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str) and not _CONTROL_CHARACTER.search(value):
        return value
    raise InputError(
        f"{what} must be text, a number, True, False, a pose, a list or a dictionary, not {check.brief(value)}."
    )
