"""Reads SDF's ``<joint>``."""

from dataclasses import replace
from math import inf, pi
from typing import get_args

from bandstand.formats.common_elements import SAFETY
from bandstand.formats.context import Reading
from bandstand.formats.element import Element
from bandstand.formats.sdf.frames import FRAME_SEMANTICS, LEFT_OUT, MODEL_FRAME, FrameVertex, Scope, read_placement
from bandstand.formats.sdf.requests import read_sensors
from bandstand.formats.sdf.shapes import direction
from bandstand.geometry.pose import Vector, rotate
from bandstand.scene.model import WORLD, Axis, JointDescription, JointType, Mimic, Safety
from bandstand.support.errors import Findings, InputError, Source, suggest

_TYPES: tuple[JointType, ...] = get_args(JointType)
_AXES = {"fixed": 0, "floating": 0, "universal": 2, "revolute2": 2, "gearbox": 2}
_UNBOUNDED = 1e16
"""How SDF wrote an infinite limit up to version 1.9."""


class OutsideParentError(InputError):
    """A joint's parent is not in its model. Gazebo Classic would look for it in the rest of the world."""

    joint: JointDescription


def declare_joint(element: Element, name: str, scope: Scope) -> FrameVertex:
    """Add a joint to the graph of frames, once every link is in it."""
    child = _end(element, "child", scope)
    placement = read_placement(element, scope.version, scope.findings)
    return scope.declare(name, "joint", element.source, placement, default="" if child == WORLD else child)


def read_joint(element: Element, entry: FrameVertex, scope: Scope, reading: Reading) -> JointDescription | None:
    """Return the joint, or None if it belongs to an include that was left out."""
    kind = _type(element)
    parent, child = (_end(element, key, scope) for key in ("parent", "child"))
    child_link = _link(element, "child", child, scope)
    outside = scope.version < FRAME_SEMANTICS and "::" in parent and not scope.lookup(parent)
    parent_link = parent if outside else _link(element, "parent", parent, scope)
    if LEFT_OUT in (parent_link, child_link):
        reading.findings.ignored(element.source, f"{element} is left out, with the include that it joins.")
        element.settle()
        return None
    if parent_link == child_link:
        raise InputError(f"{element} joins {child_link!r} to itself. Correct its parent or child.", element.source)
    axes = _axes(element, kind, entry, scope)
    if child_link == WORLD:
        parent_link, child_link = child_link, parent_link
        axes = tuple(replace(axis, direction=_reversed(axis)) for axis in reversed(axes))
        reading.findings.repaired(element.source, f"{element} has the world as its child. Its two ends are swapped.")
    body = element.string("gearbox_reference_body")
    reference = (
        _link(element, "gearbox_reference_body", _spelling(body, scope), scope) if body and kind == "gearbox" else ""
    )
    joint = JointDescription(
        name=entry.name,
        source=element.source,
        type=kind,
        parent=parent_link,
        child=child_link,
        pose=scope.in_link(entry, child_link),
        axes=axes,
        thread_pitch=_thread_pitch(element, kind, scope),
        gearbox_ratio=element.number("gearbox_ratio", 1.0),
        gearbox_reference=reference,
        sensors=read_sensors(element, entry, scope, reading),
        extensions=element.extensions("axis", "axis2", "physics"),
    )
    if outside:
        error = OutsideParentError(_no_such_link(element, "parent", parent, scope), element.where("parent"))
        error.joint = joint
        raise error
    return joint


def checked_mimics(
    joints: list[JointDescription], others: dict[str, JointDescription], findings: Findings
) -> list[JointDescription]:
    """Return `joints` without the mimics that follow nothing. `others` are the joints of nested models."""
    known = {**others, **{joint.name: joint for joint in joints}}

    def checked(joint: JointDescription, index: int, axis: Axis) -> Axis:
        if axis.mimic is None:
            return axis
        leader = known.get(axis.mimic.joint)
        if leader is None:
            fault = f"which does not exist. {suggest(axis.mimic.joint, known)}"
        elif leader is joint and axis.mimic.axis == index:
            fault = "which is itself. Name another."
        elif axis.mimic.axis >= len(leader.axes):
            fault = "which has no such axis. Name a joint that moves."
        else:
            return axis
        findings.ignored(joint.source, f"joint {joint.name!r} mimics {axis.mimic.joint!r}, {fault}")
        return replace(axis, mimic=None)

    return [
        replace(joint, axes=tuple(checked(joint, index, axis) for index, axis in enumerate(joint.axes)))
        if any(axis.mimic for axis in joint.axes)
        else joint
        for joint in joints
    ]


