"""Reads SDF's ``<plugin>`` and ``<sensor>``, whose parameters are handed on for the plugin or sensor to interpret."""

import re
from dataclasses import replace
from pathlib import Path

from bandstand.formats import markup
from bandstand.formats.confinement import is_confined
from bandstand.formats.context import Reading
from bandstand.formats.element import Element
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.packages import is_file
from bandstand.formats.sdf.frames import FrameVertex, Scope
from bandstand.geometry.files.companions import find_companion
from bandstand.scene.model import CODE_SUFFIXES, PluginRequest, SensorDescription
from bandstand.scene.node import Node
from bandstand.support.errors import InputError, Source
from bandstand.support.storage import absolute

_COUNTS = ("horizontal/samples", "vertical/samples", "image/width", "image/height")
_FRACTION = re.compile(r"([1-9]\d*)\.0*[1-9]\d*")
_FIND = re.compile(r"\$\(\s*find(?:-pkg-share)?\s+([^\s)]+)\s*\)")


def read_plugins(owner: Element, reading: Reading) -> tuple[PluginRequest, ...]:
    """Return the plugins directly inside an element, with full paths for the code and YAML that they name."""
    return tuple(_plugin(element, reading) for element in owner.all("plugin"))


def read_sensors(owner: Element, entry: FrameVertex, scope: Scope, reading: Reading) -> tuple[SensorDescription, ...]:
    """Return the sensors of a link or joint, posed in its frame `entry`. A repeated name gets a number."""
    sensors, names = [], UniqueNames(first=1)
    for element in owner.all("sensor"):
        kind = element.required("@type")
        name = names.claim(wanted := element.string("@name", kind))
        if name != wanted:
            reading.findings.repaired(
                element.source, f"{owner} has two sensors named {wanted!r}. This one is {name!r}."
            )
        pose, plugins = scope.place(element, entry), read_plugins(element, reading)
        _truncate_counts(element, reading)
        parameters = _without_saving(element.node(without=("pose", "plugin", "frame")), reading)
        sensors.append(
            SensorDescription(
                name=name,
                source=element.source,
                type=kind,
                pose=pose,
                parameters=parameters,
                plugins=plugins,
                any_path=reading.is_users_own(element.source),
            )
        )
    return tuple(sensors)


def _truncate_counts(sensor: Element, reading: Reading) -> None:
    """xacro often works out a count by division, and Gazebo reads it up to the decimal point."""
    counts = (child for each in sensor.walk() for child in each.children if f"{each.tag}/{child.tag}" in _COUNTS)
    for element in counts:
        if found := _FRACTION.fullmatch(element.text):
            message = f"<{element.tag}> of {sensor} is {element.text}, which is cut to {found[1]} as in Gazebo."
            reading.findings.repaired(element.source, message)
            element.text = found[1]


def _plugin(element: Element, reading: Reading) -> PluginRequest:
    for parameter in element.walk():
        if "$(" in parameter.text or parameter.text.endswith((".yaml", ".yml")):
            parameter.text = _with_full_paths(parameter, reading)
        if parameter.tag == "heat_signature" and parameter.text:
            parameter.text = _heat_signature(parameter, reading)
        if parameter.tag == "parameters":
            _require_allowed(parameter, "the controller settings", reading)
    name, filename = element.attribute("name"), element.attribute("filename")
    if filename.endswith(CODE_SUFFIXES):
        filename = _full_path(filename, element.source, reading) or filename
    parameters = _without_saving(element.node(), reading)
    return PluginRequest(
        name=name, source=element.source, filename=filename, parameters=parameters, from_client=is_confined()
    )


def _full_path(name: str, source: Source, reading: Reading) -> str | None:
    """Find a file without opening it. Code needs the user's word to run, and settings are checked where they count."""
    path = reading.locate(name, source, "the file", "optional", opened=False)
    return str(path) if path else None


def _heat_signature(parameter: Element, reading: Reading) -> str:
    """Return the full path of a thermal plugin's texture, or its name as written if there is no such file."""
    name, source = parameter.text, parameter.source
    if is_confined():
        return str(reading.locate(name, source, "the texture", "essential"))
    beside = find_companion(name, Path(source.file), reading.reach(source))
    parameter.text = str(beside or _full_path(name, source, reading) or name)
    _require_allowed(parameter, "the heat signature", reading)
    return parameter.text


def _require_allowed(parameter: Element, what: str, reading: Reading) -> None:
    """Refuse the name of a file that a stock plugin would open, and that the description may not name."""
    path = absolute(parameter.source.file).parent / parameter.text
    if not is_file(path) or reading.allows(path, parameter.source):
        return
    # A converted robot keeps the full path of its controllers' YAML, which goes into no output.
    if is_confined() or parameter.tag != "parameters" or not _holds_ros_parameters(path, parameter.source):
        raise InputError(f"cannot use {what} {parameter.text!r}. {reading.why_refused(path)}", parameter.source)


def _holds_ros_parameters(path: Path, source: Source) -> bool:
    return path.suffix in (".yaml", ".yml") and "ros__parameters:" in markup.read_text(path, str(path), source)


def _without_saving(node: Node, reading: Reading) -> Node:
    """Take from a client's cameras the folder into which they would write."""
    if not is_confined():
        return node
    for child in node.children:
        if child.tag == "save" and child.attributes.get("enabled", "").lower() not in ("0", "false"):
            reading.findings.ignored(child.source, "<save> has no effect: a client cannot have the server write files.")
    return replace(node, children=tuple(_without_saving(each, reading) for each in node.children if each.tag != "save"))


def _with_full_paths(parameter: Element, reading: Reading) -> str:
    """Make the name of a settings file usable from anywhere. One that is not found is left for its user to report."""
    names_settings = parameter.text.endswith((".yaml", ".yml"))
    if names_settings and (path := _full_path(parameter.text, parameter.source, reading)):
        return path
    near = reading.near(parameter.source)
    return _FIND.sub(lambda found: str(reading.finder.package(found[1], near) or found[0]), parameter.text)
