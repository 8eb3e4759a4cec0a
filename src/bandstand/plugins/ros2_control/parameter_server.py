"""Takes ros_control's settings from ROS 1's parameter server: controllers, gains, and the robot's transmissions."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from bandstand.core.topic_names import absolute
from bandstand.formats import markup
from bandstand.plugins.ros2_control.gains import read_gains
from bandstand.plugins.ros2_control.lifecycle import Lifecycle
from bandstand.plugins.ros2_control.parameters import RosParameters, Value
from bandstand.support.errors import InputError, Source

Lookup = Callable[[str], Any]
"""Returns the value or the tree of values under a full name, or None."""


def read_hardware(manager: Lifecycle, lookup: Lookup) -> None:
    """Take the joints' ``pid_gains``, and the transmissions of the robot's description if the model has none."""
    hardware = manager.hardware
    if not hardware.described and (found := _search(lookup, manager.namespace, manager.settings.robot_param)):
        transmissions = markup.parse(found[1], f"rosparam {found[0]}").node().find_all("transmission")
        for servo in hardware.add_transmissions(transmissions):
            manager.hold(servo)
        manager.claim_joints()
    home = absolute(manager.namespace, "gazebo_ros_control/pid_gains")
    gains = parameters_in("pid_gains", home, lookup(home))
    for joint in hardware.movable():
        if (own := gains.take(joint.replace("/", "."))).values:
            loop = read_gains(own, manager.release, manager.findings).gains()
            hardware.servo(joint, gains.source).loops = dict.fromkeys(("position", "velocity"), loop)


def declare_controller(manager: Lifecycle, lookup: Lookup, name: str) -> None:
    """Have the manager know a controller as the server has it now. One that only its own files give stays as it is."""
    home = absolute(manager.namespace, name)
    parameters = parameters_in(name, home, lookup(home))
    if kind := parameters.text("type"):
        manager.implicit[name], manager.state.parameters[f"{name}.type"] = parameters, kind
    elif f"{name}.type" not in manager.own.values:
        raise InputError(f"the parameter {home}/type is not set. Load the controller's YAML into that namespace.")


def _search(lookup: Lookup, namespace: str, name: str) -> tuple[str, str] | None:
    """Return the full name and the text of a parameter in a namespace, or in the nearest above it that has one."""
    words = [] if name.startswith("/") else namespace.split("/")
    names = (absolute(*words[:depth], name) for depth in range(len(words), -1, -1))
    return next(((each, text) for each in names if isinstance(text := lookup(each), str) and text), None)


def parameters_in(node: str, home: str, tree: Any) -> RosParameters:
    """Return the `tree` that the server has under the name `home`, as the parameters of a `node`."""
    source = Source(f"rosparam {home}")
    return RosParameters(node, source).with_values(dict(_flatten(tree if isinstance(tree, dict) else {})), source)


def _flatten(tree: Mapping[str, Any]) -> Iterator[tuple[str, Value]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{name}", inner) for name, inner in _flatten(value))
        elif isinstance(value, list):
            yield key, tuple(str(each) if isinstance(each, list | dict) else each for each in value)
        else:
            yield key, value
