"""Describes a running world: as a ``gz.msgs.Scene``, and as the SDF from which it would start as it now stands."""

from dataclasses import replace

from bandstand.bridges.stand_ins.gz_tools.entities import Entities, Entity, by_letters, pose_fields
from bandstand.core.handles.appearance import ambience, current
from bandstand.core.simulation import Simulation
from bandstand.messages.gz.schema import Fields, words_of
from bandstand.scene import shapes
from bandstand.support.errors import Findings
from bandstand.support.finding_lines import log_findings

LIGHT_GROUPS = {
    "attenuation": ("attenuation_constant", "attenuation_linear", "attenuation_quadratic"),
    "spot": ("spot_inner_angle", "spot_outer_angle", "spot_falloff"),
}
"""The fields of ``gz.msgs.Light`` that a light's description holds together."""


def scene_fields(sim: Simulation, entities: Entities) -> Fields:
    """Return the models, links, visuals and lights, each with its present pose in its parent."""
    children: dict[Entity | None, list[Entity]] = {}
    for each in entities:
        if each.type in ("MODEL", "LINK", "VISUAL", "LIGHT"):
            children.setdefault(each.parent, []).append(each)

    def holding(parent: Entity | None) -> Fields:
        fields: Fields = {}
        for each in children.get(parent, ()):
            own = {"name": each.description.name, "id": each.id, "pose": pose_fields(each.pose())}
            if each.type in _LOOKS:
                own |= _LOOKS[each.type](sim, each.name) | {"parent_id": parent.id if parent else 1}
            fields.setdefault(each.type.lower(), []).append(own | holding(each))
        return fields

    now = ambience(sim.runtime.layout, sim.runtime.looks)
    colors = {"ambient": by_letters("rgba", now.ambient), "background": by_letters("rgba", now.background)}
    return colors | {"shadows": now.shadows, "grid": True} | holding(None)


def world_sdf(sim: Simulation) -> str:
    """Return the world with its spawned models, and each model where it now is. Joints are as they began."""
    from bandstand.formats.writing.sdf import sdf_text_in_place

    world, findings = sim.runtime.layout.world, Findings()
    models = tuple(replace(each, pose=sim.model(each.name).pose) for each in world.models)
    lights = tuple(current(sim.light(each.name)) for each in world.lights)
    text = sdf_text_in_place(
        replace(world, models=models, lights=lights, gravity=tuple(sim.gravity.tolist())), findings
    )
    log_findings(findings)
    return text


def _light(sim: Simulation, name: str) -> Fields:
    light = current(sim.light(name))
    fields = {name: getattr(light, name) for name in ("range", "cast_shadows", "intensity")}
    for group, names in LIGHT_GROUPS.items():
        fields |= zip(names, getattr(light, group), strict=True)
    return fields | {
        "type": words_of("Light.Type").index(light.type.upper()),
        "diffuse": by_letters("rgba", light.diffuse),
        "specular": by_letters("rgba", light.specular),
        "direction": by_letters("xyz", light.direction),
        "is_light_off": not light.on,
    }


def _visual(sim: Simulation, name: str) -> Fields:
    visual = current(sim.visual(name))
    fields = {"cast_shadows": visual.cast_shadows, "transparency": visual.transparency}
    if material := visual.material:
        parts = ("ambient", "diffuse", "specular", "emissive")
        fields["material"] = {part: by_letters("rgba", getattr(material, part)) for part in parts}
    kind = "mesh" if isinstance(visual.shape, shapes.Mesh) else type(visual.shape).__name__.lower()
    return fields | {"geometry": {"type": words_of("Geometry.Type").index(kind.upper()), kind: _sizes(visual.shape)}}


def _sizes(shape: shapes.Shape) -> Fields:
    if isinstance(shape, shapes.Mesh):
        return {"filename": str(shape.path), "scale": by_letters("xyz", shape.scale), "submesh": shape.submesh}
    found = {name: getattr(shape, name, None) for name in ("radius", "length", "size", "radii", "normal")}
    return {
        name: by_letters("xyz"[: len(value)], value) if isinstance(value, tuple) else value
        for name, value in found.items()
    }


_LOOKS = {"LIGHT": _light, "VISUAL": _visual}
