"""The controller manager: reads its parameter files, and starts the controllers that are to run from the first."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import inf, log1p
from pathlib import Path
from typing import ClassVar, Literal

from bandstand.core.plugin import SpawnOptions
from bandstand.core.spelling import Spelling
from bandstand.formats import markup
from bandstand.formats.settings import Meaning, NoEffect, same, setting
from bandstand.messages.std_msgs import String
from bandstand.plugins.ros2_control.auto_controllers import plain_controllers
from bandstand.plugins.ros2_control.controller_types import TYPES, not_built_in
from bandstand.plugins.ros2_control.gains import read_gains
from bandstand.plugins.ros2_control.hardware import Hardware, as_hardware_says, initial_velocities
from bandstand.plugins.ros2_control.host import Loaded, ManagerSettings, ManagerState
from bandstand.plugins.ros2_control.lifecycle import Lifecycle
from bandstand.plugins.ros2_control.parameter_files import ParameterFiles
from bandstand.plugins.ros2_control.parameter_server import Lookup, declare_controller, read_hardware
from bandstand.plugins.ros2_control.parameters import RosParameters
from bandstand.plugins.ros2_control.releases import defaults_of
from bandstand.plugins.ros2_control.services import ManagerServices
from bandstand.plugins.ros2_control.switching import Switch, conflicts
from bandstand.plugins.ros2_control.trajectory import TrajectoryController
from bandstand.scene.model import ModelDescription
from bandstand.support.errors import Findings, InputError, Source, nearest, suggest

_OF_EACH_CONTROLLER = ("type", "params_file", "fallback_controllers", "node_options_args")
"""The manager's parameters that stand beneath a controller's name."""

log = logging.getLogger("bandstand")


@dataclass(frozen=True, kw_only=True)
class _OwnParameters:
    """The manager's own parameters in the YAML files."""

    update_rate: float = setting(100.0, unit="Hz", above=0, doc="Of broadcasts. Joints are served on every step.")
    enforce_command_limits: bool = setting(False, doc="Whether each command interface's `min` and `max` hold.")
    strictness: Literal["best_effort", "strict"] = setting(
        "best_effort", tag="defaults.switch_controller.strictness", doc="Of a switch that gives none."
    )
    unconfigured: tuple[str, ...] = setting(
        (), tag="hardware_components_initial_state.unconfigured", doc="The components that start unconfigured."
    )
    inactive: tuple[str, ...] = setting(
        (), tag="hardware_components_initial_state.inactive", doc="The components that start inactive."
    )
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {"overruns.print_warnings": NoEffect("It never overruns.")}


_FROM_THE_FILE = NoEffect("The description is the model's own, or else the one on robot_description.")
_ROS_2: dict[str, Meaning] = {
    **same("parameters", "controller_manager_name", "hold_joints"),
    **dict.fromkeys(("robot_param", "robot_param_node"), _FROM_THE_FILE),
    "bandstand:ros_release": "ros_release",
    "robot_sim_type": NoEffect("It is the default.", only=("gazebo_ros2_control/gazebosystem",)),
}
_GZ = {**_ROS_2, **same("position_proportional_gain")}
_GZ_DEFAULTS = {"in_gazebo": True, "position_proportional_gain": 0.1}
_ROS_1: dict[str, Meaning] = {
    "robotParam": "robot_param",
    "robotSimType": NoEffect("It is the default.", only=("gazebo_ros_control/defaultrobothwsim",)),
    "legacyModeNS": NoEffect("Gains are found in either place."),
    "controlPeriod": NoEffect("Loops close on every step.", only=("0.001",)),
}


