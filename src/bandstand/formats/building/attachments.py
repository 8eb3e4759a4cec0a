"""Fixes a gripper or a camera to an arm. The two become one flat model, as if one xacro file had included both."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from bandstand.formats.building import arguments as given
from bandstand.formats.building.arguments import PathLike
from bandstand.formats.building.models import include
from bandstand.geometry.pose import IDENTITY, Pose, PoseLike, as_pose
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.mjcf_edits import with_parts_renamed
from bandstand.scene.model import (
    WORLD,
    Axis,
    Collision,
    JointDescription,
    LinkDescription,
    ModelDescription,
    PluginRequest,
    SensorDescription,
)
from bandstand.scene.node import Node
from bandstand.scene.single_model import in_own_frame
from bandstand.support.errors import InputError, suggest

_FLANGES = ("tool0", "flange", "ee_link")
"""How makers end the name of the place for a tool, best first. Only `tool0` is sure to point z out of the arm."""


def attach(
    arm: ModelDescription | PathLike,
    tool: ModelDescription | PathLike,
    *,
    to: str | None = None,
    pose: PoseLike = IDENTITY,
    name: str | None = None,
) -> ModelDescription:
    """Return a copy of an arm with a gripper, a camera or any other model fixed to it.

    The tool's own joints to the world are dropped, and the two share a controller manager.

    Args:
        arm: A model, or its file.
        tool: A model, or its file.
        to: A link or a frame of the arm. By default its ``tool0``, ``flange`` or ``ee_link``, or else the end of its
            longest chain.
        pose: Of the tool's frame in that of `to`, in metres and radians.
        name: Goes before the name of each of the tool's parts that the arm has too. By default, the tool's name.

    Returns:
        One flat model with the arm's name.
    """
    arm, tool = (each if isinstance(each, ModelDescription) else include(each) for each in (arm, tool))
    name = tool.name if name is None else given.name(name, "tool")
    parent, arm_from_flange = _flange(arm, to)
    arm_from_tool = arm_from_flange @ as_pose(pose, f"the pose of tool {name!r}")
    taken = _names(arm)
    tool = _renamed(tool, _new_names(tool, taken, name))
    taken |= _names(tool)
    bases = _bases(tool)
    mounts = []
    for base in bases:
        mounts.append(JointDescription(name=_unused(f"{name}_mount", taken), type="fixed", parent=parent, child=base))
        taken.add(mounts[-1].name)
    return replace(
        arm,
        links=(*arm.links, *(replace(link, pose=arm_from_tool @ link.pose) for link in tool.links)),
        joints=(*arm.joints, *mounts, *(each for each in tool.joints if WORLD not in (each.parent, each.child))),
        frames=(*arm.frames, *(frame for frame in tool.frames if frame.link != WORLD)),
        models=(*arm.models, *(replace(inner, pose=arm_from_tool @ inner.pose) for inner in tool.models)),
        plugins=_with_one_manager(arm.plugins, tool.plugins),
        control=arm.control + tool.control,
        extensions=arm.extensions + tool.extensions,
        mjcf=arm.mjcf + tool.mjcf,
    )


def _flange(arm: ModelDescription, wanted: str | None) -> tuple[str, Pose]:
    """Return the link that carries the tool, and the flange's pose in the arm's frame."""
    layout = in_own_frame(arm)
    places = {link.name: (link.name, link.pose) for link in layout.links}
    for name, frame in layout.frames.items():
        if frame.link != WORLD_INDEX:
            link = layout.links[frame.link]
            places.setdefault(name, (link.name, link.pose @ frame.pose))
    if wanted is None:
        named = ([name for name in places if name.endswith(ending)] for ending in _FLANGES)
        candidates = next(filter(None, named), None) or _chain_ends(layout)
        if len(candidates) != 1:
            raise InputError(
                f"it is not clear where the flange of {arm.name!r} is. Name the link to attach to. "
                + suggest("", candidates),
                arm.source,
            )
        wanted = candidates[0]
    if wanted not in places:
        raise InputError(f"{arm.name!r} has no link or frame {wanted!r} to attach to. {suggest(str(wanted), places)}")
    return places[wanted]


def _chain_ends(layout: Layout) -> list[str]:
    """Return the links without children that have the most moving joints above them."""
    above = {joint.child: joint for joint in layout.joints}
    parents = {joint.parent for joint in layout.joints}

    def depth(link: int) -> int:
        unseen, moving = dict(above), 0
        while joint := unseen.pop(link, None):
            link, moving = joint.parent, moving + bool(joint.joint.axes)
        return moving

    depths = {link.name: depth(index) for index, link in enumerate(layout.links) if index not in parents}
    return [name for name, each in depths.items() if each == max(depths.values())]


def _bases(tool: ModelDescription) -> list[str]:
    """Return the links to fix to the flange: those that the world held, or else the root of the tool."""
    layout = in_own_frame(tool)
    if not layout.links:
        raise InputError(f"{tool.name!r} has no link, so there is nothing to attach.", tool.source)
    held = [joint for joint in layout.joints if WORLD_INDEX in (joint.parent, joint.child)]
    for joint in held:
        if joint.model or joint.joint.type not in ("fixed", "floating"):
            raise InputError(
                f"joint {joint.name!r} joins {tool.name!r} to the world, so it cannot be attached. Remove that joint.",
                joint.joint.source,
            )
    parents = {joint.child: joint.parent for joint in layout.joints if joint not in held}
    roots = [max(joint.parent, joint.child) for joint in held]
    if tool.static:  # its links need no joints to stay together
        roots += [index for index in range(len(layout.links)) if index not in parents]
    if not roots:
        roots = [layout.models[""].frame.link]
        while roots[0] in parents:
            roots = [parents.pop(roots[0])]
    return [layout.links[index].name for index in dict.fromkeys(roots)]


def _names(model: ModelDescription) -> set[str]:
    return {each.name for parts in (model.links, model.joints, model.frames, model.models) for each in parts}


def _unused(wanted: str, taken: set[str]) -> str:
    return next(name for number in count(1) if (name := f"{wanted}_{number}" if number > 1 else wanted) not in taken)


def _new_names(tool: ModelDescription, taken: set[str], prefix: str) -> dict[str, str]:
    own = _names(tool)
    for joint in tool.joints:
        if joint.axes and joint.name in taken and tool.control:
            raise InputError(
                f"the arm and {tool.name!r} both have a joint {joint.name!r}, which their controllers could not tell "
                "apart. Rename one, for instance by the file's prefix argument.",
                joint.source,
            )
    return {name: _unused(f"{prefix}_{name}", taken | own) for name in sorted(own & taken)}


def _renamed(tool: ModelDescription, names: Mapping[str, str]) -> ModelDescription:
    """Rename parts of a model, also where its joints, frames, sensors and plugins mention them."""

    def new(name: str) -> str:
        first, separator, rest = name.partition("::")
        return names.get(first, first) + separator + rest

    def node(old: Node) -> Node:
        names_a_part = any(word in old.tag.lower() for word in ("link", "joint", "frame", "body"))
        text = names.get(old.text.strip(), old.text) if names_a_part else old.text
        return replace(old, text=text, children=tuple(map(node, old.children)))

    def plugins(old: tuple[PluginRequest, ...]) -> tuple[PluginRequest, ...]:
        return tuple(replace(each, parameters=node(each.parameters)) for each in old)

    def sensors(old: tuple[SensorDescription, ...]) -> tuple[SensorDescription, ...]:
        return tuple(replace(each, parameters=node(each.parameters), plugins=plugins(each.plugins)) for each in old)

    def collision(old: Collision) -> Collision:
        return replace(old, surface=replace(old.surface, fdir1_link=new(old.surface.fdir1_link)))

    def link(old: LinkDescription) -> LinkDescription:
        collisions = tuple(map(collision, old.collisions))
        merged_into = old.merged_into and new(old.merged_into)
        return replace(
            old, name=new(old.name), merged_into=merged_into, sensors=sensors(old.sensors), collisions=collisions
        )

    def axis(old: Axis) -> Axis:
        return replace(old, mimic=replace(old.mimic, joint=new(old.mimic.joint))) if old.mimic else old

    def joint(old: JointDescription) -> JointDescription:
        return replace(
            old,
            name=new(old.name),
            parent=new(old.parent),
            child=new(old.child),
            gearbox_reference=new(old.gearbox_reference),
            axes=tuple(map(axis, old.axes)),
            sensors=sensors(old.sensors),
        )

    return replace(
        tool,
        links=tuple(map(link, tool.links)),
        joints=tuple(map(joint, tool.joints)),
        frames=tuple(replace(each, name=new(each.name), link=new(each.link)) for each in tool.frames),
        models=tuple(replace(each, name=new(each.name)) for each in tool.models),
        plugins=plugins(tool.plugins),
        canonical_link=new(tool.canonical_link),
        mjcf=tuple(with_parts_renamed(each, names) for each in tool.mjcf),
    )


def _with_one_manager(own: tuple[PluginRequest, ...], added: tuple[PluginRequest, ...]) -> tuple[PluginRequest, ...]:
    """Join two lists of plugins. If each has a controller manager, the first reads the other's YAML too."""
    first, second = (
        next((each for each in plugins if "_ros2_control" in each.filename or "_ros_control" in each.filename), None)
        for plugins in (own, added)
    )
    if first is None or second is None:
        return own + added
    folder = Path(second.source.file).absolute().parent
    files = [
        replace(each, text=str(folder / each.text)) for each in second.parameters.find_all("parameters") if each.text
    ]
    both = replace(first, parameters=replace(first.parameters, children=(*files, *first.parameters.children)))
    return tuple(both if each is first else each for each in own + added if each is not second)
