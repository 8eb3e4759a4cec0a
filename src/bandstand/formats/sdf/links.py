"""Reads SDF's ``<link>``, with its inertia, collisions and visuals."""

from dataclasses import replace

from bandstand.formats.common_elements import MERGED_INTO
from bandstand.formats.context import Reading
from bandstand.formats.element import Element
from bandstand.formats.export.names import UniqueNames
from bandstand.formats.inertia import SDF_INERTIAL, WATER
from bandstand.formats.sdf.appearance import read_light, read_material, terrain_material
from bandstand.formats.sdf.frames import LEFT_OUT, FrameVertex, Scope
from bandstand.formats.sdf.requests import read_plugins, read_sensors
from bandstand.formats.sdf.shapes import read_shape
from bandstand.geometry.inertia import Inertial, combine
from bandstand.geometry.pose import IDENTITY, Vector, rotate
from bandstand.scene.dynamics import Surface
from bandstand.scene.model import ADDED_MASS_TERMS, Collision, LinkDescription, VisualDescription
from bandstand.scene.shapes import Heightmap, Plane
from bandstand.support.errors import InputError


def read_link(
    element: Element, entry: FrameVertex, scope: Scope, reading: Reading, *, self_collide: bool, wind: bool
) -> LinkDescription:
    """Read a ``<link>``. `self_collide` and `wind` are the model's, which hold unless the link has its own."""
    collisions, visuals = [], []
    names = UniqueNames(first=1)
    for each in element.all("collision"):
        density = each.optional_number("density")
        if collision := _collision(each, names, entry, scope, reading):
            collisions.append((collision, density))
    names = UniqueNames(first=1)
    for each in element.all("visual"):
        if visual := _visual(each, names, entry, scope, reading):
            visuals.append(visual)
    sensors = read_sensors(element, entry, scope, reading)
    reading.count(1 + len(collisions) + len(visuals) + len(sensors), element.source)
    return LinkDescription(
        name=entry.name,
        source=element.source,
        pose=scope.resolve(entry),
        inertial=_inertial(element, collisions, entry, scope, reading),
        collisions=tuple(collision for collision, _ in collisions),
        visuals=tuple(visuals),
        sensors=sensors,
        lights=tuple(read_light(light, scope.place(light, entry), reading.findings) for light in element.all("light")),
        batteries=tuple(battery.node() for battery in element.all("battery")),
        gravity=element.flag("gravity", True),
        kinematic=element.flag("kinematic", False),
        self_collide=element.flag("self_collide", self_collide),
        enable_wind=element.flag("enable_wind", wind),
        velocity_decay=(element.number("velocity_decay/linear", 0.0), element.number("velocity_decay/angular", 0.0)),
        merged_into=element.attribute(MERGED_INTO),
        added_mass=_added_mass(element),
        extensions=element.extensions(),
    )


def _inertial(
    link: Element, collisions: list[tuple[Collision, float | None]], entry: FrameVertex, scope: Scope, reading: Reading
) -> Inertial:
    element = link.child("inertial")
    if element is None:
        return SDF_INERTIAL
    density, pose = element.quantity("density", WATER), scope.place(element, entry)
    xx, yy, zz = (element.quantity(f"inertia/{key}", 1.0) for key in ("ixx", "iyy", "izz"))
    xy, xz, yz = (element.quantity(f"inertia/{key}", 0.0) for key in ("ixy", "ixz", "iyz"))
    mass = element.quantity("mass", 1.0)
    if element.flag("@auto", False):
        whole = _automatic(collisions, density, reading)
        if whole.mass > 0:
            scale = mass / whole.mass if element.lookup("mass") else 1.0
            return Inertial.from_tensor(whole.mass * scale, whole.center, whole.tensor * scale)
        message = f"{link} has no solid collision to compute its inertia from. SDF's default of 1 kg m² is used."
        reading.findings.repaired(element.source, message)
    inertial = Inertial(mass=mass, moments=(xx, yy, zz), products=(xy, xz, yz))
    return replace(inertial, center=pose.xyz) if pose.wxyz == IDENTITY.wxyz else inertial.transformed(pose)


def _added_mass(link: Element) -> tuple[float, ...]:
    inertial = link.child("inertial")
    element = inertial.child("fluid_added_mass") if inertial else None
    terms = tuple(element.number(term, 0.0) for term in ADDED_MASS_TERMS) if element else ()
    return terms if any(terms) else ()