class ControllerManager(Lifecycle):
    """Runs ros2_control's controllers on the joints of ``<ros2_control>``, or ros_control's on transmissions."""

    Settings = ManagerSettings
    spellings = (
        Spelling("gz-sim", "gz_ros2_control-system", _GZ, _GZ_DEFAULTS),
        Spelling("gz-sim", "ign_ros2_control-system", _GZ, {**_GZ_DEFAULTS, "ros_release": "humble"}),
        Spelling("ROS 2", "libgazebo_ros2_control.so", _ROS_2, {"in_gazebo": True, "ros_release": "humble"}),
        Spelling(
            "ROS 1",
            "libgazebo_ros_control.so",
            _ROS_1,
            {"in_gazebo": True, "ros_release": "noetic", "hold_joints": False},
        ),
    )

    @classmethod
    def implied(cls, model: ModelDescription, options: SpawnOptions) -> bool:
        described = any(node.tag == "ros2_control" for node in model.control) and not options.on_request
        asked = options.controllers or options.plain_controllers
        return described or bool(asked and any(joint.axes for joint in model.joints))

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        return as_hardware_says(model, findings)

    def setup(self) -> None:
        self.state = self._present = ManagerState()
        self._first_loaded: dict[str, Loaded] = {}
        self._first_active: list[str] = []
        self._first_hardware: dict[str, str] = {}
        self._services: ManagerServices | None = None
        self._first_positions: dict[str, float] = {}
        name, paths = self.settings.controller_manager_name, list(self._files())
        self.namespace = self.resolve(".").removesuffix("/.")
        self.files = files = ParameterFiles(paths, self.namespace, self.findings)
        self.prefix = f"{files.namespace}/" if files.namespace and not self.namespace else ""
        self.own = files.of(name)
        from_server = self.options.on_request and not paths and self.sim.runtime.dialect_of(self.name) == "ROS 1"
        self.ros_1 = files.ros_1 or from_server
        declared = self._declare_controllers()
        own = self.own.copy()
        for suffix in _OF_EACH_CONTROLLER:
            own.take(suffix=suffix)
        named = (each.removeprefix("pid_gains.").rpartition(".")[0] for each in own.values if "pid_gains." in each)
        loops = {joint: own.take(f"pid_gains.{joint}") for joint in dict.fromkeys(named)}
        values = own.read(_OwnParameters, self.findings, defaults_of(self.release, _OwnParameters))
        self.own.declared.update(own.declared)
        self.rate, share = values.update_rate, self.settings.position_proportional_gain
        # A lag at this rate leaves (1 - share) of an error after each update.
        approach_rate = -log1p(-share) * self.at_most_each_step(self.rate) if share < 1 else inf
        self.hardware = Hardware(self, bounded=values.enforce_command_limits, approach_rate=approach_rate)
        plain = self.options.plain_controllers and "::" not in self.model.name
        if not plain and self._meant_for_another(files):
            return
        for joint, gains in loops.items():
            servo = self.hardware.servo(joint, gains.source)
            servo.loops = dict.fromkeys(
                ("position", "velocity"), read_gains(gains, self.release, self.findings).gains()
            )
        self._choose_hardware_states(values)
        if self.options.on_request:
            if plain:
                self._declare_plain()
            elif not (self.hardware.described or self.ros_1):
                self.subscribe(self.names_of(name).resolve("robot_description"), String, self._take_description)
        else:
            self._load_unasked(declared, plain=plain)
        self.claim_joints()
        self._serve(name, needed=bool(self._first_loaded), useful=bool(paths or self.options.on_request))

    def start(self) -> None:
        # What a spawner has set up outlasts a reset, as in Gazebo, since the spawner is gone by then.
        before = self._present
        if before.announced:
            self.state = replace(before, active={}, written={}, loops={}, updated={})
        else:
            wanted = set() if self.options.on_request else set(self.options.activate or ())
            self.state = ManagerState(dict(self._first_loaded), wanted=wanted, hardware=dict(self._first_hardware))
        self._present = self.state
        super().restored()
        for name, position in self._first_positions.items():
            self.model.joint(name).set_position(position)
        for name, velocity in initial_velocities(self.model.description).items():
            if velocity:
                joint = self.model.joint(name)
                joint.set_position(joint.position, velocity=velocity)
        for servo in self.hardware.servos.values():
            self.hold(servo)
        self.switch((), before.active if before.announced else self._first_active)
        self._tell_of_changes()

    def restored(self) -> None:
        self._present = self.state
        super().restored()
        self._tell_of_changes()

    def fall_back(self, name: str, reason: str) -> None:
        if fallbacks := self.state.loaded[name].fallbacks:
            self.stop_with_preceding([name])
            plan = Switch(self, [each for each in fallbacks if each not in self.state.active], (), force=True)
            self.switch(plan.stopping, plan.starting)
            faults = " ".join(plan.failed + plan.skipped)
            log.warning(f"{name!r} has failed and falls back on {', '.join(fallbacks)}: {reason} {faults}".strip())
            self._tell_of_changes()

    def read_parameter_server(self, lookup: Lookup, controller: str = "") -> None:
        """Take the hardware's settings from ROS 1's parameter server, and those of a `controller` that is to load."""
        read_hardware(self, lookup)
        if controller:
            declare_controller(self, lookup, controller)

    def _take_description(self, message: String) -> None:
        """Converting a URDF to SDF drops its ``<ros2_control>``. As in Gazebo, the state publisher's then counts."""
        if self.hardware.described:
            return
        try:
            robot = markup.parse(message.data, "robot_description").node()
            own = replace(self.model.description, control=tuple(robot.find_all("ros2_control")))
            told = as_hardware_says(own, self.findings)
            self.hardware.describe(own.control)
        except InputError as error:
            self.findings.ignored(error.source, f"the description is not used: {error.message}")
            return
        mimics = {each.attributes.get("name") for each in robot.find_all("joint") if each.find("mimic")}
        for before, joint in zip(own.joints, told.joints, strict=True):
            if (servo := self.hardware.servos.get(joint.name)) and not self.holder(joint.name):
                if (axis := joint.axes[0]).initial_position != before.axes[0].initial_position:
                    self._first_positions[joint.name] = axis.initial_position
                    servo.joint.set_position(axis.initial_position)
                if (axis.mimic or joint.name in mimics) and not servo.follows:
                    problem = f"only robot_description makes {joint.name!r} a mimic. Put <mimic> in its axis too."
                    self.findings.ignored(joint.source, problem)
                self.hold(servo)
        self.claim_joints()
        self._tell_of_changes()

    def _tell_of_changes(self) -> None:
        if self._services:
            self._services.tell_of_changes()

    def _serve(self, name: str, *, needed: bool, useful: bool) -> None:
        """A manager that has loaded nothing leaves its name to another that has it."""
        service = self.resolve(self.names_of(name).within_model("~/list_controllers"))
        if needed or (useful and service not in self.sim.services):
            self._services = ManagerServices(self, name)
        elif self.options.on_request:
            message = f"another robot offers {service}, so no client can reach this one's. Give it another namespace."
            self.findings.ignored(self.source, message)

    def _choose_hardware_states(self, values: _OwnParameters) -> None:
        names = [each.name for each in self.hardware.components]
        for label in ("unconfigured", "inactive"):
            for name in getattr(values, label):
                source = self.own.source_of(name)
                if name not in names:
                    self.findings.ignored(source, f"there is no hardware component {name!r}. {suggest(name, names)}")
                elif self.options.on_request:
                    self._first_hardware[name] = label
                else:
                    self.findings.ignored(source, f"{name!r} starts active, as controllers start by themselves.")

    def _report_loose_base(self) -> None:
        """Mock hardware has no physics, so an arm that was written for it need not say what holds it up."""
        mock = any(each.plugin.startswith(("mock_", "fake_")) for each in self.hardware.components)
        arm = any(isinstance(each, TrajectoryController) for each in self.controllers.values())
        joints = self.model.joints.values()
        anchored = self.model.static or "::" in self.model.name or any(joint.parent is None for joint in joints)
        if mock and arm and not anchored and not any(joint.type == "continuous" for joint in joints):
            message = f"nothing holds the base of {self.model.name!r}, so it may topple as it moves. Use fixed=True."
            self.findings.approximated(self.source, message)

    def _files(self) -> Iterator[tuple[Path, Source]]:
        for name in filter(None, self.settings.parameters):
            path = Path(self.source.file).parent / name
            if path.is_file():
                yield path, self.source
            else:
                remedy = "Add its package's folder to the search path, or name it in controllers=."
                self.findings.ignored(self.source, f"the controller settings {name!r} are not found. {remedy}")
        yield from ((path, Source()) for path in self.options.controllers)

    def _meant_for_another(self, files: ParameterFiles) -> bool:
        """``controllers=`` reaches every model of a world, and those inside a model. Each takes it only if it fits."""
        alone = "::" not in self.model.name and sum(bool(each.joints) for each in self.sim.models.values()) == 1
        return not (
            alone or self.hardware.described or self.settings.parameters or files.mentions(self.hardware.movable())
        )

    def _declare_controllers(self) -> list[str]:
        """Return the controllers' names. Each one's type stands among the manager's parameters, or else its own."""
        listed = [name.removesuffix(".type") for name in self.own.values if name.endswith(".type")]
        for name in self.files.nodes():
            parameters = self.files.of(name)
            if name in listed or name == self.own.name:
                continue
            if parameters.text("type"):
                self._declare(parameters)
            elif not self.options.on_request:
                hint = f" Did you mean {close[0]!r}?" if (close := nearest(name, listed)) else ""
                self.findings.ignored(parameters.source, f"{name!r} is not a controller: nothing gives its type.{hint}")
        return [
            name.removesuffix(".type") for name, nodes in self.own.values.items() if name.endswith(".type") and nodes
        ]

    def _declare(self, parameters: RosParameters) -> None:
        (node, *_), declared = parameters.values["type"], self.own.declared
        self.own = self.own.with_values({f"{parameters.name}.type": node.text}, node.source)
        self.own.declared.update(declared)

    def _load_unasked(self, declared: list[str], *, plain: bool) -> None:
        """Load and configure every controller that can run, and choose those that start."""
        found: dict[str, Loaded] = {}
        for name in declared:
            found |= self._try(name)
        if plain:
            own = dict(self.controllers)
            added: dict[str, Loaded] = {}
            for name in self._declare_plain():
                added |= self._try(name)
            found = added | found  # so that they are the first to want their joints
            if any(self.controllers[name].claims for name in self.controllers.keys() - own):
                message = f"the robot's files lack controllers, so it is given {', '.join(added)}."
                self.findings.repaired(self.model.description.source, message)
        elif not declared:
            remedy = "Name their YAML in controllers=, or for an arm say 'auto'."
            self.findings.ignored(self.source, f"{self.model.name!r} has no controllers. {remedy}")
        while lacking := next(((name, lack) for name in self.controllers if (lack := self.chains.lack(name))), None):
            del self.controllers[lacking[0]]
            self._give_up(found.pop(lacking[0]).parameters, lacking[1])
        for name, loaded in found.items():
            self.become(name, loaded, self.controllers.pop(name))
        self._report_loose_base()
        self._first_loaded, self._first_active = found, self._first_controllers(list(found))

    def _try(self, name: str) -> dict[str, Loaded]:
        """Have a declared controller read its parameters, and keep it among `controllers` unless that fails."""
        (node, *_) = self.own.values[f"{name}.type"]
        if node.text not in TYPES:
            self.findings.ignored(node.source, f"controller {name!r} does not run: {not_built_in(node.text)}")
            return {}
        parameters = RosParameters(name, node.source)
        try:
            loaded = self.describe(name, self.findings)
            parameters = replace(loaded.parameters, source=node.source)
            loaded = replace(loaded, parameters=parameters, configured=parameters)
            controller = self.make(loaded)
            controller.read(parameters, self.findings)
        except InputError as error:
            if self.options.activate is None or name in self.options.activate:
                raise
            self._give_up(parameters, error.message.rstrip("."))
            return {}
        if controller.unusable_because:
            self._give_up(parameters, controller.unusable_because)
            return {}
        self.controllers[name] = controller
        return {name: loaded}

    def _give_up(self, parameters: RosParameters, reason: str) -> None:
        if parameters.name in (self.options.activate or ()):
            raise InputError(f"controller {parameters.name!r} cannot be activated: {reason}.", parameters.source)
        self.findings.ignored(parameters.source, f"controller {parameters.name!r} does not run: {reason}.")

    def _declare_plain(self) -> list[str]:
        """Declare the controllers that ``controllers="auto"`` adds, and return their names."""
        self.hardware.described = False  # so that it is no finding if <ros2_control> leaves their joints out
        added = list(plain_controllers(self, self.controllers.values()))
        for parameters in added:
            self._declare(parameters)
            self.implicit[parameters.name] = parameters
        return [each.name for each in added]

    def _first_controllers(self, names: list[str]) -> list[str]:
        """Those that ``activate=`` names, and the broadcasters; without it, also the first to want each joint.

        Each brings those that it needs.
        """
        asked = self.options.activate
        first: list[str] = []
        for name in asked or ():
            if name not in names:
                raise InputError(f"activate= names {name!r}, which is no controller that runs. {suggest(name, names)}")
        for name in names:
            if asked is None or name in asked or (asked and not self.controllers[name].commands):
                chain = [each for each in self.chains.with_following([name]) if each not in first]
                clashes = [(each, *clash) for each in chain for clash in conflicts(self, each, first + chain).items()]
                if not clashes:
                    first += chain
                elif asked:
                    each, other, wanted = clashes[0]
                    raise InputError(f"{other!r} and {each!r} both command {wanted}. Activate only one of them.")
        return first
