"""SDF for links, joints and what they carry. URDF uses the same elements inside ``<gazebo>``."""

import os
from collections.abc import Iterable
from dataclasses import replace
from math import inf

from bandstand.formats.writing.assets import Assets
from bandstand.formats.writing.markup import element, group, is_identity, leaf, optional, rounded, walk
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.material import Material
from bandstand.geometry.pose import Pose
from bandstand.scene import shapes
from bandstand.scene.dynamics import Surface
from bandstand.scene.model import (
    ADDED_MASS_TERMS,
    Axis,
    Collision,
    JointDescription,
    LightDescription,
    LinkDescription,
    Mimic,
    PluginRequest,
    SensorDescription,
    VisualDescription,
)
from bandstand.scene.node import Node
from bandstand.support.errors import Findings, Source

_SURFACE = Surface()


def pose(value: Pose, **attributes: str) -> Node | None:
    """Return a ``<pose>``, or None if it would say nothing."""
    if is_identity(value) and not attributes:
        return None
    return replace(leaf("pose", rounded((*value.xyz, *value.rpy))), attributes=attributes)


def inertia_entries(inertial: Inertial) -> dict[str, float]:
    """Return the six entries of an inertia tensor by their tags. A product that is only rounding noise is zero."""
    (xx, yy, zz), noise = inertial.moments, 1e-15 * max(inertial.moments)
    xy, xz, yz = (product if abs(product) > noise else 0.0 for product in inertial.products)
    return {"ixx": xx, "ixy": xy, "ixz": xz, "iyy": yy, "iyz": yz, "izz": zz}


def without(extensions: Iterable[Node], written: Node | None) -> list[Node]:
    """Return the extensions that are not inside an element that was written from the description's own fields."""
    tags = {node.tag for node in walk(written)} if written else set()
    return [node for node in extensions if node.tag not in tags]


def surface(value: Surface) -> Node | None:
    """Return a ``<surface>`` with what differs from the defaults, or None if nothing does."""
    direction = optional("fdir1", value.fdir1)
    if direction and value.fdir1_link:
        direction = replace(direction, attributes={"gz:expressed_in": value.fdir1_link})
    # Both frictions are written, or neither, since some engines take a missing mu2 to be mu.
    frictions = (leaf("mu", value.mu), leaf("mu2", value.mu2)) if (value.mu, value.mu2) != (1, 1) else ()
    sliding = group("ode", *frictions, direction, optional("slip1", value.slip1, 0), optional("slip2", value.slip2, 0))
    torsional = group(
        "torsional",
        optional("coefficient", value.torsional_coefficient, 1),
        optional("use_patch_radius", value.torsional_use_patch_radius, True),
        optional("patch_radius", value.torsional_patch_radius, 0),
        optional("surface_radius", value.torsional_surface_radius, 0),
    )
    softness = group(
        "ode",
        optional("kp", value.kp),
        optional("kd", value.kd),
        optional("max_vel", value.max_correcting_velocity),
        optional("min_depth", value.min_depth, 0),
    )
    return group(
        "surface",
        group(
            "bounce",
            optional("restitution_coefficient", value.restitution, 0),
            optional("threshold", value.bounce_threshold, _SURFACE.bounce_threshold),
        ),
        group("friction", torsional, sliding),
        group(
            "contact",
            optional("collide_without_contact", value.collide_without_contact, False),
            optional("collide_bitmask", value.collide_bitmask, _SURFACE.collide_bitmask),
            softness,
        ),
        optional("bandstand:solref", value.solref),
        optional("bandstand:solimp", value.solimp),
    )


def light(value: LightDescription) -> Node:
    """Return a ``<light>``."""
    constant, linear, quadratic = value.attenuation
    inner, outer, falloff = value.spot
    fading = (leaf("constant", constant), leaf("linear", linear), leaf("quadratic", quadratic))
    cone = element("spot", leaf("inner_angle", inner), leaf("outer_angle", outer), leaf("falloff", falloff))
    return element(
        "light",
        pose(value.pose),
        optional("cast_shadows", value.cast_shadows, False),
        optional("light_on", value.on, True),
        optional("intensity", value.intensity, 1),
        leaf("diffuse", value.diffuse),
        leaf("specular", value.specular),
        element("attenuation", leaf("range", value.range), *fading),
        leaf("direction", rounded(value.direction)),
        cone if any(value.spot) else None,
        name=value.name,
        type=value.type,
    )


def link_options(value: LinkDescription) -> list[Node | None]:
    """Return the elements for a link's switches and velocity decay, with None for each that is at its default."""
    linear, angular = value.velocity_decay
    return [
        optional("gravity", value.gravity, True),
        optional("kinematic", value.kinematic, False),
        optional("self_collide", value.self_collide, False),
        optional("enable_wind", value.enable_wind, False),
        group("velocity_decay", optional("linear", linear, 0), optional("angular", angular, 0)),
    ]