def _automatic(collisions: list[tuple[Collision, float | None]], density: float, reading: Reading) -> Inertial:
    from bandstand.scene.mass import inertial_of

    pieces = []
    for collision, own_density in collisions:
        used = density if own_density is None else own_density
        if not 0 < used < 1e9:
            raise InputError(f"a density must be above 0 and in kg/m³, not {used:g}.", collision.source)
        if not isinstance(collision.shape, Plane | Heightmap):
            piece = inertial_of(collision.shape, used, collision.source, reading.findings)
            pieces.append(piece.transformed(collision.pose))
    return combine(pieces)


def _collision(
    element: Element, names: UniqueNames, link: FrameVertex, scope: Scope, reading: Reading
) -> Collision | None:
    name, pose = names.claim(element.string("@name", "collision")), scope.place(element, link)
    shape, retro = read_shape(element, reading), element.number("laser_retro", 0.0)
    surface = _surface(element.child("surface"), scope)
    extensions = element.extensions("surface")
    if shape is None:
        return None
    return Collision(
        name=name,
        source=element.source,
        shape=shape,
        pose=pose,
        surface=surface,
        laser_retro=retro,
        extensions=extensions,
    )


def _visual(
    element: Element, names: UniqueNames, link: FrameVertex, scope: Scope, reading: Reading
) -> VisualDescription | None:
    shape = read_shape(element, reading)
    if shape is None:
        for child in element.children:
            if child.tag != "geometry" or child.child("heightmap"):
                child.settle()
        element.attribute("name")
        return None
    material = read_material(element, reading)
    if isinstance(shape, Heightmap):
        material = terrain_material(element, shape, reading) or material
    return VisualDescription(
        name=names.claim(element.string("@name", "visual")),
        source=element.source,
        shape=shape,
        pose=scope.place(element, link),
        material=material,
        transparency=min(max(element.number("transparency", 0.0), 0.0), 1.0),
        cast_shadows=element.flag("cast_shadows", True),
        visibility_flags=element.integer("visibility_flags", 0xFFFFFFFF) & 0xFFFFFFFF,
        laser_retro=element.number("laser_retro", 0.0),
        plugins=read_plugins(element, reading),
    )


_PLAIN = Surface()


def _surface(element: Element | None, scope: Scope) -> Surface:
    if element is None:
        return _PLAIN
    fdir1, fdir1_link = _friction_direction(element.child("friction/ode/fdir1"), scope)
    solref = element.numbers("bandstand:solref", 2)
    return Surface(
        source=element.source,
        mu=_friction(element, "friction/ode/mu"),
        mu2=_friction(element, "friction/ode/mu2"),
        fdir1=fdir1,
        fdir1_link=fdir1_link,
        slip1=element.number("friction/ode/slip1", 0.0),
        slip2=element.number("friction/ode/slip2", 0.0),
        torsional_coefficient=_friction(element, "friction/torsional/coefficient"),
        torsional_patch_radius=element.number("friction/torsional/patch_radius", 0.0),
        torsional_surface_radius=element.number("friction/torsional/surface_radius", 0.0),
        torsional_use_patch_radius=element.flag("friction/torsional/use_patch_radius", True),
        restitution=element.number("bounce/restitution_coefficient", 0.0),
        bounce_threshold=element.number("bounce/threshold", _PLAIN.bounce_threshold),
        kp=element.optional_number("contact/ode/kp"),
        kd=element.optional_number("contact/ode/kd"),
        max_correcting_velocity=element.optional_number("contact/ode/max_vel"),
        min_depth=element.number("contact/ode/min_depth", 0.0),
        collide_bitmask=element.integer("contact/collide_bitmask", 0xFFFF) & 0xFFFFFFFF,
        collide_without_contact=element.flag("contact/collide_without_contact", False),
        solref=(solref[0], solref[1]) if solref else None,
        solimp=element.numbers("bandstand:solimp", (3, 4, 5)),
    )


_ENDLESS_FRICTION = 1e5


def _friction(surface: Element, key: str) -> float:
    """Gazebo Classic takes a negative coefficient for an infinite one, and old files say -1 to mean that."""
    coefficient = surface.number(key, 1.0, infinite=True)
    return coefficient if 0 <= coefficient < float("inf") else _ENDLESS_FRICTION


def _friction_direction(element: Element | None, scope: Scope) -> tuple[Vector | None, str]:
    if element is None:
        return None, ""
    vector, older_frame = element.vector("", (0.0, 0.0, 0.0)), element.attribute("ignition:expressed_in")
    frame = element.attribute("gz:expressed_in") or older_frame
    if not (frame and any(vector)):
        return vector if any(vector) else None, ""
    who = "<fdir1> is expressed in"
    link = scope.link_of(frame, who, element.source)
    if link == LEFT_OUT:
        return vector, ""
    link_from_frame = scope.pose_of(link, who, element.source).inverse() @ scope.pose_of(frame, who, element.source)
    return vector if link == frame else rotate(link_from_frame.wxyz, vector), link
