"""Tells which Gazebo a file was written for, where the two give the same words different meanings."""

import re
from collections.abc import Iterable
from typing import Literal

from bandstand.scene.layout import Layout
from bandstand.scene.model import PluginRequest

Gazebo = Literal["gz-sim", "Classic"]

_CLASSIC_SENSORS = ("ray", "gpu_ray")
_LAST_OF_CLASSIC = (1, 7)
"""The last version of SDFormat that Classic reads."""


def library_name(filename: str) -> str:
    """Reduce the ways to write a library to one: ``libignition-gazebo6-x-system.so`` becomes ``gz-sim-x-system``."""
    name = re.sub(r"^lib|\.(so[.\d]*|dylib|dll)$", "", re.split(r"[/\\]", filename.strip())[-1])
    return re.sub(r"^(ignition-gazebo|ign-gazebo|gz-sim)\d*-", "gz-sim-", name)


def shows_classic(plugins: Iterable[PluginRequest], sensor_types: Iterable[str] = ()) -> bool:
    """Tell whether any of some plugins or types of sensor is Classic's."""
    names = (library_name(request.filename) for request in plugins)
    classic_plugin = any(name.startswith("gazebo_") or name.endswith("Plugin") for name in names)
    return classic_plugin or any(kind in _CLASSIC_SENSORS for kind in sensor_types)


def shows_gz_sim(plugins: Iterable[PluginRequest]) -> bool:
    """Tell whether any of some plugins is gz-sim's."""
    return any(library_name(request.filename).startswith(("gz-sim-", "gz_ros2_", "ign_ros2_")) for request in plugins)


def gazebo_of(layout: Layout, model: str) -> Gazebo:
    """Return the Gazebo that a model was written for, by its scoped name.

    The plugins, sensors and transmissions of its outermost model decide, or else the world's plugins, or else the
    world's version of SDFormat.
    """
    scopes = model.split("::")
    outermost = (layout.models.get("::".join(scopes[:depth])) for depth in range(1, len(scopes) + 1))
    if top := next(filter(None, outermost), None):
        if shows_gz_sim(top.model.plugins):
            return "gz-sim"
        sensors = [sensor for link in top.links for sensor in layout.links[link].link.sensors]
        plugins = [*top.model.plugins, *(request for sensor in sensors for request in sensor.plugins)]
        if shows_classic(plugins, [sensor.type for sensor in sensors]):
            return "Classic"
        if {node.tag for node in top.model.control} == {"transmission"}:
            return "Classic"
    world = layout.world
    if shows_gz_sim(world.plugins):
        return "gz-sim"
    old = world.sdf_version is not None and world.sdf_version <= _LAST_OF_CLASSIC
    return "Classic" if old or shows_classic(world.plugins) else "gz-sim"