def added_mass(value: LinkDescription) -> Node | None:
    """Return a link's ``<fluid_added_mass>``, if it has any."""
    terms = zip(ADDED_MASS_TERMS, value.added_mass, strict=False)
    return group("fluid_added_mass", *(optional(term, number, 0) for term, number in terms))


def _mimic(value: Mimic) -> Node:
    terms = leaf("multiplier", value.multiplier), leaf("offset", value.offset), leaf("reference", value.reference)
    return element("mimic", *terms, joint=value.joint, axis="axis2" if value.axis else None)


class Parts:
    """Writes the elements that name files, or that may have something to report."""

    def __init__(self, assets: Assets, findings: Findings) -> None:
        self._assets, self._findings = assets, findings

    def link(self, value: LinkDescription) -> Node:
        """Return a ``<link>`` with its inertia, shapes, sensors and lights."""
        inertia = (leaf(key, entry) for key, entry in inertia_entries(value.inertial).items())
        center = pose(Pose(value.inertial.center))
        return element(
            "link",
            pose(value.pose),
            *link_options(value),
            element(
                "inertial", center, leaf("mass", value.inertial.mass), element("inertia", *inertia), added_mass(value)
            ),
            *map(self._collision, value.collisions),
            *map(self._visual, value.visuals),
            *map(self.sensor, value.sensors),
            *map(light, value.lights),
            *value.batteries,
            *value.extensions,
            name=value.name,
        )

    def joint(self, value: JointDescription) -> Node:
        """Return a ``<joint>`` with its axes and sensors."""
        if value.type == "continuous":
            value = replace(value, axes=tuple(replace(axis, lower=-inf, upper=inf) for axis in value.axes))
        gears = (
            leaf("gearbox_ratio", value.gearbox_ratio),
            optional("gearbox_reference_body", value.gearbox_reference, ""),
        )
        return element(
            "joint",
            pose(value.pose),
            leaf("parent", value.parent),
            leaf("child", value.child),
            *(gears if value.type == "gearbox" else ()),
            leaf("screw_thread_pitch", value.thread_pitch) if value.type == "screw" else None,
            *(self._axis(tag, axis, value) for tag, axis in zip(("axis", "axis2"), value.axes, strict=False)),
            *map(self.sensor, value.sensors),
            *value.extensions,
            name=value.name,
            # SDF has the word continuous, but gz-sim makes such a joint fixed.
            type="revolute" if value.type == "continuous" else value.type,
        )

    def sensor(self, value: SensorDescription) -> Node:
        """Return a ``<sensor>`` with its parameters as they were read."""
        contents = (pose(value.pose), *value.parameters.children, *map(self.plugin, value.plugins))
        return element("sensor", *contents, name=value.name, type=value.type)

    def plugin(self, value: PluginRequest) -> Node:
        """Return a ``<plugin>`` as it was read. A file that it names is not copied, which is a finding."""
        for node in (Node("plugin", value.filename, source=value.source), *walk(value.parameters)):
            if os.path.isabs(node.text) and os.path.isfile(node.text):  # noqa: PTH113, PTH117 (these never raise)
                message = f"<{node.tag}> names {node.text}, which is not copied. Correct it if the output is moved."
                self._findings.approximated(node.source, message)
        names = {"name": value.name or value.filename, "filename": value.filename}
        return replace(value.parameters, tag="plugin", attributes={**value.parameters.attributes, **names})

    def material(self, value: Material, source: Source) -> Node:
        """Return the ``<material>`` element.

        A texture is named twice: in a script for Gazebo Classic, and as an albedo map for gz-sim.
        """
        script = None
        if value.texture:
            folder, name = self._assets.script(value, value.texture)
            script = element("script", leaf("uri", folder), leaf("name", name))
            if value.texture_repeat != (1, 1):
                self._findings.approximated(
                    source, "gz-sim cannot repeat a texture, and will draw this one once.", impact="appearance"
                )
        return element(
            "material",
            script,
            optional("lighting", value.lighting, True),
            leaf("ambient", value.ambient),
            leaf("diffuse", value.diffuse),
            leaf("specular", value.specular),
            leaf("emissive", value.emissive),
            optional("shininess", value.shininess, 0),
            optional("double_sided", value.double_sided, False),
            self._physical(value),
        )

    def _physical(self, value: Material) -> Node | None:
        """SDF's default metalness is not that of a material without ``<pbr>``, so it is always spelt out."""
        if not value.images and (value.roughness, value.metalness) == (0.5, 0.0):
            return None
        maps = {
            key: leaf("albedo_map" if key == "texture" else key, self._assets.image(image))
            for key, image in value.images.items()
        }
        if value.light_map and value.light_map_uv_set:
            maps["light_map"] = replace(maps["light_map"], attributes={"uv_set": str(value.light_map_uv_set)})
        finish = leaf("roughness", value.roughness), leaf("metalness", value.metalness)
        return element("pbr", element("metal", *maps.values(), *finish))

    def visual_options(self, value: VisualDescription) -> list[Node | None]:
        """Return what a visual has besides its pose, shape and material, with None for each default."""
        return [
            optional("cast_shadows", value.cast_shadows, True),
            optional("transparency", value.transparency, 0),
            optional("visibility_flags", value.visibility_flags, 0xFFFFFFFF),
            optional("laser_retro", value.laser_retro, 0),
            *map(self.plugin, value.plugins),
        ]

    def collision_options(self, value: Collision) -> list[Node | None]:
        """Return what a collision has besides its pose and shape, with None for each default."""
        contact = surface(value.surface)
        return [optional("laser_retro", value.laser_retro, 0), contact, *without(value.extensions, contact)]

    def _collision(self, value: Collision) -> Node:
        geometry = element("geometry", *self._shape(value.shape, value.source))
        return element("collision", pose(value.pose), geometry, *self.collision_options(value), name=value.name)

    def _visual(self, value: VisualDescription) -> Node:
        shape, look = self._shape(value.shape, value.source), value.material
        if isinstance(value.shape, shapes.Heightmap) and value.shape.size and look and look.texture:
            tile = leaf("size", value.shape.size[0] / look.texture_repeat[0])
            maps = leaf("diffuse", self._assets.image(look.texture)), leaf("normal", self._assets.flat_normals())
            shape, look = [replace(shape[0], children=(*shape[0].children, element("texture", tile, *maps)))], None
        geometry, material = element("geometry", *shape), self.material(look, value.source) if look else None
        return element("visual", pose(value.pose), geometry, material, *self.visual_options(value), name=value.name)

    def _shape(self, shape: shapes.Shape, source: Source) -> list[Node]:
        tag = type(shape).__name__.lower()
        match shape:
            case shapes.Box(size):
                return [element(tag, leaf("size", size))]
            case shapes.Sphere(radius):
                return [element(tag, leaf("radius", radius))]
            case shapes.Cylinder(radius, length) | shapes.Capsule(radius, length) | shapes.Cone(radius, length):
                return [element(tag, leaf("radius", radius), leaf("length", length))]
            case shapes.Ellipsoid(radii):
                return [element(tag, leaf("radii", radii))]
            case shapes.Plane(normal, size):
                return [element(tag, leaf("normal", normal), leaf("size", size))]
            case shapes.Polyline(outlines, height):
                return [
                    element(tag, *(leaf("point", point) for point in outline), leaf("height", height))
                    for outline in outlines
                ]
            case shapes.Heightmap(path, size, position):
                uri = leaf("uri", self._assets.image(path))
                return [element(tag, uri, optional("size", size), optional("pos", position, (0, 0, 0)))]
            case shapes.Mesh(path, scale, submesh, center, optimization):
                part = element("submesh", leaf("name", submesh), optional("center", center, False)) if submesh else None
                uri = leaf("uri", self._assets.mesh(path, source, shape.reach))
                return [element(tag, uri, part, optional("scale", scale, (1, 1, 1)), optimization=optimization or None)]

    def _axis(self, tag: str, axis: Axis, joint: JointDescription) -> Node:
        if axis.safety:
            message = f"SDF has no <safety_controller>, so joint {joint.name!r} keeps only its hard limits."
            self._findings.ignored(joint.source, message)
        if axis.initial_position:
            self.report_start(joint, axis)
        return element(
            tag,
            leaf("xyz", rounded(axis.direction)),
            group(
                "limit",
                optional("lower", axis.lower, -inf),
                optional("upper", axis.upper, inf),
                optional("effort", axis.effort, inf),
                optional("velocity", 0 if axis.zero_velocity else axis.velocity, inf),
            ),
            group(
                "dynamics",
                optional("damping", axis.damping, 0),
                optional("friction", axis.friction, 0),
                optional("spring_reference", axis.spring_reference, 0),
                optional("spring_stiffness", axis.spring_stiffness, 0),
            ),
            _mimic(axis.mimic) if axis.mimic else None,
        )

    def report_start(self, joint: JointDescription, axis: Axis) -> None:
        """Add the finding that a joint's starting position is lost."""
        self._findings.ignored(
            joint.source,
            f"joint {joint.name!r} will start at 0, not at {axis.initial_position:g}: the format has no place for "
            "that. Pass joint_positions= when you load it.",
        )
