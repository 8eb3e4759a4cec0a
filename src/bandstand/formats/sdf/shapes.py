"""Reads SDF's ``<geometry>``."""

from collections.abc import Callable
from math import hypot

from bandstand.formats.common_elements import first_shape
from bandstand.formats.context import Need, Reading
from bandstand.formats.element import Element
from bandstand.geometry.pose import Vector
from bandstand.scene.shapes import (
    Box,
    Capsule,
    Cone,
    Cylinder,
    Ellipsoid,
    Heightmap,
    Mesh,
    Plane,
    Polyline,
    Shape,
    Sphere,
)
from bandstand.support.errors import InputError, suggest

_THINNEST = 1e-4
"""In metres: what a size of zero becomes in a shape that is flat rather than absent."""
_OPTIMIZATIONS = ("", "convex_hull", "convex_decomposition")
_IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".gif")

# The class, and the tags of its arguments with SDFormat's defaults.
_PRIMITIVES: dict[str, tuple[Callable[..., Shape], dict[str, tuple[float, ...]]]] = {
    "box": (lambda *size: Box(size), {"size": (1.0, 1.0, 1.0)}),
    "sphere": (Sphere, {"radius": (1.0,)}),
    "cylinder": (Cylinder, {"radius": (1.0,), "length": (1.0,)}),
    "capsule": (Capsule, {"radius": (0.5,), "length": (1.0,)}),
    "cone": (Cone, {"radius": (1.0,), "length": (1.0,)}),
    "ellipsoid": (lambda *radii: Ellipsoid(radii), {"radii": (1.0, 1.0, 1.0)}),
}


_TAGS = (*_PRIMITIVES, "mesh", "plane", "heightmap", "polyline")


def read_shape(owner: Element, reading: Reading) -> Shape | None:
    """Return the shape of a collision or visual, or None if it has none that can be used."""
    geometry = owner.child("geometry")
    if geometry is None or not geometry.children:
        reading.findings.ignored(owner.source, f"{owner} has no shape, so it is left out. Fill in its <geometry>.")
        return None
    need: Need = "required" if owner.tag == "collision" else "wanted"
    geometry.child("empty")
    element = first_shape(geometry, _TAGS, reading.findings)
    if element is None:
        return None
    match element.tag:
        case "mesh":
            return _mesh(element, owner, need, reading)
        case "plane":
            return _plane(element)
        case "heightmap":
            return _heightmap(element, owner, need, reading)
        case "polyline":
            return _polyline(geometry.all("polyline"), reading)
    return _primitive(element, owner, reading)


def direction(element: Element, key: str, default: Vector) -> Vector:
    """Read a vector and make it a unit long."""
    x, y, z = element.vector(key, default)
    length = hypot(x, y, z)
    if length < 1e-12:
        raise InputError(
            f"<{key}> of {element} is zero, which is no direction. Write one such as 0 0 1.", element.where(key)
        )
    return (x / length, y / length, z / length)


def _primitive(element: Element, owner: Element, reading: Reading) -> Shape | None:
    tag = element.tag
    make, defaults = _PRIMITIVES[tag]
    sizes = [size for key, default in defaults.items() for size in element.numbers(key, len(default)) or default]
    if min(sizes) < 0:
        if owner.tag == "collision":
            raise InputError(f"the {tag} of {owner} has a negative size. Make it positive.", element.source)
        reading.findings.repaired(element.source, f"the {tag} of {owner} has a negative size, which is made positive.")
        sizes = [abs(size) for size in sizes]
    if max(sizes) < 1e-9:
        if owner.tag == "collision":
            reading.findings.ignored(element.source, f"the {tag} of {owner} has no size, so it is left out.")
        return None
    if min(sizes) < 1e-9:
        if owner.tag == "collision":
            reading.findings.repaired(element.source, f"the {tag} of {owner} has a size of 0, which is made 0.1 mm.")
        sizes = [size if size >= 1e-9 else _THINNEST for size in sizes]
    return make(*sizes)


def _plane(element: Element) -> Plane:
    size = element.numbers("size", (2, 3)) or (1.0, 1.0)
    return Plane(direction(element, "normal", (0.0, 0.0, 1.0)), (abs(size[0]), abs(size[1])))


def _mesh(element: Element, owner: Element, need: Need, reading: Reading) -> Mesh | None:
    older_uri = element.string("filename")
    uri = element.string("uri") or older_uri
    if not uri:
        if need == "required" and not reading.options.skip_missing:
            raise InputError(f"the mesh of {owner} names no file. Name one, or use --skip-missing.", element.source)
        reading.findings.ignored(element.source, f"the mesh of {owner} names no file, so it is left out.")
        element.settle()
        return None
    scale = element.numbers("scale", (3, 1)) or (1.0,)
    x, y, z = scale if len(scale) == 3 else scale * 3
    submesh, center = element.string("submesh/name"), element.flag("submesh/center", False)
    optimization = element.attribute("optimization")
    if optimization not in _OPTIMIZATIONS:
        choices = suggest(optimization, _OPTIMIZATIONS[1:])
        reading.findings.ignored(element.source, f"there is no mesh optimization {optimization!r}. {choices}")
        optimization = ""
    path = reading.locate(uri, element.where("uri"), f"the {owner.tag} mesh", need)
    if path and not (x and y and z):
        reading.findings.ignored(element.source, f"the mesh of {owner} has a scale of 0, so it is left out.")
        return None
    return Mesh(path, (x, y, z), submesh, center, optimization, reach=reading.reach(element.source)) if path else None


def _heightmap(element: Element, owner: Element, need: Need, reading: Reading) -> Heightmap | None:
    uri, position = element.required("uri"), element.vector("pos", (0.0, 0.0, 0.0))
    sized = element.lookup("size") or uri.lower().endswith(_IMAGES)
    size = element.vector("size", (1.0, 1.0, 1.0)) if sized else None
    if size and min(size[:2]) <= 0:
        raise InputError("a heightmap's <size> must be above zero in x and y.", element.where("size"))
    if owner.tag == "collision":
        for look in element.all("texture", "blend"):
            look.settle()
    path = reading.locate(uri, element.where("uri"), f"the {owner.tag} heightmap", need)
    return Heightmap(path, size, position) if path else None


def _polyline(elements: list[Element], reading: Reading) -> Polyline | None:
    outlines, heights = [], [element.quantity("height", 1.0) for element in elements]
    for element in elements:
        points = [(x, y) for x, y in (point.numbers("", 2) or (0.0, 0.0) for point in element.all("point"))]
        points = [point for point, following in zip(points, points[1:] + points[:1], strict=True) if point != following]
        if len(points) >= 3:
            outlines.append(tuple(points))
        else:
            reading.findings.ignored(element.source, "a <polyline> needs 3 different points, so this is left out.")
    if heights[0] <= 0:
        raise InputError("a polyline's <height> must be above zero.", elements[0].where("height"))
    if len(set(heights)) > 1:
        message = f"the polylines of one geometry differ in height. As in Gazebo, all get the first, {heights[0]:g} m."
        reading.findings.approximated(elements[0].source, message)
    return Polyline(tuple(outlines), heights[0]) if outlines else None
