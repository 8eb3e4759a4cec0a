"""Holds joints where someone at the page has put them, in place of the controllers that had them."""

from collections.abc import Callable, Mapping

from bandstand.core.simulation import Simulation
from bandstand.viewer.controllers import managers

_FASTEST_SLIDE, _FASTEST_TURN = 0.5, 3.0
"""In m/s and rad/s."""


class JointHold:
    """The joints that the page commands, and the controllers that it has stopped in order to.

    Attributes:
        targets: The position of each held joint, by its scoped name.
    """

    def __init__(self, sim: Simulation, tell: Callable[[str, str], object]) -> None:
        self._sim, self._tell = sim, tell
        self.targets: dict[str, float] = {}
        self._stopped: set[tuple[str, str]] = set()
        """The plugin of each one's manager, and its own name."""

    def move(self, targets: Mapping[str, float]) -> None:
        """Command joints, by scoped name, to positions in radians or metres. In a pause, also put them there."""
        for name, position in targets.items():
            if name not in self.targets:
                self._take_from_controller(name)
            self._command(name, position)
            if self._sim.runtime.control.paused:
                self._sim.joint(name).set_position(position)

    def release(self) -> None:
        """Let the joints go, and start their controllers again. A manager's joint stays still until it is commanded."""
        while self.targets:
            name, _ = self.targets.popitem()
            if not self._sim.runtime.claimant(name):
                self._sim.joint(name).release()
        self.restart_controllers()

    def restart_controllers(self) -> None:
        """Forget the targets, and start the controllers that were stopped for them."""
        self.targets.clear()
        stopped, self._stopped = self._stopped, set()
        for manager in managers(self._sim) if stopped else ():
            manager.activate(sorted(name for plugin, name in stopped if plugin == manager.plugin))

    def forget_lost(self) -> None:
        """Forget the joints that are gone, and those that a controller has been started on since."""
        taken: set[str] = set()
        for manager in managers(self._sim) if self.targets else ():
            known = manager.controllers().values()
            taken |= {joint for each in known if each.state == "active" for joint in manager.joints_of(each)}
            self._stopped -= {(manager.plugin, each.name) for each in known if manager.joints_of(each) & taken}
        there = self._sim.runtime.layout.joint_index
        self.targets = {name: at for name, at in self.targets.items() if name in there and name not in taken}

    def _command(self, name: str, position: float) -> None:
        joint = self._sim.joint(name)
        joint.command(position=position, max_velocity=_FASTEST_SLIDE if joint.type == "prismatic" else _FASTEST_TURN)
        self.targets[name] = position

    def _take_from_controller(self, joint: str) -> None:
        """The controller's other joints are held too, or those that it drove by effort would go limp."""
        for manager in managers(self._sim) if self._sim.runtime.claimant(joint) else ():
            known = manager.controllers()
            if stopped := manager.deactivate(name for name, each in known.items() if joint in manager.joints_of(each)):
                self._stopped |= {(manager.plugin, name) for name in stopped}
                for other in sorted({each for name in stopped for each in manager.joints_of(known[name])}):
                    if not (handle := self._sim.joint(other)).description.axes[0].mimic:
                        self._command(other, handle.position)
                self._tell("The page has these joints", f"Release joints starts {' and '.join(stopped)} again.")
