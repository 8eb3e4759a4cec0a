"""The controller manager's services. Asking for what is already so succeeds, so a spawner may come at any time."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from bandstand.messages import controller_manager_msgs as types
from bandstand.messages.lifecycle_msgs import State
from bandstand.plugins.ros2_control.controller import Controller
from bandstand.plugins.ros2_control.controller_types import TYPES
from bandstand.plugins.ros2_control.hardware import Hardware, Servo
from bandstand.plugins.ros2_control.host import ManagerState
from bandstand.support.errors import suggest

Interfaces = list[types.HardwareInterface]


class Manager(Protocol):
    """What the services need of the controller manager, which documents each member."""

    state: ManagerState
    hardware: Hardware
    rate: float
    controllers: dict[str, Controller]
    declared: dict[str, str]

    def serve(self, name: str, kind: Any, handler: Callable[[Any], Any], /) -> object: ...
    def activate(self, name: str) -> None: ...
    def deactivate(self, name: str) -> None: ...
    def conflicts(self, name: str, others: list[str]) -> dict[str, str]: ...


class ManagerServices:
    """Serves ``list_controllers``, ``switch_controller`` and the rest, beneath the manager's `name`."""

    def __init__(self, manager: Manager, name: str) -> None:
        self._manager = manager
        for service, kind, handler in (
            ("list_controllers", types.ListControllers, self._list),
            ("list_controller_types", types.ListControllerTypes, self._list_types),
            ("list_hardware_interfaces", types.ListHardwareInterfaces, self._list_interfaces),
            ("list_hardware_components", types.ListHardwareComponents, self._list_components),
            ("load_controller", types.LoadController, self._load),
            ("configure_controller", types.ConfigureController, self._configure),
            ("switch_controller", types.SwitchController, self._switch),
            ("unload_controller", types.UnloadController, self._unload),
        ):
            manager.serve(f"{name}/{service}", kind, handler)

    def _list(self, _: Any) -> Any:
        response = types.ListControllers.Response()
        for name, configured in self._manager.state.loaded.items():
            controller = self._manager.controllers[name]
            commands = [f"{joint}/{interface}" for joint, interface in controller.claims.items()]
            state = types.ControllerState(
                name=name,
                state="active" if controller.active else "inactive" if configured else "unconfigured",
                type=controller.type,
                update_rate=round(controller.rate),
                claimed_interfaces=list(commands) if controller.active else [],
                required_command_interfaces=commands if configured else [],
                required_state_interfaces=list(controller.reads) if configured else [],
            )
            response.controller.append(state)
        return response

    def _list_types(self, _: Any) -> Any:
        return types.ListControllerTypes.Response(
            list(TYPES), ["controller_interface::ControllerInterface"] * len(TYPES)
        )

    def _list_interfaces(self, _: Any) -> Any:
        hardware = self._manager.hardware
        sensors = [name for component in hardware.components for name in component.sensor_states]
        return types.ListHardwareInterfaces.Response(*self._interfaces(hardware.servos.values(), sensors))

    def _list_components(self, _: Any) -> Any:
        response, rate = types.ListHardwareComponents.Response(), round(self._manager.rate)
        for each in self._manager.hardware.components:
            state, interfaces = (
                State(State.PRIMARY_STATE_ACTIVE, "active"),
                self._interfaces(each.servos, each.sensor_states),
            )
            response.component.append(
                types.HardwareComponentState(
                    each.name, each.type, False, rate, each.plugin, each.plugin, state, *interfaces
                )
            )
        return response

    def _interfaces(self, servos: Iterable[Servo], sensor_states: list[str]) -> tuple[Interfaces, Interfaces]:
        manager = self._manager
        claimed = {claim for name in manager.state.active for claim in manager.controllers[name].claims.items()}
        commands, states = [], []
        for servo in servos:
            states += [f"{servo.name}/{name}" for name in servo.states]
            for name in servo.commands:
                commands.append(
                    types.HardwareInterface(f"{servo.name}/{name}", "double", True, (servo.name, name) in claimed)
                )
        return commands, [types.HardwareInterface(name, "double", True) for name in states + sensor_states]

    def _load(self, request: Any) -> Any:
        if known := request.name in self._manager.controllers:
            self._manager.state.loaded.setdefault(request.name, False)
        return types.LoadController.Response(known)

    def _configure(self, request: Any) -> Any:
        state = self._manager.state
        if loaded := request.name in state.loaded:
            state.loaded[request.name] = True
            state.announced.add(request.name)
        return types.ConfigureController.Response(loaded)

    def _unload(self, request: Any) -> Any:
        state = self._manager.state
        if idle := request.name in state.loaded and request.name not in state.active:
            del state.loaded[request.name]
        return types.UnloadController.Response(idle)

    def _switch(self, request: Any) -> Any:
        manager, state = self._manager, self._manager.state
        faults = [self._unready(name) for name in request.deactivate_controllers if name not in state.loaded]
        staying = [name for name in state.active if name not in request.deactivate_controllers]
        starting: list[str] = []
        for name in dict.fromkeys(request.activate_controllers):
            if not state.loaded.get(name):
                faults.append(self._unready(name))
            elif name not in staying:
                conflicts = manager.conflicts(name, staying + starting)
                firm = [each for each in conflicts if each in starting or not self._yields(each, name, request)]
                if firm:
                    faults.append(
                        f"{name!r} needs joint {conflicts[firm[0]]!r}, which {firm[0]!r} has. Deactivate that."
                    )
                else:
                    staying = [each for each in staying if each not in conflicts]
                    starting.append(name)
        if faults and request.strictness > request.BEST_EFFORT:
            return types.SwitchController.Response(False, " ".join(faults))
        for name in [name for name in state.active if name not in staying]:
            manager.deactivate(name)
        for name in starting:
            manager.activate(name)
        state.wanted.update(name for name in request.activate_controllers if name in state.active)
        return types.SwitchController.Response(not faults, " ".join(faults))

    def _yields(self, running: str, newcomer: str, request: Any) -> bool:
        """One that started by itself, and was never used, makes way for a spawner's choice of the same kind."""
        if running in request.activate_controllers:
            return False
        state, controllers = self._manager.state, self._manager.controllers
        alike = type(controllers[running]) is type(controllers[newcomer])
        alike = alike and controllers[running].claims == controllers[newcomer].claims
        unused = running not in state.wanted and newcomer in state.announced
        return bool(request.strictness == request.FORCE_AUTO or (alike and unused))

    def _unready(self, name: str) -> str:
        manager = self._manager
        if name in manager.controllers:
            return f"{name!r} must be {'configured' if name in manager.state.loaded else 'loaded'} first."
        if name in manager.declared:
            return f"{name!r} does not run here: the findings say why."
        return f"there is no controller {name!r}. {suggest(name, manager.controllers)}"
