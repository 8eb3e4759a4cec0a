"""Looks up and changes the MJCF records of descriptions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from bandstand.geometry.pose import Pose
from bandstand.scene.layout import Layout
from bandstand.scene.mjcf import MjcfElement, MjcfModel
from bandstand.scene.model import JointDescription, ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError, suggest


def records_in(model: ModelDescription) -> Iterator[MjcfModel]:
    """Yield the records of a model and of the models inside it."""
    yield from model.mjcf
    for inner in model.models:
        yield from records_in(inner)


def keyframe_names(models: Iterable[ModelDescription]) -> list[str]:
    """Return the names of the keyframes that any of some models has."""
    return list(dict.fromkeys(key.name for model in models for each in records_in(model) for key in each.keyframes))


def check_keyframe(models: Iterable[ModelDescription], name: str) -> None:
    """Refuse the name of a keyframe that none of some models has."""
    if name not in (names := keyframe_names(models)):
        advice = suggest(str(name), names) if names else "Only a model from an MJCF file with a <keyframe> has any."
        raise InputError(f"there is no keyframe {name!r}. {advice}")


def starting_in(model: ModelDescription, keyframe: str) -> ModelDescription:
    """Return a model that starts in a keyframe, as far as it has one of that name."""
    positions: dict[str, tuple[float, ...]] = {}
    for record in model.mjcf:
        parts = {each.name: each.part for each in record.elements if each.kind == "joint"}
        if key := record.keyframe(keyframe):
            positions |= {parts[each.name]: each.values for each in key.values if each.array == "qpos"}

    def posed(joint: JointDescription) -> JointDescription:
        if len(position := positions.get(joint.name, ())) != 1:
            return joint
        return replace(joint, axes=(replace(joint.axes[0], initial_position=position[0]),))

    return replace(
        model,
        joints=tuple(map(posed, model.joints)),
        models=tuple(starting_in(inner, keyframe) for inner in model.models),
        mjcf=tuple(replace(each, start=keyframe) if each.keyframe(keyframe) else each for each in model.mjcf),
    )


def lifted(model: ModelDescription, lift: Pose) -> ModelDescription:
    """Return a model that is moved out of the ground. Its keyframes still put it where its file says."""
    records = tuple(replace(each, pose=lift @ each.pose) for each in model.mjcf)
    return replace(model, pose=lift @ model.pose, mjcf=records)


def as_its_file_has_it(world: World) -> World:
    """Return a world of one model with the step, the gravity and the magnetic field of that model's file, if MJCF."""
    for record in world.models[0].mjcf[:1]:
        options = dict(record.options)
        physics = replace(world.physics, step=options["timestep"], source=record.step_source or world.source)
        return replace(world, physics=physics, gravity=options["gravity"], magnetic_field=options["magnetic"])
    return world


def with_parts_renamed(record: MjcfModel, names: Mapping[str, str]) -> MjcfModel:
    """Return the record of a model whose links and joints have been given other names."""

    def renamed(element: MjcfElement) -> MjcfElement:
        part = element.part if element.kind == "geom" else names.get(element.part, element.part)
        return replace(element, link=names.get(element.link, element.link), part=part)

    return replace(record, elements=tuple(map(renamed, record.elements)))


def armature_of(layout: Layout, joint: int) -> float:
    """Return the armature that an MJCF file gives a joint, in kg m² or kg, or else zero."""
    placed = layout.joints[joint]
    for record in layout.models[placed.model].model.mjcf if placed.model in layout.models else ():
        for element in record.elements:
            if element.kind == "joint" and element.part == placed.joint.name:
                return float(element.get("armature", 0.0))
    return 0.0


def report_mjcf_losses(models: Iterable[ModelDescription], where: str, findings: Findings) -> None:
    """Add a finding for each thing of MJCF that is lost `where`, such as "in SDF", only links and joints count."""
    losses = dict.fromkeys(loss for model in models for record in records_in(model) for loss in record.losses)
    findings.extend(replace(loss, message=f"{where}, {loss.message}") for loss in losses)
