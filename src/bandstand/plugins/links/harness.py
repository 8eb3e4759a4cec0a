"""Classic's harness, from which a robot hangs until it is winched down and let go."""

import os
from dataclasses import dataclass, replace
from math import hypot, inf
from typing import ClassVar, Literal

from bandstand import messages
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, same, setting
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import IDENTITY, Pose, Vector, conjugate, rotate
from bandstand.plugins.amending import link_in, requested_settings
from bandstand.plugins.classic.names import classic_topic
from bandstand.scene.model import WORLD, Axis, JointDescription, LinkDescription, ModelDescription
from bandstand.scene.values import parse_number
from bandstand.support.errors import NOWHERE, Findings, InputError, Source, suggest

_HOOK_SHARE = 1e-4
"""The hook's mass, as a share of the model's."""


@dataclass(frozen=True, kw_only=True)
class HarnessJoint:
    """A ``<joint>`` that the harness adds to its model."""

    name: str = setting(tag="@name", doc="Its name.")
    type: Literal["prismatic", "revolute", "ball", "fixed"] = setting(tag="@type", doc="Its type.")
    parent: str = setting(doc="`world`, or a link.")
    child: str = setting(doc="A link.")
    pose: Pose = setting(IDENTITY, doc="In the child's frame.")
    direction: Vector = setting((0.0, 0.0, 1.0), tag="axis/xyz", doc="In the joint's frame.")
    in_model: bool = setting(False, tag="axis/use_parent_model_frame", doc="Whether it is in the model's instead.")
    lower: float = setting(-inf, tag="axis/limit/lower", doc="The least position.")
    upper: float = setting(inf, tag="axis/limit/upper", doc="The greatest.")
    effort: float = setting(-1.0, tag="axis/limit/effort", doc="The most that the winch applies, if above zero.")
    damping: float = setting(0.0, tag="axis/dynamics/damping", at_least=0, doc="Effort for each unit of speed.")
    friction: float = setting(0.0, tag="axis/dynamics/friction", at_least=0, doc="Dry friction.")
    extra_parameters: ClassVar[dict[str, Meaning]] = {
        "axis/limit/velocity": NoEffect("There is no limit.", only=("-1", "-1.0")),
        **dict.fromkeys(("axis/limit/stiffness", "axis/limit/dissipation", "physics"), NoEffect("It tunes ODE.")),
    }


@dataclass(frozen=True, kw_only=True)
class WinchLoop:
    """The gains of a PID, as Classic reads them."""

    p: float = setting(0.0, doc="The proportional gain.")
    i: float = setting(0.0, doc="The integral gain.")
    d: float = setting(0.0, doc="The derivative gain.")
    i_min: float = setting(0.0, doc="The least that the integral term adds.")
    i_max: float = setting(0.0, doc="The most. If it is below the least, there is no limit.")
    cmd_min: float = setting(0.0, doc="The least effort.")
    cmd_max: float = setting(0.0, doc="The greatest. If it is below the least, there is no limit.")

    def numbers(self) -> tuple[float, ...]:
        """Return the gains, and then the bounds of the integral term and of the output."""
        bounds = ((self.i_min, self.i_max), (self.cmd_min, self.cmd_max))
        return (
            self.p,
            self.i,
            self.d,
            *(each for pair in bounds for each in (pair if pair[0] <= pair[1] else (-inf, inf))),
        )


@dataclass(frozen=True, kw_only=True)
class HarnessSettings:
    joint: tuple[HarnessJoint, ...] = setting(doc="A joint that it adds. It may repeat.")
    winch: str = setting("", doc="The one that raises and lowers the model. By default, the first.")
    detach: str = setting("", doc="The one that lets go. By default, the first.")
    position_loop: WinchLoop = setting(WinchLoop(), doc="Holds the winch while its velocity is to be zero.")
    velocity_loop: WinchLoop = setting(WinchLoop(), doc="Follows the velocity. It only pulls.")
    init_vel: float = setting(0.0, unit="m/s", doc="The winch's velocity at the start.")
    ros: Literal["", "1", "2"] = setting("", doc="The ROS whose topics it has.")

    def named(self, name: str) -> HarnessJoint:
        """Return one of its joints, or with no name the first."""
        joints = {each.name: each for each in self.joint}
        if name and name not in joints:
            raise InputError(f"the harness has no <joint> {name!r}. {suggest(name, joints)}")
        return joints[name] if name else self.joint[0]

    def winch_damping(self) -> float:
        """Return the damping that the winch applies for its own joint, which it does if that slides the hook.

        An engine that integrates damping apart from welds would spend it, and the winch's force, on the light hook.
        """
        joint = self.named(self.winch)
        return joint.damping if joint.type == "prismatic" and joint is self.named(self.detach) else 0.0