def _type(element: Element) -> JointType:
    written = element.required("@type")
    if kind := next((kind for kind in _TYPES if kind == written.lower()), None):
        return kind
    raise InputError(f"{element} has the unknown type {written!r}. {suggest(written, _TYPES)}", element.source)


def _end(element: Element, key: str, scope: Scope) -> str:
    name = _spelling(element.required(key), scope)
    if key == "child" and name != WORLD and not scope.lookup(name):
        raise InputError(_no_such_link(element, key, name, scope), element.where(key))
    return name


def _spelling(name: str, scope: Scope) -> str:
    """Gazebo Classic also knew a link by its model's name and its own, and a nested one by its own alone."""
    if name == WORLD or scope.version >= FRAME_SEMANTICS or scope.lookup(name):
        return name
    if name.startswith(f"{scope.name}::") and scope.lookup(own := name.removeprefix(f"{scope.name}::")):
        return own
    nested = [other for other in scope.names("link") if other.endswith(f"::{name}")]
    return nested[0] if len(nested) == 1 else name


def _link(element: Element, key: str, name: str, scope: Scope) -> str:
    if name == WORLD:
        return WORLD
    if not scope.lookup(name):
        raise InputError(_no_such_link(element, key, name, scope), element.where(key))
    return scope.link_of(name, "", element.source) or WORLD


def _no_such_link(element: Element, key: str, name: str, scope: Scope) -> str:
    choices = suggest(name, [*scope.names("link", "frame"), WORLD])
    return f"{element} names the {key.split('_')[0]} link {name!r}, which does not exist. {choices}"


def _reversed(axis: Axis) -> tuple[float, float, float]:
    x, y, z = axis.direction
    return (0.0 - x, 0.0 - y, 0.0 - z)


def _thread_pitch(element: Element, kind: JointType, scope: Scope) -> float:
    """The older tag is in radians a metre, and positive for a left-handed thread."""
    pitch, older = element.optional_number("screw_thread_pitch"), element.optional_number("thread_pitch")
    if kind != "screw":
        return 1.0
    if pitch is None and (older is not None or scope.version < (1, 10)):
        older = 1.0 if older is None else older
        pitch = -2 * pi / older if abs(older) > 1e-12 else 0.0
    if pitch == 0:
        raise InputError(f"{element} has a thread pitch of 0. Give one, or make the joint revolute.", element.source)
    return 1.0 if pitch is None else pitch


def _axes(element: Element, kind: JointType, entry: FrameVertex, scope: Scope) -> tuple[Axis, ...]:
    axes = []
    for index, tag in enumerate(("axis", "axis2")):
        axis = element.child(tag)
        if index >= _AXES.get(kind, 1):
            if axis:
                axis.settle()  # Gazebo's editor and URDF exporters write axes on joints that have no use for them.
        elif axis or kind != "ball":
            axes.append(_axis(axis or Element(tag, element.source), element, kind, entry, scope))
            if kind == "universal" and not axis:
                axes[-1] = replace(axes[-1], direction=_universal_default(element, index, entry, scope))
    return tuple(axes)


def _universal_default(joint: Element, index: int, entry: FrameVertex, scope: Scope) -> Vector:
    """Return the direction of an axis that is left out: as in Gazebo Classic, the parent's y and then the child's x."""
    key, vector = (("parent", (0.0, 1.0, 0.0)), ("child", (1.0, 0.0, 0.0)))[index]
    end = _end(joint, key, scope)
    frame = end if end != WORLD and scope.lookup(end) else scope.origin.name
    return _in_joint(vector, frame, joint, entry, scope, joint.source)


def _in_joint(vector: Vector, frame: str, joint: Element, entry: FrameVertex, scope: Scope, source: Source) -> Vector:
    scope_from_frame = scope.pose_of(frame, f"the axis of {joint} is expressed in", source)
    return rotate((scope.resolve(entry).inverse() @ scope_from_frame).wxyz, vector)


