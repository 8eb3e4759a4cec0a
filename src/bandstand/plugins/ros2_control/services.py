"""The controller manager's services, and its activity topic."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from bandstand.messages import controller_manager_msgs as types
from bandstand.messages.lifecycle_msgs import State
from bandstand.plugins.ros2_control.controller_types import TYPES
from bandstand.plugins.ros2_control.lifecycle import Lifecycle
from bandstand.plugins.ros2_control.parameter_services import ParameterNode
from bandstand.plugins.ros2_control.switching import Switch
from bandstand.support.errors import Findings, InputError, suggest
from bandstand.support.finding_lines import log_findings

_LABELS = ("unknown", "unconfigured", "inactive", "active", "finalized")
"""The states of a lifecycle, by their numbers."""

log = logging.getLogger("bandstand")


class ManagerServices:
    """Serves ``list_controllers``, ``switch_controller`` and the rest, beneath the manager's `name`.

    Most responses have no room for a reason, so that goes to the log, as it does in ROS.
    """

    def __init__(self, manager: Lifecycle, name: str) -> None:
        self._manager, names = manager, manager.names_of(name)
        for service, kind, handler in (
            ("list_controllers", types.ListControllers, self._list),
            (types.LIST_REQUESTED, types.ListControllers, self._list_requested),
            ("list_controller_types", types.ListControllerTypes, self._list_types),
            ("list_hardware_interfaces", types.ListHardwareInterfaces, self._list_interfaces),
            ("list_hardware_components", types.ListHardwareComponents, self._list_components),
            ("set_hardware_component_state", types.SetHardwareComponentState, self._set_hardware_state),
            ("switch_controller", types.SwitchController, self._switch),
            ("reload_controller_libraries", types.ReloadControllerLibraries, self._reload),
        ):
            manager.serve(names.within_model(f"~/{service}"), kind, handler)
        for verb, of_step, step in (
            ("load", types.LoadController, self._load),
            ("configure", types.ConfigureController, self._configure),
            ("cleanup", types.CleanupController, self._cleanup),
            ("unload", types.UnloadController, self._unload),
        ):
            manager.serve(
                names.within_model(f"~/{verb}_controller"), of_step, partial(self._take_step, verb, of_step, step)
            )
        ParameterNode(
            declared=manager.own_parameters,
            change=lambda changes: manager.state.parameters.update(changes),
            read_only=lambda: ("update_rate", "enforce_command_limits"),
            takes_any=True,
        ).serve(manager, names)
        self._activity = manager.advertise(names.within_model("~/activity"), types.ControllerManagerActivity)
        self._activity.measure = self._measure_activity
        self._told: object = None

    def tell_of_changes(self) -> None:
        """Publish the activity, if the state of a controller or a component has changed since the last call."""
        activity = self._measure_activity()
        told, self._told = self._told, (activity.controllers, activity.hardware_components)
        if told not in (None, self._told):
            self._activity.publish(activity)

    def _measure_activity(self) -> types.ControllerManagerActivity:
        manager = self._manager
        return types.ControllerManagerActivity(
            manager.header(),
            [types.NamedLifecycleState(name, _state(manager.state_of(name))) for name in manager.state.loaded],
            [types.NamedLifecycleState(each.name, self._state_of(each.name)) for each in manager.hardware.components],
        )

    def _list(self, _: Any) -> Any:
        return types.ListControllers.Response(list(map(self._describe, self._manager.state.loaded)))

    def _list_requested(self, _: Any) -> Any:
        names = filter(self._is_requested, self._manager.state.loaded)
        return types.ListControllers.Response(list(map(self._describe, names)))

    def _is_requested(self, name: str) -> bool:
        return name in self._manager.state.announced or name in self._manager.state.wanted

    def _describe(self, name: str) -> types.ControllerState:
        manager = self._manager
        kind = manager.state.loaded[name].type
        state = types.ControllerState(name, manager.state_of(name), kind, is_chainable=TYPES[kind][0].chainable)
        controller = manager.controllers.get(name)
        state.update_rate = _whole(controller.rate if controller else manager.rate)
        if controller:
            state.claimed_interfaces = list(controller.commands) if controller.active else []
            state.required_command_interfaces = list(controller.commands)
            state.required_state_interfaces = list(controller.reads)
            state.is_chained, state.reference_interfaces = controller.chained, list(controller.references)
            state.exported_state_interfaces = list(controller.exported_states)
            parts = [each.partition("/") for each in controller.commands]
            state.chain_connections = [
                types.ChainConnection(other, [rest for owner, _, rest in parts if owner == other])
                for other in sorted(manager.chains.commanded_by(name))
            ]
        return state

    def _list_types(self, _: Any) -> Any:
        bases = [
            "ChainableControllerInterface" if kind.chainable else "ControllerInterface" for kind, _ in TYPES.values()
        ]
        return types.ListControllerTypes.Response(list(TYPES), [f"controller_interface::{each}" for each in bases])

    def _list_interfaces(self, _: Any) -> Any:
        return types.ListHardwareInterfaces.Response(*self._interfaces(*self._manager.chains.interfaces()))

    def _list_components(self, _: Any) -> Any:
        response, rate = types.ListHardwareComponents.Response(), _whole(self._manager.rate)
        for each in self._manager.hardware.components:
            state, interfaces = self._state_of(each.name), self._interfaces(each.commands, each.states)
            response.component.append(
                types.HardwareComponentState(
                    each.name, each.type, False, rate, each.plugin, each.plugin, state, *interfaces
                )
            )
        return response

    def _interfaces(self, commands: Iterable[str], states: Iterable[str]) -> tuple[list[Any], list[Any]]:
        manager, available = self._manager, self._manager.chains.interfaces()
        claimed = {each for name in manager.state.active for each in manager.controllers[name].commands}
        return (
            [types.HardwareInterface(name, "double", available.commands[name], name in claimed) for name in commands],
            [types.HardwareInterface(name, "double", available.states[name]) for name in states],
        )

    def _state_of(self, component: str) -> State:
        return _state(self._manager.state.hardware.get(component, "active"))

    def _set_hardware_state(self, request: Any) -> Any:
        name, target = request.name, request.target_state
        if name not in (names := [each.name for each in self._manager.hardware.components]):
            log.warning(f"there is no hardware component {name[:200]!r}. {suggest(name[:200], names)}")
            return types.SetHardwareComponentState.Response(False)
        label = _LABELS[target.id] if 0 < target.id < len(_LABELS) else target.label
        if ok := label in _LABELS[1:] and self._state_of(name).label in (label, *_LABELS[1:4]):
            self._manager.set_hardware_state(name, label)
            self.tell_of_changes()
        else:
            log.warning(
                f"the hardware component {name!r} cannot go from {self._state_of(name).label} to {label[:40]!r}."
            )
        return types.SetHardwareComponentState.Response(ok, self._state_of(name))

    def _take_step(self, verb: str, kind: Any, step: Callable[[str, Findings], None], request: Any) -> Any:
        """Findings may quote a file that the client has named, so they too go only to the log."""
        findings = Findings()
        try:
            step(request.name, findings)
        except InputError as error:
            log.warning(f"cannot {verb} the controller {request.name[:200]!r}: {error}")
            return kind.Response(False)
        finally:
            log_findings(findings, whole=True)
            self.tell_of_changes()
        return kind.Response(True)

    def _load(self, name: str, findings: Findings) -> None:
        manager = self._manager
        if name not in manager.state.loaded or not self._is_requested(name):
            manager.load(name, findings)
            manager.state.announced.add(name)
        elif manager.options.on_request:
            raise InputError("it is loaded already.")

    def _configure(self, name: str, findings: Findings) -> None:
        manager = self._manager
        if manager.state_of(name) != "unconfigured" and not self._is_requested(name):
            log.warning(
                f"{name!r} was loaded from the robot's own files, so a spawner may not have passed on its --param-file "
                "or --controller-ros-args. To leave all loading to spawners, run with --activate on_request."
            )
            manager.stop_with_preceding([name])
        if manager.options.on_request or name not in manager.state.active:
            manager.configure(name, findings)
        manager.state.announced.add(name)

    def _cleanup(self, name: str, _: Findings) -> None:
        self._manager.cleanup(name)

    def _unload(self, name: str, _: Findings) -> None:
        self._manager.unload(name)
        self._manager.state.announced.discard(name)

    def _reload(self, request: Any) -> Any:
        manager = self._manager
        if manager.state.active and not request.force_kill:
            log.warning(f"cannot reload the controllers while {', '.join(manager.state.active)} are active.")
            return types.ReloadControllerLibraries.Response(False)
        manager.switch(list(manager.state.active), ())
        for name in list(manager.state.loaded):
            self._unload(name, Findings())
        self.tell_of_changes()
        return types.ReloadControllerLibraries.Response(True)

    def _switch(self, request: Any) -> Any:
        manager = self._manager
        # ros2_control itself treats both automatic modes as best effort.
        force = request.strictness == request.FORCE_AUTO and not manager.options.on_request
        by_default = not request.strictness and manager.own_texts("defaults.switch_controller.strictness") == ["strict"]
        strict = request.strictness == request.STRICT or by_default or force
        plan = Switch(manager, request.activate_controllers, request.deactivate_controllers, force=force)
        if message := " ".join(plan.failed + plan.skipped):
            log.warning(f"{'no controller is switched' if strict else 'a switch is done only in part'}: {message}")
            if strict:
                return types.SwitchController.Response(False, message)
        manager.switch(plan.stopping, plan.starting)
        manager.state.wanted.update(name for name in request.activate_controllers if name in manager.state.active)
        self.tell_of_changes()
        return types.SwitchController.Response(not plan.failed, message)


def _state(label: str) -> State:
    return State(_LABELS.index(label), label)


def _whole(rate: float) -> int:
    """Return a rate as the messages hold it, in 16 bits."""
    return min(round(rate), 0xFFFF)
