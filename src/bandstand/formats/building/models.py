"""Makes, extends and includes models and worlds, and checks each as a whole."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar
from warnings import warn

from bandstand.formats import builtin
from bandstand.formats.building import arguments as given
from bandstand.formats.building.arguments import Numbers, PathLike
from bandstand.formats.building.links import link
from bandstand.formats.building.parts import Part
from bandstand.geometry.pose import IDENTITY, PoseLike, as_pose
from bandstand.scene.dynamics import Physics
from bandstand.scene.layout import WORLD_INDEX, Layout, scoped
from bandstand.scene.model import (
    FrameDescription,
    JointDescription,
    LightDescription,
    LinkDescription,
    ModelDescription,
    PluginRequest,
    noun_for,
)
from bandstand.scene.shapes import Heightmap
from bandstand.scene.single_model import laid_out
from bandstand.scene.world import World
from bandstand.support import arguments as check
from bandstand.support.errors import Findings, InputError, suggest, that_matter
from bandstand.support.finding_lines import finding_lines

_ModelItem = LinkDescription | JointDescription | FrameDescription | ModelDescription | PluginRequest | Part
_WorldItem = ModelDescription | JointDescription | FrameDescription | LightDescription | PluginRequest
_Whole = TypeVar("_Whole", ModelDescription, World)

_SHARED_KINDS: dict[type, str] = {
    JointDescription: "joints",
    FrameDescription: "frames",
    ModelDescription: "models",
    PluginRequest: "plugins",
}


def model(
    name: str, *contents: _ModelItem | Iterable[_ModelItem], pose: PoseLike = IDENTITY, static: bool = False
) -> ModelDescription:
    """A robot or an object of links, joints, frames, plugins and other models. Its frame moves with its first link.

    Args:
        name: Its name within the world or the model that holds it.
        *contents: Its parts, singly or in lists. Shapes that are given directly make one link, named ``link``.
        pose: In the frame of what holds it: a `Pose`, or any form that `Pose.of` takes, in metres and radians.
        static: Whether it never moves.

    Raises:
        InputError: Two parts share a name, a joint names no link, or a link that can move has no mass.
    """
    who = f"model {given.name(name, 'model')!r}"
    empty = ModelDescription(
        name=name, pose=as_pose(pose, f"the pose of {who}"), static=check.flag(static, f"the static of {who}")
    )
    return _extended_model(empty, contents)


def world(
    name: str,
    *contents: _WorldItem | Iterable[_WorldItem],
    gravity: Numbers = (0.0, 0.0, -9.8),
    step: float = 0.001,
    ground: bool = True,
    sun: bool = True,
) -> World:
    """A world of models, lights, plugins, and joints and frames between its models.

    Args:
        name: The world's name.
        *contents: What is in it, singly or in lists.
        gravity: In m/s², in the world's axes.
        step: The physics step, in seconds.
        ground: Whether it has a ground plane at z = 0.
        sun: Whether it has a directional light from above.
    """
    who = f"world {given.name(name, 'world')!r}"
    empty = World(
        name=name,
        gravity=check.vector(gravity, f"the gravity of {who}"),
        physics=Physics(step=check.bounded(step, f"the step of {who}", at_least=1e-9)),
        models=(builtin.ground_plane(),) if check.flag(ground, f"the ground of {who}") else (),
        lights=(builtin.sun(),) if check.flag(sun, f"the sun of {who}") else (),
    )
    return _extended_world(empty, contents)


def extend(whole: _Whole, *contents: _ModelItem | _WorldItem | Iterable[_ModelItem | _WorldItem]) -> _Whole:
    """A copy of a model or a world with more in it.

    Args:
        whole: The model or the world.
        *contents: Whatever `model` or `world` takes, singly or in lists.
    """
    if isinstance(whole, World):
        return _extended_world(whole, contents)
    return _extended_model(_require_model(whole, "extend"), contents)


def place(
    model: ModelDescription, *, name: str | None = None, pose: PoseLike | None = None, static: bool | None = None
) -> ModelDescription:
    """A copy of a model with another name or pose, or one that is static.

    Args:
        model: The model to copy. What is not given below stays as it has it.
        name: The copy's name.
        pose: In the frame of what will hold it, in metres and radians.
        static: Whether it never moves.
    """
    who = f"model {_require_model(model, 'place').name!r}"
    placed = replace(
        model,
        name=model.name if name is None else given.name(name, "model"),
        pose=model.pose if pose is None else as_pose(pose, f"the pose of {who}"),
        static=model.static if static is None else check.flag(static, f"the static of {who}"),
    )
    return _extended_model(placed, ()) if model.static and not placed.static else placed


def include(
    source: PathLike,
    *,
    name: str | None = None,
    pose: PoseLike | None = None,
    static: bool | None = None,
    search: Sequence[PathLike] = (),
    args: Mapping[str, str] | None = None,
) -> ModelDescription:
    """A model from a file or a ``model://`` URI. What its file asks for and does not get is a Python warning.

    Args:
        source: The file or the URI.
        name: In place of the file's.
        pose: In place of the file's, in the frame of what will hold it, in metres and radians.
        static: Whether it never moves, in place of what the file says.
        search: More folders in which to look for models, packages and meshes.
        args: Values for xacro's arguments, by name.
    """
    from bandstand.formats.options import ReaderOptions
    from bandstand.formats.reading import read

    if not isinstance(source, str | os.PathLike) or isinstance(search, str | os.PathLike):
        raise InputError(
            "include() takes a file or a URI, and search= a list of folders. To copy a model, use place()."
        )
    findings = Findings()
    options = ReaderOptions.from_keywords(search=[os.fspath(folder) for folder in search], args=args)
    found = read(os.fspath(source), findings, options)
    if not isinstance(found, ModelDescription):
        raise InputError(f"{source} is a world, and only a model can be included. Load it, and spawn models into it.")
    for line in finding_lines(that_matter(findings), whole=True):
        warn(line, stacklevel=2)
    return place(found, name=name, pose=pose, static=static)


def _require_model(value: object, function: str) -> ModelDescription:
    if not isinstance(value, ModelDescription):
        raise InputError(f"{function}() takes a model, not a {noun_for(value)}. Make one with model() or include().")
    return value


def _extended_model(base: ModelDescription, contents: Iterable[object]) -> ModelDescription:
    who = f"model {base.name!r}"
    held = given.BuildItems(contents, who, {LinkDescription: "links", Part: "shapes", **_SHARED_KINDS})
    own = (link("link", held.of(Part)),) if held.of(Part) else ()
    result = replace(
        base,
        links=base.links + own + held.of(LinkDescription),
        joints=base.joints + held.of(JointDescription),
        frames=base.frames + held.of(FrameDescription),
        models=base.models + held.of(ModelDescription),
        plugins=base.plugins + held.of(PluginRequest),
    )
    if not (result.links or result.models):
        raise InputError(f"{who} is empty. Give it a shape, a link or another model.")
    _require_new_names(who, _names(base), _names(result))
    layout = laid_out(result)
    _require_leaders(layout)
    _require_masses(layout)
    return result


def _extended_world(base: World, contents: Iterable[object]) -> World:
    who = f"world {base.name!r}"
    held = given.BuildItems(contents, who, {LightDescription: "lights", **_SHARED_KINDS})
    result = replace(
        base,
        models=base.models + held.of(ModelDescription),
        joints=base.joints + held.of(JointDescription),
        frames=base.frames + held.of(FrameDescription),
        lights=base.lights + held.of(LightDescription),
        plugins=base.plugins + held.of(PluginRequest),
    )
    _require_new_names(who, _names(base), _names(result))
    _require_leaders(Layout(result))
    return result


def _names(whole: ModelDescription | World) -> list[str]:
    own = whole.links if isinstance(whole, ModelDescription) else whole.lights
    return [item.name for items in (own, whole.joints, whole.frames, whole.models) for item in items]


def _require_new_names(who: str, before: list[str], after: list[str]) -> None:
    """Old files may give a link and a joint one name. That is no fault of what is added to them."""
    added = Counter(after) - Counter(before)
    given.require_distinct([*dict.fromkeys(before), *added.elements()], who, "things")


def _require_leaders(layout: Layout) -> None:
    for placed in layout.joints:
        for mimic in (axis.mimic for axis in placed.joint.axes if axis.mimic):
            prefix = scoped(placed.model, "")
            others = [
                other.name.removeprefix(prefix)
                for other in layout.joints
                if other is not placed and other.joint.axes and other.name.startswith(prefix)
            ]
            if mimic.joint not in others:
                raise InputError(
                    f"joint {placed.joint.name!r} mimics {mimic.joint!r}, which is not another moving joint. "
                    + suggest(mimic.joint, others)
                )


def _require_masses(layout: Layout) -> None:
    """Every link that can move needs a mass: its own, or that of a link to which it is fixed."""
    fixed: dict[int, list[int]] = defaultdict(list)
    for joint in layout.joints:
        if joint.joint.type == "fixed":
            fixed[joint.parent].append(joint.child)
            fixed[joint.child].append(joint.parent)
    sound = [WORLD_INDEX, *(i for i, one in enumerate(layout.links) if one.static or one.link.inertial.mass > 0)]
    reached = set(sound)
    while sound:
        fresh = set(fixed[sound.pop()]) - reached
        reached |= fresh
        sound += fresh
    for index, placed in enumerate(layout.links):
        if not placed.static and any(isinstance(part.shape, Heightmap) for part in placed.link.collisions):
            raise InputError(f"link {placed.name!r} holds terrain, which cannot move. Give its model static=True.")
        if index not in reached:
            raise InputError(
                f"link {placed.name!r} can move and has no mass. Give it a shape that collides, or a mass and an "
                "inertia, or fix it to a link that has them, or give its model static=True."
            )
