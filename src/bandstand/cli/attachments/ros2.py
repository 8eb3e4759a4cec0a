"""The ``--ros2`` options of ``bandstand run``, which make the simulation a ROS 2 node."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import Group, Parameter

from bandstand.cli import output
from bandstand.cli.options import Flag, ReadingOptions, Repeated
from bandstand.cli.watching import RunOutcome, watch
from bandstand.support.errors import Findings, InputError, SimulationError

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation


@Parameter(name="*", group=Group("ROS 2", sort_key=5))
@dataclass(kw_only=True)
class Ros2Options:
    ros2: Flag = False
    """Be a ROS 2 node, with every topic, service and action. The rate is then 1 by default."""
    ros2_backend: Literal["auto", "rclpy", "cyclonedds"] = "auto"
    """By default rclpy where ROS is installed, and otherwise cyclonedds."""
    bridge: Repeated = field(default_factory=list)
    """A ros_gz_bridge YAML file, for the names, types and directions of topics. May repeat."""
    ros2_namespace: str | None = None
    """Put every name but /clock beneath this."""
    remap: Repeated = field(default_factory=list)
    """Give a topic, service or action another name in ROS, as OLD:=NEW. May repeat."""
    description: str | None = None
    """A URDF or xacro file that supplies /robot_description and the TF tree."""
    no_state_publisher: Flag = False
    """Leave /robot_description and the links' TF to your own robot_state_publisher."""
    ros2_paused: Flag = False
    """Wait at time zero until a ROS client says to play or step."""

    def attach(self, sim: "Simulation", reading: ReadingOptions) -> None:
        """Start the bridge to ROS 2, if the options ask for it."""
        if not self.ros2:
            if given := [name for name, value in vars(self).items() if value != getattr(Ros2Options(), name)]:
                raise InputError(f"--{given[0].replace('_', '-')} is for ROS 2. Add --ros2.")
            return
        from bandstand.bridges.ros2.bridge import Bridge
        from bandstand.bridges.ros2.description import Description
        from bandstand.bridges.ros2.naming import Naming
        from bandstand.bridges.ros2.routes import read_bridge_file
        from bandstand.bridges.ros2.transport import Discovery, open_transport
        from bandstand.bridges.stand_ins.reporting import answer_the_doctor

        if self.description and self.no_state_publisher:
            raise InputError("--description has no effect with --no-state-publisher. Leave one of them out.")
        findings, discovery = Findings(), Discovery.from_environment()
        routes = [route for file in self.bridge for route in read_bridge_file(Path(file), findings)]
        naming, description = Naming(self.ros2_namespace or "", self.remap, routes), None
        if self.description:
            description = Description(Path(self.description), reading.search, reading.keywords()["args"], findings)
        sim.runtime.refuse_if_strict(findings)
        output.summarize_findings(list(findings))
        transport = open_transport(self.ros2_backend, "bandstand", naming.namespace, discovery)
        Bridge(sim, transport, naming, description=description, publish_state=not self.no_state_publisher)
        answer_the_doctor(sim)
        sim.runtime.control.rate = sim.runtime.control.rate or 1.0
        sim.runtime.control.paused |= self.ros2_paused
        output.remarks.print(f"ROS 2: on {transport.name}, domain {discovery.domain}, discovery {discovery.range}.")

    def watch(self, sim: "Simulation", seconds: float | None, rate: float | None) -> RunOutcome:
        """Run as usual, except that an endless run outlives physics that a client has made diverge.

        It still ends as a failure.
        """
        while True:
            try:
                return watch(sim, seconds, rate)
            except SimulationError as error:
                if not self.ros2 or seconds is not None:
                    raise
                output.error(f"{error} The simulation is reset, and waits until a client says to play.")
                sim.runtime.note_failure(error)
                sim.reset()
                sim.runtime.control.paused = True
