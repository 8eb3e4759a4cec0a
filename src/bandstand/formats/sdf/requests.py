"""Reads SDF's ``<plugin>`` and ``<sensor>``, whose parameters are handed on for the plugin or sensor to interpret."""

import re
from dataclasses import replace

from bandstand.formats.confinement import is_confined
from bandstand.formats.context import Reading
from bandstand.formats.element import Element
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.sdf.frames import FrameVertex, Scope
from bandstand.scene.model import CODE_SUFFIXES, PluginRequest, SensorDescription
from bandstand.scene.node import Node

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
                name=name, source=element.source, type=kind, pose=pose, parameters=parameters, plugins=plugins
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
        if parameter.tag == "heat_signature" and is_confined():
            parameter.text = str(reading.locate(parameter.text, parameter.source, "the texture", "essential"))
    name, filename = element.attribute("name"), element.attribute("filename")
    if filename.endswith(CODE_SUFFIXES):
        filename = str(reading.locate(filename, element.source, "the plugin", "optional") or filename)
    parameters = _without_saving(element.node(), reading)
    return PluginRequest(
        name=name, source=element.source, filename=filename, parameters=parameters, from_client=is_confined()
    )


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
    if names_settings and (path := reading.locate(parameter.text, parameter.source, "the settings file", "optional")):
        return str(path)
    near = reading.near(parameter.source)
    return _FIND.sub(lambda found: str(reading.finder.package(found[1], near) or found[0]), parameter.text)
