"""The controller manager: loads controllers from their parameter files, and activates and deactivates them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import ClassVar

from bandstand.core.plugin import SpawnOptions
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, same, setting
from bandstand.plugins.ros2_control.auto_controllers import plain_controllers
from bandstand.plugins.ros2_control.controller import Controller
from bandstand.plugins.ros2_control.controller_types import TYPES
from bandstand.plugins.ros2_control.hardware import GainSettings, Hardware, Servo, as_hardware_says, initial_velocities
from bandstand.plugins.ros2_control.host import ControllerHost, ManagerSettings, ManagerState
from bandstand.plugins.ros2_control.parameters import ParameterFiles, RosParameters
from bandstand.plugins.ros2_control.services import ManagerServices
from bandstand.plugins.ros2_control.trajectory import TrajectoryController
from bandstand.scene.model import ModelDescription
from bandstand.support.errors import Findings, InputError, Source, nearest, suggest


@dataclass(frozen=True, kw_only=True)
class _OwnParameters:
    """The manager's own parameters in the YAML files."""

    update_rate: float = setting(100.0, unit="Hz", above=0, doc="Of broadcasts. Joints are served on every step.")
    enforce_command_limits: bool = setting(False, doc="Whether each command interface's `min` and `max` hold.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {"overruns.print_warnings": NoEffect("It never overruns.")}


_FROM_THE_FILE = NoEffect("The description is the model's own.")
_ROS_2: dict[str, Meaning] = {
    **same("parameters", "controller_manager_name", "hold_joints"),
    **dict.fromkeys(("robot_param", "robot_param_node"), _FROM_THE_FILE),
    "robot_sim_type": NoEffect("It is the default.", only=("gazebo_ros2_control/gazebosystem",)),
}
_ROS_1: dict[str, Meaning] = {
    "robotParam": _FROM_THE_FILE,
    "robotSimType": NoEffect("It is the default.", only=("gazebo_ros_control/defaultrobothwsim",)),
    "legacyModeNS": NoEffect("Gains are found in either place."),
    "controlPeriod": NoEffect("Loops close on every step.", only=("0.001",)),
}


class ControllerManager(ControllerHost):
    """Runs ros2_control's controllers on the joints of ``<ros2_control>``, or ros_control's on transmissions."""

    Settings = ManagerSettings
    spellings = (
        Spelling("gz-sim", "gz_ros2_control-system", _ROS_2),
        Spelling("gz-sim", "ign_ros2_control-system", _ROS_2, {"allow_moving_end": True}),
        Spelling("ROS 2", "libgazebo_ros2_control.so", _ROS_2, {"allow_moving_end": True}),
        Spelling("ROS 1", "libgazebo_ros_control.so", _ROS_1, {"allow_moving_end": True, "hold_joints": False}),
    )

    @classmethod
    def implied(cls, model: ModelDescription, options: SpawnOptions) -> bool:
        described = any(node.tag == "ros2_control" for node in model.control)
        asked = options.controllers or options.plain_controllers
        return described or bool(asked and any(joint.axes for joint in model.joints))

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        return as_hardware_says(model, findings)

    def setup(self) -> None:
        self.state = ManagerState()
        self.controllers: dict[str, Controller] = {}
        self.declared: dict[str, str] = {}
        """The type of every controller in the files, whether or not it can run."""
        name = self.settings.controller_manager_name
        self.namespace = self.resolve(".").removesuffix("/.")
        files = ParameterFiles(self._files(), self.namespace, self.findings)
        self.prefix = f"{files.namespace}/" if files.namespace and not self.namespace else ""
        own, self.ros_1 = files.of(name), files.ros_1
        declarations = list(self._declarations(files, own))
        named = (each.removeprefix("pid_gains.").rpartition(".")[0] for each in own.values if "pid_gains." in each)
        loops = {joint: own.take(f"pid_gains.{joint}") for joint in dict.fromkeys(named)}
        values = own.read(_OwnParameters, self.findings)
        self.rate, self.hardware = values.update_rate, Hardware(self, bounded=values.enforce_command_limits)
        plain = self.options.plain_controllers and "::" not in self.model.name
        if not plain and self._meant_for_another(files):
            return
        for joint, gains in loops.items():
            servo = self.hardware.servo(joint, gains.source)
            servo.loops = dict.fromkeys(("position", "velocity"), gains.read(GainSettings, self.findings).gains())
        for parameters in declarations:
            self._load(parameters)
        if plain:
            self._load_plain()
        if not self.declared:
            remedy = "Name their YAML in controllers=, or for an arm say 'auto'."
            self.findings.ignored(self.source, f"{self.model.name!r} has no controllers. {remedy}")
        self._report_loose_base()
        self._first = self._first_controllers()
        for joint, servo in self.hardware.servos.items():
            self.claim(servo.joint, partial(self.holder, joint))
        for controller in self.controllers.values():
            controller.connect()
        if self.declared:
            ManagerServices(self, self.prefix + name)

    def start(self) -> None:
        self.state = ManagerState(dict.fromkeys(self.controllers, True), wanted=set(self.options.activate or ()))
        for name, velocity in initial_velocities(self.model.description).items():
            if velocity:
                joint = self.model.joint(name)
                joint.set_position(joint.position, velocity=velocity)
        for servo in self.hardware.servos.values():
            self._hold(servo)
        for name in self._first if self.controllers else ():
            self.activate(name)

    def activate(self, name: str) -> None:
        """Start a controller with a fresh state. The caller has made sure that its joints are free."""
        self.state.active[name] = None
        self.controllers[name].activate()

    def deactivate(self, name: str) -> None:
        """Stop an active controller, and hold or release its joints as ``hold_joints`` says."""
        controller = self.controllers[name]
        controller.deactivate()
        del self.state.active[name]
        for joint in controller.claims:
            self._hold(self.hardware.servos[joint])

    def holder(self, joint: str) -> str | None:
        """Return the name of the active controller that commands a joint, if one does."""
        return next((name for name in self.state.active if joint in self.controllers[name].claims), None)

    def conflicts(self, name: str, others: list[str]) -> dict[str, str]:
        """Return those of some controllers that command a joint of this one, each with such a joint."""
        claims = self.controllers[name].claims
        return {other: joint for other in others for joint in self.controllers[other].claims if joint in claims}

    def _hold(self, servo: Servo) -> None:
        if servo.commands and not servo.follows:
            if self.settings.hold_joints or "position" in servo.commands:
                servo.joint.command(position=servo.joint.position, master=self)
            else:
                servo.joint.release(master=self)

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

    def _declarations(self, files: ParameterFiles, own: RosParameters) -> Iterator[RosParameters]:
        """A controller's type stands among the manager's parameters, or else among its own."""
        listed = [name.removesuffix(".type") for name in own.values if name.endswith(".type")]
        for name in dict.fromkeys((*listed, *files.nodes())):
            parameters = files.of(name)
            if name in listed:
                parameters.values["type"] = own.values.pop(f"{name}.type")
            if parameters.text("type"):
                parameters.source = parameters.values["type"][0].source
                yield parameters
            elif name != own.name:
                hint = f" Did you mean {close[0]!r}?" if (close := nearest(name, listed)) else ""
                self.findings.ignored(parameters.source, f"{name!r} is not a controller: nothing gives its type.{hint}")

    def _load(self, parameters: RosParameters) -> None:
        name, type_name = parameters.name, parameters.text("type")
        self.declared[name] = type_name
        if type_name not in TYPES:
            close = get_close_matches(type_name, TYPES, n=1, cutoff=0.9)  # all types share long endings
            hint = f" Did you mean {close[0]!r}?" if close else ""
            message = f"controller {name!r} does not run: its type, {type_name!r}, is not built in.{hint}"
            self.findings.ignored(parameters.source, message)
            return
        kind, defaults = TYPES[type_name]
        controller = kind(self, type_name, parameters, defaults)
        try:
            controller.configure()
        except InputError as error:
            if self.options.activate is None or name in self.options.activate:
                raise
            controller.unusable_because = error.message.rstrip(".")
        if not controller.unusable_because:
            self.controllers[name] = controller
        elif name in (self.options.activate or ()):
            raise InputError(
                f"controller {name!r} cannot be activated: {controller.unusable_because}.", parameters.source
            )
        else:
            self.findings.ignored(
                parameters.source, f"controller {name!r} does not run: {controller.unusable_because}."
            )

    def _load_plain(self) -> None:
        """They come before the files' controllers, so that they are the first to want their joints."""
        own = dict(self.controllers)
        self.hardware.described = False  # so that it is no finding if <ros2_control> leaves their joints out
        for parameters in plain_controllers(self.model, own.values(), self.source):
            self._load(parameters)
        added = {name: each for name, each in self.controllers.items() if name not in own}
        self.controllers = added | own
        if any(each.claims for each in added.values()):
            message = f"the robot's files lack controllers, so it is given {', '.join(added)}."
            self.findings.repaired(self.model.description.source, message)

    def _first_controllers(self) -> list[str]:
        """Those that ``activate=`` names, and the broadcasters; without it, also the first to want each joint."""
        asked = self.options.activate
        first: list[str] = []
        for name in asked or ():
            if name not in self.controllers:
                raise InputError(
                    f"activate= names {name!r}, which is no controller that runs. {suggest(name, self.controllers)}"
                )
        for name, controller in self.controllers.items():
            conflicts = self.conflicts(name, first)
            if asked is None or name in asked or (asked and not controller.claims):
                if not conflicts:
                    first.append(name)
                elif asked:
                    other, joint = conflicts.popitem()
                    raise InputError(f"{other!r} and {name!r} both command joint {joint!r}. Activate only one of them.")
        return first
