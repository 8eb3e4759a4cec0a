"""The options of ``bandstand run`` and ``exec`` that make the clock wait for ROS nodes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Group, Parameter

from bandstand.cli import output, values
from bandstand.cli.options import Flag
from bandstand.support.arguments import bounded
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.core.simulation import Simulation


@Parameter(name="*", group=Group("Waiting for ROS nodes", sort_key=6))
@dataclass(kw_only=True)
class WaitingOptions:
    wait_for_nodes: Flag = False
    """Hold the clock while the nodes of the launch work, so that the run repeats. --rate is then the fastest pace."""
    pace_nodes: Flag = False
    """Wait for the nodes, run their wall clocks on simulated time too, and go as fast as they keep up. For exec."""
    clock_rate: float = 100.0
    """How often /clock then ticks, in hertz. The nodes' timers can be no finer."""
    patience: str = "30s"
    """How long the clock waits for a node at most."""

    @contextmanager
    def attached(self, sim: "Simulation") -> Iterator[None]:
        """Run in lock-step within the block, if the options ask for it, and say afterwards how that went."""
        if not (self.wait_for_nodes or self.pace_nodes):
            if self != WaitingOptions():
                raise InputError("--clock-rate and --patience go with --wait-for-nodes or --pace-nodes. Add one.")
            yield
            return
        from bandstand.bridges.node_clocks import NodeClocks
        from bandstand.bridges.ros2.node_lockstep import NodeLockstep
        from bandstand.bridges.stand_ins.prefix import LAUNCHER

        rate, patience = bounded(self.clock_rate, "--clock-rate", above=0), values.duration(self.patience, "--patience")
        clocks = NodeClocks(os.environ) if self.pace_nodes else None
        lockstep = NodeLockstep(sim, clock_rate=rate, patience=patience, clocks=clocks)
        launcher = os.environ.get(LAUNCHER, "")
        lockstep.watch(int(launcher) if launcher.isdigit() else os.getppid())
        output.remarks.print("Time starts once the nodes have come, and are at rest.")
        yield
        output.remarks.print(str(lockstep.report()))
