"""One behaviour, several spellings: how each Gazebo names a plugin and its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from bandstand.formats.settings import Meaning
from bandstand.scene.node import Node

Dialect = Literal["gz-sim", "Classic", "ROS 1", "ROS 2", "bandstand"]


@dataclass(frozen=True, slots=True)
class Spelling:
    """A plugin as one dialect writes it. A gz-sim spelling covers Ignition's too."""

    dialect: Dialect
    filename: str
    parameters: Mapping[str, Meaning] | None = None
    """From a path in the ``<plugin>`` element to what it sets. None reads each setting from its own name."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Where this dialect's defaults differ from those of the settings class."""
    name: str = ""
    """The class that gz-sim loads from the library, without its namespace, for files that name only that."""

    def fit(self, node: Node) -> int:
        """Count the parameters that it knows, to choose between dialects that share a file name."""
        known = {path.partition("/")[0] for path in self.parameters or ()}
        known |= {"ROS 1": {"robotNamespace"}, "ROS 2": {"ros"}}.get(self.dialect, set())
        return sum(child.tag in known for child in node.children)
