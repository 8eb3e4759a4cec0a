"""Starts Gazebo's server and bridge as processes, where a launch file would load them into a container.

``ros2 launch`` finds `ComponentsAsProcesses` among its options. Without it the container would load the real Gazebo,
if that is installed, or else nothing.
"""

from __future__ import annotations

from typing import Any

from launch.utilities import perform_substitutions
from launch_ros.actions import LoadComposableNodes, Node
from ros2launch.option import OptionExtension

_EXECUTABLES = {
    "ros_gz_sim::GzServer": ("ros_gz_sim", "gzserver"),
    "ros_gz_bridge::RosGzBridge": ("ros_gz_bridge", "bridge_node"),
}


class ComponentsAsProcesses(OptionExtension):  # type: ignore[misc]
    """Wraps `LoadComposableNodes`, through which a `ComposableNodeContainer` loads its nodes too."""

    def prestart(self, args: Any) -> None:
        """Take effect before the launch file is read."""
        construct, load = LoadComposableNodes.__init__, LoadComposableNodes.execute

        def constructing(action: Any, *, composable_node_descriptions: Any, **more: Any) -> None:
            action.all_components, action.kept_components = list(composable_node_descriptions), []
            construct(action, composable_node_descriptions=action.kept_components, **more)

        def loading(action: Any, context: Any) -> list[Any]:
            plugins = [(each, perform_substitutions(context, each.node_plugin)) for each in action.all_components]
            action.kept_components[:] = [each for each, plugin in plugins if plugin not in _EXECUTABLES]
            processes = [_process(each, *_EXECUTABLES[plugin]) for each, plugin in plugins if plugin in _EXECUTABLES]
            return [*processes, *(load(action, context) or ())]

        LoadComposableNodes.__init__, LoadComposableNodes.execute = constructing, loading


def _process(component: Any, package: str, executable: str) -> Any:
    return Node(
        package=package,
        executable=executable,
        name=component.node_name,
        namespace=component.node_namespace,
        parameters=list(component.parameters or ()),
        remappings=component.remappings,
        condition=component.condition() if hasattr(component, "condition") else None,  # which early Humble lacks
        output="screen",
    )
