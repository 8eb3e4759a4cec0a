"""A running world, as it stands, as SDF."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from lxml import etree

from bandstand.core.simulation import Simulation
from bandstand.formats.export.bundle import Bundle
from bandstand.formats.export.names import portable
from bandstand.formats.file_formats import SDF, imported
from bandstand.formats.writing.naming import with_legal_names
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.layout import WORLD_INDEX, Layout, PlacedJoint, scoped
from bandstand.scene.model import JointDescription, ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import Findings

Whole = TypeVar("Whole", World, ModelDescription)

_SINGLE_AXIS = ("revolute", "continuous", "prismatic")


def saved(sim: Simulation, findings: Findings) -> tuple[str, bytes]:
    """Return the name and contents of an SDF file, or of a ZIP archive that has its meshes and textures too."""
    world = with_legal_names(as_it_stands(sim), findings)
    stem = portable(world.name or "world")
    bundle = Bundle(Path(stem + SDF.endings[0]))
    state = etree.Element("state", world_name=world.name)
    etree.SubElement(state, "iterations").text = "0"
    root = etree.fromstring(imported(SDF.writer)(_with_angles_in(state, world), bundle, findings).encode())
    if state.find(".//joint") is not None:
        root.findall("world")[0].append(state)
        etree.indent(root)
    document = etree.tostring(root, xml_declaration=True, encoding="utf-8") + b"\n"
    if not (assets := bundle.assets()):
        return bundle.output.name, document
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, file in {bundle.output.name: document, **assets}.items():
            archive.writestr(name, file)
    return f"{stem}.zip", content.getvalue()


def as_it_stands(sim: Simulation) -> World:
    """Return the description of a world that starts, at rest, where this one now is."""
    layout = sim.runtime.layout
    shifts = _shifts(sim, layout)

    def joints(scope: str, described: tuple[JointDescription, ...]) -> tuple[JointDescription, ...]:
        def started(joint: JointDescription) -> JointDescription:
            if joint.type not in (*_SINGLE_AXIS, "screw", "universal", "revolute2"):
                return joint
            handle = sim.joint(scoped(scope, joint.name))
            axes = (replace(axis, initial_position=handle.state(at).position) for at, axis in enumerate(joint.axes))
            return replace(joint, axes=tuple(axes))

        return tuple(map(started, described))

    def moved(model: ModelDescription, scope: str, parent_from_world: Pose) -> ModelDescription:
        placed = layout.models[name := scoped(scope, model.name)]
        world_from_model = shifts.get(placed.frame.link, IDENTITY) @ placed.pose
        model_from_world = world_from_model.inverse()
        links = (
            replace(link, pose=model_from_world @ shifts[index] @ layout.links[index].pose)
            for index, link in zip(placed.links, model.links, strict=False)
        )
        return replace(
            model,
            pose=parent_from_world @ world_from_model,
            links=tuple(links),
            joints=joints(name, model.joints),
            models=tuple(moved(inner, name, model_from_world) for inner in model.models),
        )

    world = layout.world
    models = tuple(moved(model, "", IDENTITY) for model in world.models)
    return replace(world, models=models, joints=joints("", world.joints))


def _with_angles_in(state: etree._Element, whole: Whole, parent: Pose = IDENTITY) -> Whole:
    """Move the joints' positions out of a description and into a ``<state>``, which is SDF's only place for them."""
    joints, models = [], []
    for joint in whole.joints:
        if any(axis.initial_position for axis in joint.axes):
            entry = etree.SubElement(state, "joint", name=joint.name)
            for index, axis in enumerate(joint.axes):
                etree.SubElement(entry, "angle", axis=str(index)).text = repr(axis.initial_position)
        joints.append(replace(joint, axes=tuple(replace(axis, initial_position=0.0) for axis in joint.axes)))
    for model in whole.models:
        entry = etree.Element("model", name=model.name)
        pose: Pose = parent @ model.pose
        etree.SubElement(entry, "pose").text = " ".join(map(repr, (*pose.xyz, *pose.rpy.tolist())))
        models.append(_with_angles_in(entry, model, pose))
        if entry.find(".//joint") is not None:
            state.append(entry)
    return replace(whole, joints=tuple(joints), models=tuple(models))


def _shifts(sim: Simulation, layout: Layout) -> dict[int, Pose]:
    """Return, for each link, how the root of its tree of joints has moved in the world since it was described."""
    holders = {joint.child: joint for joint in reversed(layout.joints) if joint.joint.type != "floating"}
    shifts = {}
    for index in range(len(layout.links)):
        root, seen = index, {index, WORLD_INDEX}
        while root in holders and holders[root].parent not in seen:
            seen.add(root := holders[root].parent)
        link = layout.links[root]
        travel = _travel(sim, holders[root]) if root in holders else IDENTITY
        shifts[index] = sim.link(link.name).pose @ travel.inverse() @ link.pose.inverse()
    return shifts


def _travel(sim: Simulation, placed: PlacedJoint) -> Pose:
    """Return how a joint has moved its child from zero, in the child's frame."""
    joint = placed.joint
    if joint.type not in _SINGLE_AXIS:
        return IDENTITY
    axis, position = np.array(joint.axes[0].direction), sim.joint(placed.name).position
    if joint.type == "prismatic":
        motion = Pose(position * axis)
    else:
        motion = Pose(quaternion=(np.cos(position / 2), *np.sin(position / 2) * axis))
    return joint.pose @ motion @ joint.pose.inverse()
