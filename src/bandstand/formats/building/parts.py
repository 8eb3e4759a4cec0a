"""Makes the shapes of links, each with its pose, mass, material and contact surface."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict, Unpack

from bandstand.formats.building import arguments as given
from bandstand.formats.building.arguments import ColorLike, Numbers, PathLike
from bandstand.geometry.material import Material
from bandstand.geometry.pose import IDENTITY, Array, Pose, PoseLike, as_pose
from bandstand.scene import shapes
from bandstand.scene.dynamics import Surface
from bandstand.support import arguments as check
from bandstand.support.errors import InputError

WATER = 1000.0
"""The density, in kg/m³, of a part that states neither its own nor a mass. SDFormat's default is the same."""


class PartOptions(TypedDict, total=False):
    """The keywords that every shape accepts."""

    name: str
    pose: PoseLike
    density: float
    mass: float
    color: ColorLike
    texture: PathLike
    friction: float
    restitution: float
    collides: bool
    visible: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Part:
    """One shape of a link. `box`, `mesh` and their like make it."""

    name: str
    shape: shapes.Shape
    pose: Pose
    density: float
    mass: float | None
    material: Material | None
    surface: Surface
    collides: bool
    visible: bool


def box(x: float, y: float, z: float, **options: Unpack[PartOptions]) -> Part:
    """A box centred on its pose.

    Args:
        x: Its full length along x, in metres.
        y: The same along y.
        z: The same along z.
        **options: What every shape takes. `pose` is in the link's frame. `density` is in kg/m³, by default 1000, or
            else `mass` is in kilograms. `color` and `texture` give its look. `friction` is a coefficient, by default 1,
            and `restitution` the share of its speed that a bounce keeps. `collides` and `visible` are true by default.
            `name` names its collision.
    """
    return _part("box", shapes.Box((_size(x, "box", "x"), _size(y, "box", "y"), _size(z, "box", "z"))), options)


def sphere(radius: float, **options: Unpack[PartOptions]) -> Part:
    """A ball with a radius in metres. It takes the `options` of `box`."""
    return _part("sphere", shapes.Sphere(_size(radius, "sphere", "radius")), options)


def cylinder(radius: float, length: float, **options: Unpack[PartOptions]) -> Part:
    """A centred cylinder along z, with a radius and a length in metres. It takes the `options` of `box`."""
    shape = shapes.Cylinder(_size(radius, "cylinder", "radius"), _size(length, "cylinder", "length"))
    return _part("cylinder", shape, options)


def capsule(radius: float, length: float, **options: Unpack[PartOptions]) -> Part:
    """A centred cylinder along z with half a ball on each end.

    Args:
        radius: In metres.
        length: Of the straight part alone, in metres.
        **options: As for `box`.
    """
    shape = shapes.Capsule(_size(radius, "capsule", "radius"), _size(length, "capsule", "length"))
    return _part("capsule", shape, options)


def cone(radius: float, length: float, **options: Unpack[PartOptions]) -> Part:
    """A cone whose tip points along z.

    Args:
        radius: Of its base, in metres.
        length: From base to tip, in metres. Its pose is half way between them.
        **options: As for `box`.
    """
    return _part("cone", shapes.Cone(_size(radius, "cone", "radius"), _size(length, "cone", "length")), options)


def ellipsoid(x: float, y: float, z: float, **options: Unpack[PartOptions]) -> Part:
    """An ellipsoid with radii in metres along x, y and z. It takes the `options` of `box`."""
    radii = (_size(x, "ellipsoid", "x"), _size(y, "ellipsoid", "y"), _size(z, "ellipsoid", "z"))
    return _part("ellipsoid", shapes.Ellipsoid(radii), options)


