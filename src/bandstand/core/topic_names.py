"""How the topic names in a file become names on the bus."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bandstand.scene.node import Node
from bandstand.support.errors import InputError


def absolute(*parts: str) -> str:
    """Join parts into a name with one slash before each: ``absolute("a/", "/scan")`` is ``/a/scan``."""
    for part in parts:
        if not isinstance(part, str):
            raise InputError(f"a topic's name must be text, such as '/scan', not {part!r}.")
    return "/" + "/".join(word for part in parts for word in part.split("/") if word)


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicResolver:
    """Resolves one plugin's topic names as ROS does, and then puts them beneath its model's namespace."""

    model_namespace: str = ""
    """Given at spawn. Every topic goes beneath it, even absolute ones and ``/tf``, so that robots stay apart."""
    namespace: str = ""
    """Given in the file. Only relative names go beneath it, and the model's namespace takes its place."""
    node: str = ""
    remappings: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)
    """What ``{world}``, ``{model}``, ``{link}`` and the like stand for in a default name."""

    def fill(self, template: str) -> str:
        """Fill in the words, such as ``{model}``, that a name has in braces."""
        for word, value in self.words.items():
            template = template.replace(f"{{{word}}}", value)
        return template

    def resolve(self, name: str) -> str:
        """Return the full name on the bus for one of the plugin's topics."""
        return absolute(self.model_namespace, self.within_model(name))

    def within_model(self, name: str) -> str:
        """Resolve a name as far as the file decides it."""
        expanded = self._expand(self.fill(name))
        remapped = (self._expand(new) for old, new in self.remappings.items() if self._expand(old) == expanded)
        return next(remapped, expanded)

    def _expand(self, name: str) -> str:
        if name.startswith("/"):
            return absolute(name)
        namespace = "" if self.model_namespace else self.namespace
        return absolute(namespace, self.node, name[1:]) if name.startswith("~") else absolute(namespace, name)


def ros_names(parameters: Node) -> tuple[str, dict[str, str], list[Node]]:
    """Read a plugin's ROS namespace and remappings, in ROS 1's or ROS 2's spelling. Also return the nodes used."""
    namespaces = parameters.find_all("robotNamespace") + parameters.find_all("ros/namespace")
    namespace = namespaces[-1].text.strip() if namespaces else ""
    rules = parameters.find_all("ros/argument") + parameters.find_all("ros/remapping")
    used = [rule for rule in rules if ":=" in rule.text or rule.text.strip() in ("--ros-args", "-r", "--remap")]
    pairs = (rule.text.split()[-1].partition(":=") for rule in used if ":=" in rule.text)
    remappings = {old: new for old, _, new in pairs}
    return remappings.pop("__ns", namespace), remappings, [*namespaces, *used]
