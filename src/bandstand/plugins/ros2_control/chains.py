"""Which controllers need which: those whose references they command, or whose exported states they read."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from bandstand.plugins.ros2_control.controller import Controller
from bandstand.plugins.ros2_control.host import ControllerHost


class Availability(NamedTuple):
    """The interfaces that exist, by full name, each with whether it can be used now."""

    commands: dict[str, bool]
    states: dict[str, bool]


class Chains:
    """Answers questions about the links between a manager's configured `controllers`.

    In ros2_control's words, a controller precedes those that it commands, and they follow it.
    """

    def __init__(self, manager: ControllerHost, controllers: Mapping[str, Controller]) -> None:
        self._manager, self._controllers = manager, controllers

    def commanded_by(self, name: str) -> list[str]:
        """Return the controllers whose reference interfaces one commands."""
        return self._owners(self._controllers[name].commands)

    def following(self, name: str) -> list[str]:
        """Return the controllers that must be active for one to run."""
        controller = self._controllers[name]
        return self._owners(controller.commands + controller.needs)

    def with_following(self, names: Iterable[str]) -> list[str]:
        """Return some controllers and all that they need, each after those that it needs."""
        found: dict[str, None] = {}
        seen = set()

        def visit(name: str) -> None:
            if name not in seen:
                seen.add(name)
                for each in self.following(name):
                    visit(each)
                found[name] = None

        for name in names:
            visit(name)
        return list(found)

    def with_preceding(self, names: Collection[str], among: Iterable[str]) -> list[str]:
        """Return those `among` some controllers that are one of `names`, or need one."""
        return [each for each in among if not set(names).isdisjoint(self.with_following([each]))]

    def ordered(self, names: Iterable[str]) -> list[str]:
        """Return some controllers in the order in which they can be activated."""
        names = list(names)
        return [each for each in self.with_following(names) if each in names]

    def interfaces(self) -> Availability:
        """Return the interfaces of the hardware and of chainable controllers."""
        manager, (commands, states) = self._manager, Availability({}, {})
        for servo in manager.hardware.servos.values():
            commands |= dict.fromkeys((f"{servo.name}/{each}" for each in servo.commands), True)
            states |= dict.fromkeys((f"{servo.name}/{each}" for each in servo.states), True)
        for component in manager.hardware.components:
            configured = manager.state.hardware.get(component.name) in (None, "inactive")
            commands |= dict.fromkeys(component.commands, configured)
            states |= dict.fromkeys(component.states, configured)
        for name, controller in self._controllers.items():
            commands |= dict.fromkeys((f"{name}/{each}" for each in controller.references), controller.active)
            states |= dict.fromkeys((f"{name}/{each}" for each in controller.exported_states), controller.active)
        return Availability(commands, states)

    def lack(self, name: str) -> str:
        """Return why a controller could not be activated even if all others made way, or nothing if it could."""
        controller, manager, (commands, states) = self._controllers[name], self._manager, self.interfaces()
        if controller.unusable_because:
            return controller.unusable_because
        if name in self.with_following(self.following(name)):
            return "its chain leads back to itself"
        foreign = [each for each in controller.commands if each.rpartition("/")[0] not in controller.claims]
        missing = [each for each in foreign if each not in commands] + [
            each for each in controller.needs if each not in states
        ]
        if missing:
            return f"it needs {missing[0]}, which neither the hardware nor a configured controller offers"
        for component in manager.hardware.components:
            label = manager.state.hardware.get(component.name, "active")
            commanded = label != "active" and not set(component.commands).isdisjoint(controller.commands)
            if commanded or (label not in ("active", "inactive") and set(component.states) & {*controller.needs}):
                return f"it needs the hardware component {component.name!r}, which is {label}"
        return ""

    def _owners(self, interfaces: Iterable[str]) -> list[str]:
        servos = self._manager.hardware.servos
        names = (each.partition("/")[0] for each in interfaces if each.rpartition("/")[0] not in servos)
        chainable = (name for name in names if name in self._controllers and self._controllers[name].chainable)
        return list(dict.fromkeys(chainable))
