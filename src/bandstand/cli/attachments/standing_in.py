"""The part of ``bandstand run`` that answers as Gazebo, when a stand-in has started it."""

import os
import shlex
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.stand_ins.arguments import read_command
from bandstand.bridges.stand_ins.simulator import StandIn
from bandstand.cli import interrupts, output
from bandstand.cli.attachments.ros1 import equip_for_ros_1
from bandstand.cli.attachments.viewing import ViewingOptions
from bandstand.cli.attachments.waiting import WaitingOptions
from bandstand.cli.options import ReadingOptions, SimulationOptions
from bandstand.core.simulation import Simulation
from bandstand.support.errors import InputError
from bandstand.viewer.serving import LOOPBACK
from bandstand.viewer.viewing import Viewer


@contextmanager
def standing_in(
    command_line: str,
    file: str,
    simulation: SimulationOptions,
    reading: ReadingOptions,
    viewing: ViewingOptions,
    waiting: WaitingOptions,
    ros2: bool,
) -> Iterator[tuple[Simulation, float | None]]:
    """Load a world as one of Gazebo's command lines asks, and yield it with the seconds after which to exit, if any.

    With `ros2`, all of the simulation appears in ROS, and its controllers start by themselves.
    """
    interrupts.expect_repeats()
    command = read_command(shlex.split(command_line))
    for sentence in command.unmet:
        output.warning(sentence)
    simulation = replace(simulation, seed=simulation.seed or abs(command.seed or 0))
    # Gazebo fetches what a world names on Fuel, and a launch file's temporary files lie in no package.
    reading = replace(reading, download=True, any_path=True, physics=reading.physics or command.profile)
    with (
        closing(StandIn(command, whole_bridge=ros2)) as stand_in,
        simulation.load(file, reading, unasked=ros2) as sim,
        waiting.attached(sim),
    ):
        windows = _Windows(sim, viewing)
        stand_in.attach(sim, windows.open_for, **(equip_for_ros_1(sim) if command.ros_1 else {}))
        if command.window or viewing.view:
            windows.open_for(None)
        if command.paused:
            output.remarks.print(
                f"Paused at time zero, as {'-u asks' if command.gazebo == 'Classic' else 'Gazebo is without -r'}."
            )
        yield sim, command.steps * sim.step_size or None


class _Windows:
    """Keeps the viewer open while Gazebo would have a window: its own, or that of a ``gzclient`` or ``gz sim -g``."""

    def __init__(self, sim: Simulation, options: ViewingOptions) -> None:
        self._sim, self._options = sim, options
        self._viewer: Viewer | None = None
        self._users: list[LocalConnection | None] = []
        sim.runtime.control.attach(self)

    def open_for(self, client: LocalConnection | None) -> None:
        """Open the viewer, if it is not open. Without it, the simulation runs all the same."""
        self._users.append(client)
        try:
            if not self._viewer:
                self._viewer = Viewer(self._sim, self._options.view_host or LOOPBACK, self._options.view_port)
                if sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
                    threading.Thread(target=webbrowser.open, args=(self._viewer.url,), daemon=True).start()
            level, text = "info", f"Watch it at {self._viewer.url}"
        except InputError as error:
            level, text = "warning", f"nothing opens in place of Gazebo's window: {error}"
        if client:
            client.say(level, text)
        else:
            (output.warning if level == "warning" else output.remarks.print)(text)

    def between_steps(self) -> None:
        self._users = [each for each in self._users if not (each and each.closed)]
        if self._viewer and not self._users:
            control = self._sim.runtime.control
            paused, rate = control.paused, control.rate
            self.close()
            control.paused, control.rate = paused, rate

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
            self._viewer = None
