"""Takes controllers and hardware through their lifecycle: unconfigured, inactive and active."""

import logging
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bandstand.plugins.ros2_control.chains import Chains
from bandstand.plugins.ros2_control.controller import Controller
from bandstand.plugins.ros2_control.controller_types import TYPES, kind_of, not_built_in
from bandstand.plugins.ros2_control.hardware import MissingJointError, Servo
from bandstand.plugins.ros2_control.host import ControllerHost, Loaded
from bandstand.plugins.ros2_control.node_arguments import read_node_arguments
from bandstand.plugins.ros2_control.parameter_files import ParameterFiles, read_for_client
from bandstand.plugins.ros2_control.parameter_services import ParameterNode, matches
from bandstand.plugins.ros2_control.parameters import Declaration, RosParameters, Value
from bandstand.support.errors import Findings, InputError, suggest

MOST_CONTROLLERS = 256

log = logging.getLogger("bandstand")


class Lifecycle(ControllerHost):
    """Keeps the controllers, with their topics and services, as `state` says that they are.

    A step that cannot be taken is an `InputError`, which may quote a file, and so is not for a client to see.
    """

    files: ParameterFiles
    own: RosParameters
    """The manager's parameters as its files give them, with the type of every controller that they declare."""

    def before_setup(self) -> None:
        super().before_setup()
        self.controllers: dict[str, Controller] = {}
        """The configured controllers."""
        self.chains = Chains(self, self.controllers)
        self.implicit: dict[str, RosParameters] = {}
        """The parameters of controllers that are declared in no file."""
        self._made: dict[str, Loaded] = {}
        self._close_node: dict[str, Callable[[], None]] = {}
        self._disconnect: dict[str, Callable[[], None]] = {}
        self._claimed: set[str] = set()
        self._sampled: list[Controller] = []
        self._stop_sampling: Callable[[], None] | None = None

    def own_parameters(self) -> dict[str, Declaration]:
        """Return the manager's parameters, with those that clients have set."""
        return self.own.shown() | {name: Declaration.of(value) for name, value in self.state.parameters.items()}

    def own_texts(self, name: str) -> list[str]:
        """Return one of the manager's parameters as a list of texts, which is empty if it is not set."""
        value = self.state.parameters.get(name, self.own.given.get(name, ()))
        return [str(each) for each in (value if isinstance(value, tuple) else (value,)) if each != ""]

    def state_of(self, name: str) -> str:
        """Return ``unconfigured``, ``inactive`` or ``active`` for a loaded controller."""
        if name not in self.state.loaded:
            raise InputError(f"it is not loaded. {suggest(name[:200], self.state.loaded)}")
        return "active" if name in self.state.active else "inactive" if name in self.controllers else "unconfigured"

    def describe(self, name: str, findings: Findings) -> Loaded:
        """Return a controller as the manager's files and parameters describe it now, without loading it."""
        if not (type_name := next(iter(self.own_texts(f"{name}.type")), "")):
            declared = [each.removesuffix(".type") for each in self.own_parameters() if each.endswith(".type")]
            raise InputError(f"nothing gives its type, as the manager's '{name}.type'. {suggest(name, declared)}")
        if type_name not in TYPES:
            raise InputError(not_built_in(type_name))
        arguments = read_node_arguments(name, self.own_texts(f"{name}.node_options_args"), findings)
        paths = self.own_texts(f"{name}.params_file") + arguments.files
        parameters = self.implicit.get(name) or self.files.of(name)
        parameters = parameters.overlaid(read_for_client(name, paths, self.namespace, findings))
        fallbacks = self.own_texts(f"{name}.fallback_controllers") or parameters.texts("fallback_controllers")
        if name in fallbacks:
            raise InputError("it cannot be its own fallback controller.")
        return Loaded(
            type=type_name,
            parameters=parameters.with_values(arguments.parameters),
            remappings=tuple(arguments.remappings),
            fallbacks=tuple(fallbacks),
        )

    def make(self, loaded: Loaded) -> Controller:
        """Return a controller that has not yet read its parameters."""
        kind, defaults = kind_of(loaded.type, loaded.parameters)
        return kind(self, loaded, defaults)

    def load(self, name: str, findings: Findings) -> None:
        """Load a controller, in place of one of that name that may be loaded already."""
        legal = r"[A-Za-z_][\w/]{0,199}" if self.ros_1 else r"[A-Za-z_]\w{0,199}"
        if name not in self.state.loaded and not re.fullmatch(legal, name, re.ASCII):
            raise InputError("ROS allows only letters, digits and underscores in a node's name.")
        if name not in self.state.loaded and len(self.state.loaded) >= MOST_CONTROLLERS:
            raise InputError(f"a manager may have at most {MOST_CONTROLLERS} controllers.")
        loaded = self.describe(name, findings)
        self.stop_with_preceding([name])
        self.become(name, loaded)

    def configure(self, name: str, findings: Findings) -> None:
        """Have a controller that is not active read its parameters and open its topics. If that fails, it has none."""
        self.cleanup(name)
        loaded = self.state.loaded[name]
        controller = self._configured(loaded, loaded.parameters, findings)
        self.become(name, replace(loaded, configured=loaded.parameters), controller)

    def cleanup(self, name: str) -> None:
        """Make a controller that is not active unconfigured."""
        if self.state_of(name) == "active":
            raise InputError("it is active. Deactivate it first.")
        self.become(name, replace(self.state.loaded[name], configured=None, tuned=None))

    def unload(self, name: str) -> None:
        """Remove a controller that is not active, with its node."""
        self.cleanup(name)
        self.become(name, None)
        self.state.wanted.discard(name)

    def switch(self, stopping: Iterable[str], starting: Iterable[str]) -> None:
        """Deactivate some controllers and activate others, each after those that it needs. Nothing is checked."""
        state, chained = self.state, self.chained
        for name in reversed(self.chains.ordered(stopping)):
            self._deactivate(name)
        starting = self.chains.ordered(starting)
        for name in starting:
            state.active[name] = None
        self._follow_chains()
        for name in self.chains.ordered(state.active):
            if name in starting:
                self.controllers[name].activate()
            elif (name in chained) != (name in self.chained):
                self._forget(self.controllers[name])
                self.controllers[name].change_mode()

    def stop_with_preceding(self, names: Iterable[str]) -> None:
        """Deactivate those of some controllers that are active, and every one that needs them."""
        active = self.state.active
        self.switch(self.chains.with_preceding([name for name in names if name in active], active), ())

    def set_hardware_state(self, name: str, label: str) -> None:
        """Change a hardware component's state. Unless it is active, its joints are held and take no commands."""
        component = next(each for each in self.hardware.components if each.name == name)
        was_active = self.state.hardware.pop(name, "active") == "active"
        if label != "active":
            self.state.hardware[name] = label
        self._follow_hardware()
        for servo in component.servos if was_active and label != "active" else ():
            self.hold(servo)
        if label == "active" and not was_active:
            users = [each for each in self.state.active if set(self.controllers[each].commands) & {*component.commands}]
            self.switch(users, users)

    def holder(self, joint: str) -> str | None:
        """Return the name of an active controller that commands a joint, if one does."""
        return next((name for name in self.state.active if joint in self.controllers[name].claims), None)

    def hold(self, servo: Servo) -> None:
        """Hold or release a joint that nothing commands, as ``hold_joints`` says."""
        if servo.commands and not servo.follows:
            if self.settings.hold_joints or "position" in servo.commands:
                servo.joint.command(position=servo.joint.position, master=self)
            else:
                servo.joint.release(master=self)

    def restored(self) -> None:
        """Make and remove controllers until they are those of `state`."""
        wanted = dict(self.state.loaded)
        for name in [name for name in self._made if name not in wanted]:
            self.become(name, None)
        for name, loaded in wanted.items():
            self.become(name, loaded)
        self._follow_hardware()
        self._follow_chains()

    def become(self, name: str, loaded: Loaded | None, controller: Controller | None = None) -> None:
        """Make a controller what `loaded` says, or with None remove it. `controller` has read its parameters."""
        before = self._made.get(name)
        if loaded and before and _wiring(before) == _wiring(loaded):
            if loaded.configured and before.tuned != loaded.tuned:
                self._read(self.controllers[name], loaded.tuned or loaded.configured, Findings())
        else:
            self._close(name)
            if loaded and not before:
                self._open_node(name)
            if loaded and loaded.configured:
                self._open(controller or self._configured(loaded, loaded.tuned or loaded.configured, Findings()))
        if loaded:
            self._made[name] = self.state.loaded[name] = loaded
        else:
            self._close_node.pop(name)()
            del self._made[name]
            self.state.loaded.pop(name, None)

    def claim_joints(self) -> None:
        """Refuse others' commands to each of the hardware's joints, whenever a controller holds it."""
        for joint, servo in self.hardware.servos.items():
            if joint not in self._claimed:
                self.claim(servo.joint, partial(self.holder, joint))
                self._claimed.add(joint)

    def _configured(self, loaded: Loaded, parameters: RosParameters, findings: Findings) -> Controller:
        controller = self.make(loaded)
        self._read(controller, parameters, findings)
        return controller

    def _read(self, controller: Controller, parameters: RosParameters, findings: Findings) -> None:
        """As in ROS, a joint that is missing is seen only when the controller is activated."""
        try:
            controller.read(parameters, findings)
        except MissingJointError as error:
            controller.unusable_because = error.message.rstrip(".")

    def _open(self, controller: Controller) -> None:
        self.claim_joints()
        with self.revocable() as disconnect:
            if not controller.unusable_because:
                controller.connect()
        name = controller.name
        self.controllers[name], self._disconnect[name] = controller, disconnect
        self.exported_states |= {f"{name}/{each}": measure for each, measure in controller.exported_states.items()}

    def _close(self, name: str) -> None:
        if controller := self.controllers.pop(name, None):
            self._disconnect.pop(name)()
            for each in controller.exported_states:
                del self.exported_states[f"{name}/{each}"]

    def _open_node(self, name: str) -> None:
        node = ParameterNode(
            declared=partial(self._parameters_of, name),
            change=partial(self._change, name),
            read_only=lambda: TYPES[self.state.loaded[name].type][0].read_only,
        )
        names = self.names_of(name)
        with self.revocable() as self._close_node[name]:
            # Two managers in one namespace may each have a controller of this name. The first answers for both.
            if self.resolve(names.within_model("~/list_parameters")) not in self.sim.services:
                node.serve(self, names)

    def _parameters_of(self, name: str) -> dict[str, Declaration]:
        loaded = self.state.loaded[name]
        controller = self.make(loaded)
        with suppress(InputError):  # It has declared its parameters by then, and a client may yet mend them.
            controller.read(loaded.parameters, Findings())
        return controller.parameters.shown()

    def _change(self, name: str, changes: dict[str, Value]) -> None:
        loaded, controller = self.state.loaded[name], self.controllers.get(name)
        changed = replace(loaded, parameters=loaded.parameters.with_values(changes))
        live = {key: value for key, value in changes.items() if controller and matches(key, controller.live)}
        if live and loaded.configured:
            tuned = (loaded.tuned or loaded.configured).with_values(live)
            self._configured(loaded, tuned, Findings())
            changed = replace(changed, tuned=tuned)
        self.become(name, changed)
        if live and controller and controller.active:
            controller.retune()
        if controller and (later := changes.keys() - live):
            log.warning(f"{name!r} reads {', '.join(sorted(later))} only when it is configured again.")

    def _deactivate(self, name: str) -> None:
        controller = self.controllers[name]
        controller.deactivate()
        del self.state.active[name]
        self._forget(controller)
        for joint in controller.claims:
            if not self.holder(joint):
                self.hold(self.hardware.servos[joint])

    def _forget(self, controller: Controller) -> None:
        """Drop a controller's references and the memory of its loops."""
        self.state.updated.pop(controller.name, None)
        for reference in controller.references:
            self.state.written.pop(f"{controller.name}/{reference}", None)
        for interface in controller.commands:
            self.state.loops.pop(interface, None)

    def _follow_hardware(self) -> None:
        for component in self.hardware.components:
            for servo in component.servos:
                servo.powered = component.name not in self.state.hardware

    def _follow_chains(self) -> None:
        """Note which controllers others command, and run a timer only while one needs updates."""
        active = self.chains.ordered(self.state.active)
        self.chained = {each for name in active for each in self.chains.commanded_by(name)}
        self._sampled = [each for name in reversed(active) if (each := self.controllers[name]).is_sampled]
        if self._sampled and not self._stop_sampling:
            with self.revocable() as self._stop_sampling:
                self.every(self.at_most_each_step(self.rate), self._update)
        elif self._stop_sampling and not self._sampled:
            self._stop_sampling()
            self._stop_sampling = None

    def _update(self) -> None:
        """Update each controller before those that it commands, so that a command crosses a chain at once."""
        step, step_size, updated = self.sim.steps, self.sim.step_size, self.state.updated
        for controller in self._sampled:
            nominal = 1 / min(controller.rate, self.rate)
            period = (step - updated[controller.name]) * step_size if controller.name in updated else nominal
            if period > nominal - 0.5 / self.rate or controller.rate >= self.at_most_each_step(self.rate):
                updated[controller.name] = step
                controller.update(period)


def _wiring(loaded: Loaded) -> object:
    """Return all that decides a controller's topics and interfaces."""
    return loaded.type, loaded.remappings, loaded.configured