@dataclass(slots=True)
class HarnessState:
    """Whether the model hangs in it, and what the winch's loops remembered when it last let go."""

    hanging: bool = False
    memory: tuple[float, ...] = (0.0,) * 4


_PARAMETERS: dict[str, Meaning] = {
    **same("joint", "detach"),
    "winch/joint": "winch",
    "winch/pos_pid": "position_loop",
    "winch/vel_pid": "velocity_loop",
}


class Harness(Plugin):
    """Hangs a model from joints of its own. `MODEL/harness/velocity` winches it, and `MODEL/harness/detach` lets go.

    Classic's takes each as a `String` beneath `/gazebo/WORLD`, and a `Pose` on `MODEL/harness/attach` hangs the model
    up again there. In ROS the velocity is a `Float32`, and detaching takes ROS 1's `Bool` or ROS 2's `Empty`.
    """

    Settings = HarnessSettings
    spellings = (
        Spelling("Classic", "libHarnessPlugin.so", _PARAMETERS),
        Spelling("ROS 2", "libgazebo_ros_harness.so", _PARAMETERS | same("init_vel"), {"ros": "2"}),
        Spelling("ROS 1", "libgazebo_ros_harness.so", _PARAMETERS, {"ros": "1"}),
    )
    settings: HarnessSettings
    state: HarnessState

    @classmethod
    def amend(cls, model: ModelDescription, findings: Findings) -> ModelDescription:
        """Add the joints. No joint can be removed later, so the one that lets go ends in a light hook, to be welded."""
        for request, settings in requested_settings(cls, model):
            try:
                hooked = settings.named(settings.detach)
                for joint in settings.joint:
                    if all(each.name != joint.name for each in model.joints):
                        own = replace(joint, damping=0.0) if joint is hooked and settings.winch_damping() else joint
                        model = _with_joint(model, own, request.source, hooked=joint is hooked)
            except InputError as error:
                raise InputError(f"plugin {request.name!r}: {error.message}", request.source) from None
        return model

    def setup(self) -> None:
        settings, self.state = self.settings, HarnessState()
        letting_go = settings.named(settings.detach)
        self._winch = self.model.joint(settings.named(settings.winch).name)
        self._hook, self._load = self.model.link(_hook_of(letting_go)), self.model.link(letting_go.child)
        self._hook_joint = self.model.joint(letting_go.name)
        if not settings.ros:
            beneath = classic_topic("~/{model}/harness")
            self.subscribe(f"{beneath}/velocity", messages.String, self._on_text)
            self.subscribe(f"{beneath}/detach", messages.String, lambda told: self._let_go(told.data.lower() == "true"))
            self.subscribe(f"{beneath}/attach", messages.Pose, self._on_attach)
        elif settings.ros == "1" or os.environ.get("ROS_VERSION") == "1":  # a file need not show which ROS it is for
            self.subscribe("/{model}/harness/velocity", messages.Float32, lambda told: self._wind(told.data))
            self.subscribe("/{model}/harness/detach", messages.Bool, lambda told: self._let_go(told.data))
        else:
            self.subscribe("{model}/harness/velocity", messages.Float32, lambda told: self._wind(told.data))
            self.subscribe("{model}/harness/detach", messages.Empty, lambda _: self._let_go(True))

    def start(self) -> None:
        self._hang()
        self._wind(self.settings.init_vel)

    def _hang(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.links.servo_kernels import POSITION_MEMORY, ClampedPid, Winch, winch

        self._load.weld(self._hook)
        self.state.hanging = True
        if self._winch.description.axes:
            loops = (ClampedPid(*each.numbers()) for each in (self.settings.position_loop, self.settings.velocity_loop))
            self._winch.command(effort=0.0)
            damping = min(self.settings.winch_damping(), self.model.mass / self.sim.step_size)  # more would overshoot
            values = packed(Winch(next(loops), next(loops), damping))
            self.set_effect("winch", winch, joints=[self._winch], values=values)
            self.effect_values("winch")[POSITION_MEMORY:] = self.state.memory

    def _on_text(self, told: messages.String) -> None:
        self._wind(parse_number(told.data, "the winch's velocity", NOWHERE))

    def _wind(self, velocity: float) -> None:
        from bandstand.plugins.links.servo_kernels import POSITION_MEMORY, WINCH_POSITION, WINCH_VELOCITY

        if self.state.hanging and self._winch.description.axes:
            values = self.effect_values("winch")
            values[WINCH_VELOCITY] = velocity
            if abs(velocity) <= 1e-6:
                values[WINCH_POSITION], values[POSITION_MEMORY : POSITION_MEMORY + 2] = self._winch.position, 0.0

    def _let_go(self, asked: bool) -> None:
        from bandstand.plugins.links.servo_kernels import POSITION_MEMORY

        if not (asked and self.state.hanging):
            return
        self.state.hanging = False
        self._load.unweld(self._hook)
        if self._winch.description.axes:
            self.state.memory = tuple(self.effect_values("winch")[POSITION_MEMORY:].tolist())
            self.set_effect("winch", None)
            self._winch.release()
        if self._hook_joint.description.axes:
            self._hook_joint.set_position(self._hook_joint.position)

    def _on_attach(self, pose: messages.Pose) -> None:
        if self.state.hanging:
            raise InputError("the model already hangs in its harness. Detach it first.")
        place, turn, velocity = (
            pose.position,
            pose.orientation,
            (self._load.linear_velocity, self._load.angular_velocity),
        )
        speeds = {joint: joint.velocity for joint in self.model.joints.values() if len(joint.description.axes) == 1}
        world_from_load = Pose((place.x, place.y, place.z), (turn.w, turn.x, turn.y, turn.z))
        self._return_to_hook()
        self.model.set_pose(world_from_load @ self._load.pose.inverse() @ self.model.pose)
        for joint, speed in speeds.items():  # as in Gazebo, it arrives with the motion that it had
            joint.set_position(joint.position, velocity=speed)
        self._load.set_velocity(*velocity)
        self._hang()

    def _return_to_hook(self) -> None:
        """Wind the hook back, and move to it all that hung from it."""
        if self._hook_joint.description.axes:
            self._hook_joint.set_position(0.0)
        parents, frame = {joint.child: joint.parent for joint in self.model.joints.values()}, [self._hook]
        while (parent := parents.pop(frame[-1], None)) is not None:
            frame.append(parent)
        runtime = self.sim.runtime
        hung = [runtime.layout.link_index[link.name] for link in self.model.links.values() if link not in frame]
        runtime.engine.displace(hung, self._hook.pose @ self._load.pose.inverse())


def _hook_of(joint: HarnessJoint) -> str:
    return f"{joint.name}_hook"


def _mass(model: ModelDescription) -> float:
    return sum(each.inertial.mass for each in model.links) + sum(map(_mass, model.models))


def _with_joint(model: ModelDescription, joint: HarnessJoint, source: Source, *, hooked: bool) -> ModelDescription:
    parent, child = (name.removeprefix(f"{model.name}::") for name in (joint.parent, joint.child))
    model_from_child, links = link_in(model, child).pose, model.links
    if parent != WORLD:
        link_in(model, parent)
    if not (length := hypot(*joint.direction)):
        raise InputError(f"the axis of {joint.name!r} is zero. Give a direction such as 0 0 1.")
    turn = conjugate((model_from_child @ joint.pose).wxyz) if joint.in_model else IDENTITY.wxyz
    x, y, z = (part / length for part in rotate(turn, joint.direction))
    lower, upper = (joint.lower, joint.upper) if joint.lower <= joint.upper else (-inf, inf)
    effort = joint.effort if joint.effort > 0 else inf
    axis = Axis(
        direction=(x, y, z), lower=lower, upper=upper, effort=effort, damping=joint.damping, friction=joint.friction
    )
    if hooked:
        child, mass = _hook_of(joint), _HOOK_SHARE * _mass(model)
        light = Inertial(mass=mass, moments=(mass / 10,) * 3)
        links += (LinkDescription(name=child, source=source, pose=model_from_child, inertial=light, gravity=False),)
    axes = (axis,) if joint.type in ("prismatic", "revolute") else ()
    added = JointDescription(
        name=joint.name, source=source, type=joint.type, parent=parent, child=child, pose=joint.pose, axes=axes
    )
    return replace(model, links=links, joints=(*model.joints, added))