def _axis(element: Element, joint: Element, kind: JointType, entry: FrameVertex, scope: Scope) -> Axis:
    up = (0.0, 0.0, 1.0)
    if not any(element.vector("xyz", up)) and kind != "ball":
        raise InputError(f"the axis of {joint} is zero. Give a direction such as 0 0 1.", element.where("xyz"))
    vector = direction(element, "xyz", up) if any(element.vector("xyz", up)) else up
    in_model = element.flag("use_parent_model_frame", scope.version < (1, 5))
    if in_model and scope.version >= FRAME_SEMANTICS:
        message = '<use_parent_model_frame> has no effect since SDF 1.7. Give <xyz> expressed_in="__model__".'
        scope.findings.ignored(element.where("use_parent_model_frame"), message)
        in_model = False
    in_model |= kind == "revolute2" and scope.version < FRAME_SEMANTICS  # Classic does so, whatever the flag says.
    frame = element.string("xyz/@expressed_in", MODEL_FRAME if in_model and scope.origin.name == MODEL_FRAME else "")
    if frame:
        vector = _in_joint(vector, frame, joint, entry, scope, element.where("xyz"))
    lower, upper = _range(element, joint, kind, scope.findings)
    effort, velocity = (
        _bound(element, key, joint, scope.findings, moves=lower < upper) for key in ("effort", "velocity")
    )
    mimic, safety = element.child("mimic"), element.child(SAFETY)
    return Axis(
        direction=vector,
        lower=lower,
        upper=upper,
        effort=effort,
        velocity=velocity,
        zero_velocity=lower < upper and element.number("limit/velocity", inf, infinite=True) == 0,
        damping=_resistance(element, "damping", joint, scope.findings),
        friction=_resistance(element, "friction", joint, scope.findings),
        spring_stiffness=element.number("dynamics/spring_stiffness", 0.0),
        spring_reference=element.quantity("dynamics/spring_reference", 0.0),
        initial_position=element.quantity("initial_position", 0.0),
        mimic=_mimic(mimic) if mimic else None,
        safety=_safety(safety) if safety else None,
    )


def _range(element: Element, joint: Element, kind: JointType, findings: Findings) -> tuple[float, float]:
    lower = element.number("limit/lower", -inf, infinite=True)
    upper = element.number("limit/upper", inf, infinite=True)
    if kind == "continuous":
        return -inf, inf
    if lower > upper or lower >= _UNBOUNDED or upper <= -_UNBOUNDED:
        message = f"the limits of {joint}, {lower:g} to {upper:g}, leave it no range. As in Gazebo, it has no limits."
        findings.repaired(element.where("limit"), message)
        return -inf, inf
    return lower if lower > -_UNBOUNDED else -inf, upper if upper < _UNBOUNDED else inf


def _bound(element: Element, key: str, joint: Element, findings: Findings, *, moves: bool) -> float:
    """A negative bound is none. CAD exporters write zero where nobody filled one in."""
    bound = element.number(f"limit/{key}", inf, infinite=True)
    if bound == 0 and moves:
        unless = ", except where it is written for gz-sim, which locks it" if key == "velocity" else ""
        message = f"{joint} has its {key} limited to 0, which is taken to mean no limit{unless}. Give the real one."
        findings.repaired(element.where(f"limit/{key}"), message)
    return bound if 0 < bound < _UNBOUNDED else inf


def _resistance(element: Element, key: str, joint: Element, findings: Findings) -> float:
    value = element.number(f"dynamics/{key}", 0.0)
    if value < 0:
        findings.repaired(element.where(f"dynamics/{key}"), f"{joint} has a negative {key}, which is made 0.")
    return max(value, 0.0)


def _mimic(element: Element) -> Mimic:
    axis = element.string("@axis", "axis")
    if axis not in ("axis", "axis2"):
        raise InputError(f"the axis of a <mimic> must be 'axis' or 'axis2', not {axis!r}.", element.source)
    return Mimic(
        joint=element.required("@joint"),
        axis=int(axis == "axis2"),
        multiplier=element.quantity("multiplier", 1.0),
        offset=element.quantity("offset", 0.0),
        reference=element.quantity("reference", 0.0),
    )


def _safety(element: Element) -> Safety:
    element.settle()
    return Safety(
        lower=element.number("@soft_lower_limit", -inf, infinite=True),
        upper=element.number("@soft_upper_limit", inf, infinite=True),
        position_gain=element.number("@k_position", 0.0),
        velocity_gain=element.number("@k_velocity", 0.0),
    )
