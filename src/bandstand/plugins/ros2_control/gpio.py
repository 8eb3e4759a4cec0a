"""Controllers of the interfaces that a robot's driver has besides its joints."""

from dataclasses import dataclass

import numpy as np

from bandstand.formats.settings import setting
from bandstand.messages.control_msgs import DynamicInterfaceGroupValues, InterfaceValue
from bandstand.messages.std_srvs import Trigger
from bandstand.plugins.ros2_control.controller import Controller, ControllerSettings
from bandstand.support.errors import Findings, InputError, suggest


@dataclass(frozen=True, kw_only=True)
class GpioSettings(ControllerSettings):
    gpios: tuple[str, ...] = setting(doc="The names of `<gpio>` elements, or of joints.")


@dataclass(frozen=True, kw_only=True)
class _Selection:
    interfaces: tuple[str, ...] = setting((), doc="The names of some of its interfaces.")


class GpioController(Controller):
    """Takes `~/commands`, and publishes `~/gpio_states`."""

    Settings = GpioSettings
    read_only = ("gpios", "*.interfaces")

    def configure(self) -> None:
        commands, states = self._selected("command_interfaces"), self._selected("state_interfaces")
        super().configure()
        hardware = self.manager.hardware
        if not any(states.values()):
            offered = [each.rpartition("/") for component in hardware.components for each in component.states]
            states = {gpio: tuple(name for owner, _, name in offered if owner == gpio) for gpio in states}
        self._states = {gpio: names for gpio, names in states.items() if names}
        for gpio, name in ((gpio, name) for gpio, names in commands.items() for name in names):
            if gpio in hardware.servos:
                self.take(gpio, name)
            else:
                self.take_interface(f"{gpio}/{name}")
        self.need_states([f"{gpio}/{name}" for gpio, names in states.items() for name in names])

    def _selected(self, kind: str) -> dict[str, tuple[str, ...]]:
        parts = {gpio: self.parameters.take(f"{kind}.{gpio}") for gpio in self.parameters.texts("gpios")}
        return {gpio: part.read(_Selection, self.findings).interfaces for gpio, part in parts.items()}

    def connect(self) -> None:
        if self.commands:
            self.subscribe("commands", DynamicInterfaceGroupValues, self._command)
        self.provide(self.topic("gpio_states"), DynamicInterfaceGroupValues, self._measure)

    def _command(self, message: DynamicInterfaceGroupValues) -> None:
        groups, values = message.interface_groups, message.interface_values
        if len(groups) != len(values) or any(len(each.interface_names) != len(each.values) for each in values):
            raise InputError("it takes an interface_values for each group, and in that a value for each name.")
        targets = {
            f"{gpio}/{name}": value
            for gpio, each in zip(groups, values, strict=True)
            for name, value in zip(each.interface_names, each.values.tolist(), strict=True)
        }
        if unknown := next((name for name in targets if name not in self.commands), None):
            raise InputError(f"it does not command {unknown!r}. {suggest(unknown, self.commands)}")
        for name, target in targets.items():
            self.manager.write(name, target)

    def _measure(self) -> DynamicInterfaceGroupValues:
        values = [
            InterfaceValue(list(names), np.array([self.manager.read(f"{gpio}/{name}") for name in names]))
            for gpio, names in self._states.items()
        ]
        return DynamicInterfaceGroupValues(self.manager.header(), list(self._states), values)


class RobotiqActivationController(Controller):
    """Serves `~/reactivate_gripper`, which succeeds at once, since a simulated gripper is always ready."""

    def configure(self) -> None:
        super().configure()
        for name in ("cmd", "response"):
            self.take_interface(f"reactivate_gripper/reactivate_gripper_{name}")

    def connect(self) -> None:
        self.manager.serve(self.topic("reactivate_gripper"), Trigger, self._reactivate)

    def _reactivate(self, _: Trigger.Request) -> Trigger.Response:
        return Trigger.Response(self.active, "" if self.active else f"{self.name} is not active.")


class DriverController(Controller):
    """A controller for what only a real robot's driver offers. As in Gazebo, it configures and cannot be activated.

    Launch files that serve both the robot and its simulation spawn these with ``--inactive``.
    """

    def configure(self) -> None:
        self.settings = self.parameters.read(self.Settings, Findings(), self._defaults)
        self.unusable_because = "it needs interfaces that only the real robot's driver has"
