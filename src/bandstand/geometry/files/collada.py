"""Reads COLLADA as Gazebo does: scaled by ``<unit>``, and never turned by ``<up_axis>``."""

import re
from dataclasses import replace
from math import cos, radians, sin

import numpy as np

from bandstand.geometry.files.collada_document import ColladaDocument, Element
from bandstand.geometry.files.collada_materials import read_material
from bandstand.geometry.files.reading import (
    VERTEX_COLORS,
    MeshContents,
    Unreadable,
    assemble,
    check_indices,
    check_nodes,
    check_triangles,
    fan_corners,
    numbers,
    strip_corners,
)
from bandstand.geometry.material import Material
from bandstand.geometry.mesh import Indices, TriangleMesh, unit
from bandstand.geometry.pose import Array, Pose

_SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")
TRANSFORM_SIZES = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3}


def read_collada(data: bytes) -> MeshContents:
    """Return the meshes that a file's scene places, in metres and in the scene's frame. Raises `Unreadable`."""
    return ColladaReader(ColladaDocument(data)).read()


class ColladaReader:
    """Walks the scene of one document, reading each geometry and material once."""

    def __init__(self, document: ColladaDocument) -> None:
        self._document = document
        self._contents = MeshContents()
        self._instances: list[tuple[Element, Array, str]] = []
        self._nodes = 0
        self._branches: dict[Element, tuple[Array, list[Element], list[Element]]] = {}
        self._sources: dict[Element, Array] = {}
        self._geometries: dict[Element, list[tuple[TriangleMesh, str]]] = {}
        self._materials: dict[str, Material | None] = {}

    def read(self) -> MeshContents:
        """Return a part for each placed primitive."""
        for parts, bind_shape, instance, matrix, name in self.placements():
            bound = {each.get("symbol"): each.get("target", "") for each in instance.iter("instance_material")}
            for mesh, symbol in parts:
                material = self._material(bound.get(symbol, symbol))
                self._contents.parts.append(
                    replace(mesh.transformed(matrix @ bind_shape), name=name, material=material)
                )
        return self._contents

    def placements(self) -> list[tuple[list[tuple[TriangleMesh, str]], Array, Element, Array, str]]:
        """Return each instance's meshes, bind shape, element, transform and name, once the limits are checked."""
        root = self._document.root
        chosen = root.find("scene/instance_visual_scene")
        scene = root.find("*/visual_scene") if chosen is None else self._document.target(chosen, "visual_scene")
        if scene is None:
            raise Unreadable("has no <visual_scene>, so nothing is placed. Export it again.")
        self._walk(scene, np.diag([self.meters()] * 3 + [1.0]), "", 0)
        placed = [(*self._parts(instance), instance, matrix, name) for instance, matrix, name in self._instances]
        check_triangles(sum(len(mesh.faces) for parts, *_ in placed for mesh, _ in parts))
        check_nodes(sum(len(parts) for parts, *_ in placed), 0)
        return placed

    def meters(self) -> float:
        """Return the length of the file's unit."""
        element = self._document.root.find("asset/unit")
        if element is None:
            return 1.0
        meters = numbers(element.get("meter", "1"), element.sourceline)
        if len(meters) != 1 or not 0 < meters[0] < np.inf:
            raise Unreadable('has a <unit> that is no length. Write meter="0.001" for millimetres.', element.sourceline)
        return float(meters[0])

    def _walk(self, node: Element, file_from_parent: Array, name: str, depth: int) -> None:
        """Collect the geometry under a node. A node without a name takes that of the one above it."""
        if node not in self._branches:
            linked = [self._target(each, "node") for each in node.iterchildren("instance_node")]
            children = [*node.iterchildren("node"), *(each for each in linked if each is not None)]
            instances = list(node.iterchildren("instance_geometry", "instance_controller"))
            self._branches[node] = (self.transform(node), children, instances)
        parent_from_node, children, instances = self._branches[node]
        self._nodes += max(len(instances), 1)
        check_nodes(self._nodes, depth)
        file_from_node = file_from_parent @ parent_from_node
        name = node.get("name", name) if depth else ""
        self._instances += [(instance, file_from_node, name) for instance in instances]
        for child in children:
            self._walk(child, file_from_node, name, depth + 1)

    def _target(self, reference: Element, tag: str, attribute: str = "url") -> Element | None:
        target = self._document.target(reference, tag, attribute)
        if target is None:
            message = f"the <{tag}> {reference.get(attribute, '')[:80]!r} is not in this file, and is left out."
            self._contents.note("ignored", message, reference.sourceline)
        return target

    def transform(self, node: Element) -> Array:
        """Gazebo takes the first matrix alone, or else the first translation, every rotation and the first scale."""
        steps = [(child.tag, step_of(child)) for child in node if child.tag in TRANSFORM_SIZES]
        by_tag = {tag: [matrix for other, matrix in steps if other == tag] for tag in TRANSFORM_SIZES}
        used = by_tag["matrix"][:1] or by_tag["translate"][:1] + by_tag["rotate"] + by_tag["scale"][:1]
        transform = _product(used)
        reordered = len(steps) > 1 and not np.allclose(transform, _product([step for _, step in steps]), atol=1e-6)
        if (reordered or node.find("skew") is not None or node.find("lookat") is not None) and _has_geometry(node):
            message = (
                "a node's transforms are read as Gazebo reads them: one matrix, or a translation, rotations and a "
                "scale in that order. Other programs place it elsewhere. Export the file with baked matrices."
            )
            self._contents.note("approximated", message, node.sourceline)
        return transform

    def geometry_of(self, instance: Element) -> tuple[Element, Array]:
        """Return the geometry of an instance, or None, and a skin's bind transform."""
        bind_shape = np.eye(4)
        if instance.tag == "instance_geometry":
            geometry = self._target(instance, "geometry")
        else:
            geometry = self._target(instance, "controller")
            for _ in range(2):  # a skin may stand on a morph
                deformer = None if geometry is None else next(geometry.iter("skin", "morph"), None)
                if deformer is not None:
                    if (matrix := deformer.find("bind_shape_matrix")) is not None:
                        bind_shape = step_of(matrix)
                    geometry = self._document.target(deformer, "controller", "source")
                    geometry = self._target(deformer, "geometry", "source") if geometry is None else geometry
        return geometry, bind_shape

    def _parts(self, instance: Element) -> tuple[list[tuple[TriangleMesh, str]], Array]:
        """Return the meshes of an instance, each with its material's symbol, and a skin's bind transform."""
        geometry, bind_shape = self.geometry_of(instance)
        if geometry is None:
            return [], bind_shape
        if geometry not in self._geometries:
            for other in geometry.iter("lines", "linestrips", "spline", "convex_mesh", "brep"):
                self._contents.note("ignored", f"<{other.tag}> is left out: only faces are used.", other.sourceline)
            meshes = [(self._surface(each), each.get("material", "")) for each in geometry.iter(*_SURFACES)]
            self._geometries[geometry] = [(mesh, symbol) for mesh, symbol in meshes if mesh and len(mesh.faces)]
        return self._geometries[geometry], bind_shape

    def _surface(self, surface: Element) -> TriangleMesh | None:
        line = surface.sourceline
        check_triangles(count_in(surface, "count", 0))
        inputs = [(each, count_in(each, "offset", 0)) for each in surface.iterfind("input")]
        corners, sizes = self._corners(surface, 1 + max((offset for _, offset in inputs), default=0))
        if not len(corners):
            return None
        for each, offset in list(inputs):
            if each.get("semantic") == "VERTEX":
                vertices = self._document.target(each, "vertices", "source")
                vertices = surface.find("../vertices") if vertices is None else vertices
                inputs += [] if vertices is None else [(inner, offset) for inner in vertices.iterfind("input")]

        def values(semantic: str, width: int, skipped: int = 0) -> Array | None:
            sets = [pair for pair in inputs if pair[0].get("semantic") == semantic]
            for each, offset in sorted(sets, key=lambda pair: count_in(pair[0], "set", 0))[skipped:]:
                source = self._document.target(each, "source", "source")
                if source is not None and len(table := self.source(source)):
                    if table.shape[1] < width:
                        raise Unreadable(f"has a {semantic} of fewer than {width} numbers. Export it again.", line)
                    if semantic == "POSITION":
                        check_indices(corners[:, offset], len(table), line)
                    return self._contents.looked_up(table[:, :width], corners[:, offset], line)
            return None

        if any(each.get("semantic") == "COLOR" for each, _ in inputs):
            self._contents.note("ignored", VERTEX_COLORS, line)
        if (positions := values("POSITION", 3)) is None:
            raise Unreadable(f"has a <{surface.tag}> without positions. Export it again.", line)
        return assemble(positions, sizes, values("NORMAL", 3), values("TEXCOORD", 2), values("TEXCOORD", 2, 1))

    def _corners(self, surface: Element, stride: int) -> tuple[Indices, Indices | None]:
        """Return a row of indices for each corner, and the sizes of the polygons unless all are triangles."""
        line, runs = surface.sourceline, []
        for run in surface.iter("p"):
            indices = numbers(run.text, run.sourceline, np.int64)
            if len(indices) % stride:
                raise Unreadable("has a <p> that ends in the middle of a corner. Export it again.", run.sourceline)
            runs.append(indices.reshape(-1, stride))
        if surface.tag in ("tristrips", "trifans"):
            runs = [run[(strip_corners if surface.tag == "tristrips" else fan_corners)(len(run))] for run in runs]
        corners = np.concatenate([np.empty((0, stride), np.int64), *runs])
        sizes = None
        if surface.tag == "polygons":
            sizes = np.array([len(run) for run in runs], int)
            if surface.find("ph") is not None:
                self._contents.note("approximated", "holes in <polygons> are filled. Export triangles.", line)
        elif surface.tag == "polylist":
            sizes = np.clip(numbers(surface.findtext("vcount"), line, np.int64), 0, len(corners) + 1)
        promised = 3 * count_in(surface, "count", 0) if surface.tag == "triangles" else 0
        if len(corners) % 3 or len(corners) < promised if sizes is None else sizes.sum() != len(corners):
            raise Unreadable(f"has a <{surface.tag}> whose indices do not match its count. Export it again.", line)
        return corners, sizes

    def source(self, source: Element) -> Array:
        """Return the numbers of a ``<source>``, with a row for each item."""
        if source not in self._sources:
            values = numbers(source.findtext("float_array"), source.sourceline)
            accessor = source.find("technique_common/accessor")
            if accessor is not None:
                values = values[count_in(accessor, "offset", 0) :]
            stride = 3 if accessor is None else count_in(accessor, "stride", len(accessor.findall("param"))) or 3
            self._sources[source] = values[: len(values) // stride * stride].reshape(-1, stride)
        return self._sources[source]

    def _material(self, reference: str) -> Material | None:
        if reference not in self._materials:
            self._materials[reference] = read_material(self._document, reference, self._contents)
        return self._materials[reference]


def _has_geometry(node: Element) -> bool:
    return next(node.iter("instance_geometry", "instance_controller", "instance_node"), None) is not None


def count_in(element: Element, attribute: str, default: int) -> int:
    """Return an attribute that holds a count."""
    text = element.get(attribute, "").strip() or str(default)
    if attribute == "set" and not text.isdecimal():
        return default
    if not re.fullmatch(r"\d{1,9}", text):
        raise Unreadable(f"has {attribute}={text[:40]!r}, which is no count. Export it again.", element.sourceline)
    return int(text)


def step_of(element: Element) -> Array:
    """Return the 4×4 matrix of one of a node's transforms."""
    values, size = numbers(element.text, element.sourceline), TRANSFORM_SIZES.get(element.tag, 16)
    if len(values) != size or not np.isfinite(values).all():
        raise Unreadable(f"has a <{element.tag}> that is not {size} numbers. Export it again.", element.sourceline)
    if element.tag == "translate":
        return Pose(values).matrix
    if element.tag == "scale":
        return np.diag([*values, 1.0])
    if element.tag == "rotate":
        half = radians(values[3]) / 2 if unit(values[:3]).any() else 0.0
        return Pose(quaternion=(cos(half), *(sin(half) * unit(values[:3])))).matrix
    return np.vstack((values[:12].reshape(3, 4), (0, 0, 0, 1)))


def _product(matrices: list[Array]) -> Array:
    product = np.eye(4)
    for matrix in matrices:
        product = product @ matrix
    return product