def extrusion(
    outline: Sequence[Numbers] | Array,
    height: float,
    *,
    holes: Sequence[Sequence[Numbers] | Array] = (),
    **options: Unpack[PartOptions],
) -> Part:
    """A polygon of (x, y) points, raised from z = 0 to `height`.

    Args:
        outline: Three or more points, in metres.
        height: In metres.
        holes: Polygons to cut out of it.
        **options: As for `box`.
    """
    outlines = (_polygon(outline, "outline"), *(_polygon(hole, "hole") for hole in holes))
    return _part("extrusion", shapes.Polyline(outlines, _size(height, "extrusion", "height")), options)


def mesh(path: PathLike, *, scale: float | Numbers = 1.0, convex: bool = False, **options: Unpack[PartOptions]) -> Part:
    """A shape from a mesh file.

    Args:
        path: An STL, COLLADA, OBJ or glTF file.
        scale: One factor, or one for each axis. For a file in millimetres it is 0.001.
        convex: Whether it collides as its convex hull.
        **options: As for `box`.
    """
    what = "the mesh's scale"
    factors = check.vector(scale if check.is_list(scale) else (check.number(scale, what),) * 3, what)
    if 0 in factors:
        raise InputError("the mesh's scale cannot be zero.")
    optimization = "convex_hull" if check.flag(convex, "the mesh's convex") else ""
    return _part("mesh", shapes.Mesh(given.file(path, "the mesh"), factors, optimization=optimization), options)


def terrain(path: PathLike, x: float, y: float, height: float, **options: Unpack[PartOptions]) -> Part:
    """Ground from a grey image, for a static model.

    Args:
        path: The image, in which lighter is higher.
        x: The length that it covers along x, in metres.
        y: The same along y.
        height: Of its highest ground, in metres.
        **options: As for `box`.
    """
    size = (_size(x, "terrain", "x"), _size(y, "terrain", "y"), _size(height, "terrain", "height"))
    return _part("terrain", shapes.Heightmap(given.file(path, "the terrain's image"), size), options)


def _size(value: object, kind: str, argument: str) -> float:
    return check.bounded(value, f"the {kind}'s {argument}", above=0)


def _polygon(points: Sequence[Numbers] | Array, what: str) -> tuple[tuple[float, float], ...]:
    if not hasattr(points, "__len__") or len(points) < 3:
        raise InputError(f"the extrusion's {what} must be a list of three or more (x, y) points.")
    pairs = (check.numbers(point, 2, f"a point of the extrusion's {what}") for point in points)
    return tuple((x, y) for x, y in pairs)


def _part(kind: str, shape: shapes.Shape, options: PartOptions) -> Part:
    for option in options:
        check.choice(option, f"an option of the {kind}", PartOptions.__annotations__)
    its = f"the {kind}'s"
    if "mass" in options and "density" in options:
        raise InputError(f"the {kind} has both a mass and a density. Give one: the other follows from its volume.")
    collides = check.flag(options.get("collides", True), f"{its} collides")
    friction = check.bounded(options.get("friction", 1.0), f"{its} friction", at_least=0)
    restitution = check.bounded(options.get("restitution", 0.0), f"{its} restitution", at_least=0, at_most=1)
    # SDFormat's default threshold is a speed that nothing reaches, which would switch the bounce off.
    threshold = 0.01 if restitution else Surface().bounce_threshold
    return Part(
        name=given.name(options.get("name", kind), kind),
        shape=shape,
        pose=as_pose(options.get("pose", IDENTITY), f"{its} pose"),
        density=check.bounded(options.get("density", WATER if collides else 0.0), f"{its} density", at_least=0),
        mass=check.bounded(options["mass"], f"{its} mass", at_least=0) if "mass" in options else None,
        material=_material(its, options),
        surface=Surface(mu=friction, mu2=friction, restitution=restitution, bounce_threshold=threshold),
        collides=collides,
        visible=check.flag(options.get("visible", True), f"{its} visible"),
    )


def _material(its: str, options: PartOptions) -> Material | None:
    if "color" not in options and "texture" not in options:
        return None
    color = given.color(options.get("color", (1, 1, 1)), f"{its} color")
    texture = given.file(options["texture"], f"{its} texture") if "texture" in options else None
    return Material(ambient=color, diffuse=color, texture=texture)
