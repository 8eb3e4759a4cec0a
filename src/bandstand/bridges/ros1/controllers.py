"""The services of ros_control's controller manager, which are answered by the simulation's own manager."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Protocol, cast

from bandstand.bridges.ros1.with_rospy import Handler, offer, rospy_node
from bandstand.bridges.ros2.node import Makers
from bandstand.bridges.ros2.session import BridgeSession
from bandstand.core.topic_names import absolute
from bandstand.messages.controller_manager_msgs import SwitchController
from bandstand.support.errors import InputError

_BASE_CLASS = "controller_interface::ControllerBase"


class ReadsParameterServer(Protocol):
    """What is needed of the manager's plugin, beyond its services."""

    def read_parameter_server(self, lookup: Callable[[str], Any], controller: str = "") -> None:
        """Take the hardware's settings, and those of a controller that is about to be loaded."""


class RosControlServices:
    """Those of one manager, by its full name. In ROS 1, loading a controller configures it too."""

    def __init__(self, session: BridgeSession, manager: str, changed: Callable[[], object]) -> None:
        """`changed` is called when topics may have come or gone, before the client hears of it."""
        self._session, self._manager, self._changed = session, manager, changed
        self._namespace = manager.rpartition("/")[0]
        self._loaded_as: dict[str, str] = {}
        """The name by which each controller was loaded, which may be a full one."""
        self._started: set[str] = set()
        with session.surviving(manager):
            self._read_parameters()

    def services(self) -> Makers:
        """Return what offers each service, for a `Mirror`. Spawners wait for the last."""
        handlers: dict[str, Handler] = {
            "list_controllers": self._list,
            "list_controller_types": self._list_types,
            "reload_controller_libraries": self._reload,
            "load_controller": self._load,
            "switch_controller": self._switch,
            "unload_controller": self._unload,
        }
        offered: Makers = {}
        for service, handler in handlers.items():
            kind = f"controller_manager_msgs/{service.title().replace('_', '')}"
            offered |= offer(self._session, self._session.naming.ros(f"{self._manager}/{service}"), kind, handler)
        return offered

    def _list(self, _: Any) -> Any:
        inner = rospy_node(self._session).installed("controller_manager_msgs/ListControllers_Response").inner
        listed = []
        for each in self._call("list_controllers").controller:
            joints: dict[str, list[str]] = {}
            for joint, _, quantity in (name.rpartition("/") for name in each.required_command_interfaces):
                joints.setdefault(f"{quantity.title()}Joint", []).append(joint)
            claimed = [
                inner["HardwareInterfaceResources"](f"hardware_interface::{interface}Interface", names)
                for interface, names in (joints or {"JointState": []}).items()
            ]
            state = "running" if each.state == "active" else "stopped" if each.name in self._started else "initialized"
            listed.append(
                inner["ControllerState"](self._loaded_as.get(each.name, each.name), state, each.type, claimed)
            )
        return SimpleNamespace(controller=listed)

    def _list_types(self, _: Any) -> Any:
        types = self._call("list_controller_types").types
        return SimpleNamespace(types=types, base_classes=[_BASE_CLASS] * len(types))

    def _reload(self, request: Any) -> Any:
        return self._call("reload_controller_libraries", force_kill=request.force_kill)

    def _load(self, request: Any) -> Any:
        name = self._own_name(request.name)
        self._read_parameters(name)
        if (response := self._call("load_controller", name=name)).ok:
            self._loaded_as[name] = request.name
            self._started.discard(name)
            if not (response := self._call("configure_controller", name=name)).ok:
                self._call("unload_controller", name=name)
            self._changed()
        return response

    def _switch(self, request: Any) -> Any:
        starting, stopping = (
            [*map(self._own_name, each)] for each in (request.start_controllers, request.stop_controllers)
        )
        modes = SwitchController.Request
        strictness = modes.STRICT if request.strictness == modes.STRICT else modes.BEST_EFFORT
        response = self._call(
            "switch_controller", activate_controllers=starting, deactivate_controllers=stopping, strictness=strictness
        )
        self._started |= {each.name for each in self._call("list_controllers").controller if each.state == "active"}
        return response

    def _unload(self, request: Any) -> Any:
        return self._call("unload_controller", name=self._own_name(request.name))

    def _own_name(self, name: str) -> str:
        if name.startswith("/") and not absolute(name).startswith(f"{self._namespace}/"):
            raise InputError(f"the controller {name[:200]} is not in the manager's namespace, {self._namespace}.")
        return absolute(name).removeprefix(self._namespace if name.startswith("/") else "")[1:]

    def _read_parameters(self, controller: str = "") -> None:
        sim = self._session.sim
        plugin = cast(ReadsParameterServer, sim.plugins[sim.runtime.service_owner(f"{self._manager}/list_controllers")])
        plugin.read_parameter_server(rospy_node(self._session).parameter, controller)

    def _call(self, service: str, **fields: Any) -> Any:
        return self._session.sim.call(f"{self._manager}/{service}", fields)
