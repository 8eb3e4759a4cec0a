"""Lists and switches ros2_control's controllers through their managers' services, as any client would."""

from collections.abc import Iterable

from bandstand.core.simulation import Simulation
from bandstand.messages.controller_manager_msgs import ControllerState, SwitchController
from bandstand.scene.layout import scoped
from bandstand.support.errors import InputError

_LIST = "list_controllers"


class ManagerClient:
    """A client of one controller manager.

    Attributes:
        prefix: What the names of its services begin with, up to the last slash.
        plugin: The name of its plugin.
    """

    def __init__(self, sim: Simulation, prefix: str) -> None:
        self._sim, self.prefix = sim, prefix
        self.plugin = sim.runtime.service_owner(prefix + _LIST)

    @property
    def model(self) -> str:
        """The scoped name of the model whose joints it commands."""
        return self.plugin.rpartition("::")[0]

    def controllers(self) -> dict[str, ControllerState]:
        """Return each loaded controller by its name."""
        return {each.name: each for each in self._sim.call(self.prefix + _LIST).controller}

    def joints_of(self, controller: ControllerState) -> set[str]:
        """Return the scoped names of the joints that a controller commands itself whenever it is active."""
        owners = {scoped(self.model, each.rpartition("/")[0]) for each in controller.required_command_interfaces}
        return owners & self._sim.runtime.layout.joint_index.keys()

    def activate(self, names: Iterable[str]) -> None:
        """Start controllers, with those that they command, in place of any that have one of their joints."""
        known = self.controllers()
        starting = [name for name in names if name in known]
        for name in starting:  # it grows meanwhile
            if known[name].state == "unconfigured":
                if not self._sim.call(f"{self.prefix}configure_controller", {"name": name}).ok:
                    raise InputError(f"{name} cannot be configured. The terminal says why.")
                known = self.controllers()
            starting += [each.name for each in known[name].chain_connections if each.name not in starting]
        wanted = {joint for name in starting for joint in self.joints_of(known[name])}
        rivals = [name for name, each in known.items() if name not in starting and wanted & self.joints_of(each)]
        self._switch([name for name in starting if known[name].state != "active"], _with_commanders(rivals, known))

    def deactivate(self, names: Iterable[str]) -> list[str]:
        """Stop controllers, with those that command them, and return the names of all that have stopped."""
        self._switch([], stopping := _with_commanders(names, self.controllers()))
        return stopping

    def _switch(self, starting: list[str], stopping: list[str]) -> None:
        request = SwitchController.Request(starting, stopping, SwitchController.Request.STRICT)
        if (starting or stopping) and not (reply := self._sim.call(f"{self.prefix}switch_controller", request)).ok:
            raise InputError(f"no controller is switched: {reply.message}")


def managers(sim: Simulation) -> list[ManagerClient]:
    """Return a client of each controller manager that is running."""
    services = sim.services
    prefixes = (name.removesuffix(_LIST) for name in services if name.endswith(f"/{_LIST}"))
    return [ManagerClient(sim, prefix) for prefix in prefixes if f"{prefix}switch_controller" in services]


def _with_commanders(names: Iterable[str], known: dict[str, ControllerState]) -> list[str]:
    """Return the active ones among some controllers, and every active one that commands those through a chain."""
    active = {name: each for name, each in known.items() if each.state == "active"}
    found = [name for name in names if name in active]
    for name in found:  # it grows meanwhile
        commanders = (other for other, each in active.items() if any(to.name == name for to in each.chain_connections))
        found += [other for other in commanders if other not in found]
    return found
