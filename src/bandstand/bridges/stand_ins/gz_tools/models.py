"""The simulator's side of ``gz model``, which describes models, links, joints and sensors as Gazebo's does."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bandstand.bridges.stand_ins.gz_tools.entities import Entities, Entity
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Pose


def describe_models(sim: Simulation, entities: Entities, request: Mapping[str, Any]) -> str:
    """Return what ``gz model`` prints for its options."""
    lines = ("", f"Requesting state for world [{sim.runtime.layout.world.name}]...", "", *_answer(entities, request))
    return "".join(f"{line}\n" for line in lines)


def _answer(entities: Entities, request: Mapping[str, Any]) -> Iterator[str]:
    if request["list"]:
        yield "Available models:"
        yield from (f"    - {each.name}" for each in entities.beneath(None, "MODEL"))
        return
    models = [each for each in entities if each.type == "MODEL"]
    found = [each for each in models if each.name == request["model"]] or _chosen(models, request["model"])
    if not (found and request["model"]):
        yield f"No model named <{request['model']}> was found"
        return
    model, whole = found[0], not request["pose"] and request["link"] is None and request["joint"] is None
    if whole or request["pose"]:
        yield f"Model: [{model.id}]"
        yield from _indented((f"- Name: {model.description.name}", *_pose("Pose", model.pose())))
    parts: list[str] = []
    for link in _chosen(entities.beneath(model, "LINK"), "" if whole else request["link"]):
        sensors = _chosen(entities.beneath(link, "SENSOR"), request["sensor"] or "")
        inner = [line for each in sensors for line in _part(each, model, _pose("Pose", each.pose()))]
        parts += _part(link, model, (*_link(link), *inner)) if request["sensor"] is None else inner
    for joint in _chosen(entities.beneath(model, "JOINT"), "" if whole else request["joint"]):
        parts += _part(joint, model, _joint(entities, joint, model))
    yield from _indented(parts) if whole else parts


def _chosen(among: list[Entity], name: str | None) -> list[Entity]:
    """An empty name stands for all, and None for none."""
    return [each for each in among if name in ("", each.description.name)]


def _part(entity: Entity, model: Entity, details: Iterable[str]) -> Iterator[str]:
    yield f"- {entity.type.title()} [{entity.id}]"
    yield from _indented((f"- Name: {entity.description.name}", f"- Parent: {_label(model)}", *details))


def _link(link: Entity) -> Iterator[str]:
    inertial = link.description.inertial
    (xx, yy, zz), (xy, xz, yz) = inertial.moments, inertial.products
    yield f"- Mass (kg): {inertial.mass:f}"
    yield from _pose("Inertial Pose", Pose(inertial.center))
    yield "- Inertial Matrix (kg.m^2):"
    yield from _indented(map(_row, ((xx, xy, xz), (xy, yy, yz), (xz, yz, zz))))
    yield from _pose("Pose", link.pose())


def _joint(entities: Entities, joint: Entity, model: Entity) -> Iterator[str]:
    links, described = {each.name: each for each in entities if each.type == "LINK"}, joint.description
    yield f"- Type: {described.type}"
    for end, name in (("Parent", described.parent), ("Child", described.child)):
        yield f"- {end} Link: {_label(link) if (link := links.get(f'{model.name}::{name}')) else name}"
    yield from _pose("Pose", joint.pose())
    if described.axes:
        yield "- Axis unit vector [ XYZ ]:"
        yield f"  [{' '.join(f'{each + 0.0:g}' for each in described.axes[0].direction)}]"


def _label(entity: Entity) -> str:
    return f"{entity.description.name} [{entity.id}]"


def _pose(title: str, pose: Pose) -> tuple[str, ...]:
    return f"- {title} [ XYZ (m) ] [ RPY (rad) ]:", *_indented((_row(pose.xyz), _row(pose.rpy)))


def _row(numbers: Iterable[float]) -> str:
    return f"[{' '.join(f'{each:zf}' for each in numbers)}]"


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
