"""What a running simulator tells ``bandstand doctor`` about itself."""

from dataclasses import dataclass, field

QUESTION = "doctor"
"""The name of the program that asks, on a control socket."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Surroundings:
    """What decides whom a process can meet. Its `network` is a namespace, and an empty `middleware` is unknown."""

    pid: int = 0
    network: int = 0
    middleware: str = ""
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def domain(self) -> str:
        """The ROS domain, as text, since a process may have been given anything."""
        return self.variables.get("ROS_DOMAIN_ID", "").lstrip("0") or "0"

    @property
    def range(self) -> str:
        """The range of discovery, as ROS itself reads the variables."""
        if self.variables.get("ROS_LOCALHOST_ONLY") == "1":
            return "LOCALHOST"
        if self.variables.get("ROS_DISTRO") == "humble":
            return "SUBNET"
        return self.variables.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")


@dataclass(frozen=True, slots=True, kw_only=True)
class Participant:
    """A process through which the simulator is in ROS, with the full names of its `nodes`, the main one first."""

    nodes: list[str]
    surroundings: Surroundings


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicFacts:
    """One direction of a topic of the bus: a `command` that a plugin hears, or else what one publishes."""

    name: str
    type: str
    command: bool = False
    carried: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class UnmatchedName:
    """A bridged topic that the simulation lacks. `place` is its file and line, if it came from a file."""

    name: str
    place: str = ""
    clock: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class SimulatorFacts:
    """A simulator's state. `gazebo` is the one that it stands in for, and is empty for ``run --ros2``."""

    world: str
    surroundings: Surroundings
    gazebo: str = ""
    paused: bool = False
    time: float = 0.0
    clock: bool = True
    """Whether any of its nodes publishes the clock."""
    participants: list[Participant] = field(default_factory=list)
    topics: list[TopicFacts] = field(default_factory=list)
    unmatched: list[UnmatchedName] = field(default_factory=list)

    @property
    def nodes(self) -> set[str]:
        """The full names of all its nodes."""
        return {name for each in self.participants for name in each.nodes}
