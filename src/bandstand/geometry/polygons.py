"""Triangulates polygons, and extrudes outlines into prisms."""

from collections.abc import Iterable, Sequence

import numpy as np

from bandstand.geometry.mesh import Indices, TriangleMesh, distinct_rows, unit
from bandstand.geometry.pose import Array


def cross2(a: Array, b: Array) -> Array:
    """Return the z of the cross product of vectors in the xy plane."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def plane_axes(normal: Array) -> Array:
    """Return two unit rows at right angles, whose cross product is the unit `normal`."""
    x, y, z = normal.tolist()
    sign = 1.0 if z >= 0 else -1.0
    a = -1 / (sign + z)  # Duff and others, "Building an orthonormal basis, revisited"
    return np.array(((1 + sign * x * x * a, sign * x * y * a, -sign * x), (x * y * a, sign + y * y * a, -y)))


def triangulate(rings: Sequence[Array]) -> Indices:
    """Cut an outline, and the holes listed after it, into anticlockwise triangles. Points count on through rings."""
    import mapbox_earcut

    points = np.concatenate(rings)
    ends = np.cumsum([len(ring) for ring in rings]).astype(np.uint32)
    faces = np.array(mapbox_earcut.triangulate_float64(points, ends), np.intp).reshape(-1, 3)
    clockwise = cross2(points[faces[:, 1]] - points[faces[:, 0]], points[faces[:, 2]] - points[faces[:, 0]]) < 0
    faces[clockwise] = faces[clockwise, ::-1]
    return faces


def split_polygons(corners: Array, sizes: Indices) -> Indices:
    """Cut polygons in space, whose corners are listed one polygon after another, into triangles of those corners.

    A fan from the first corner serves unless it folds over, as it may in a concave polygon.
    """
    starts = np.cumsum(sizes) - sizes
    counts = np.maximum(sizes - 2, 0)
    polygon = np.repeat(np.arange(len(sizes)), counts)
    step = np.arange(len(polygon)) - (np.cumsum(counts) - counts)[polygon]
    first = starts[polygon]
    faces = np.stack((first, first + step + 1, first + step + 2), axis=1)
    if counts.max(initial=0) < 2:
        return faces
    areas = np.cross(corners[faces[:, 1]] - corners[first], corners[faces[:, 2]] - corners[first])
    normals = unit(np.stack([np.bincount(polygon, area, len(sizes)) for area in areas.T], axis=1))
    folded = np.unique(polygon[(unit(areas) * normals[polygon]).sum(axis=1) < -0.5])
    clipped = [
        starts[index] + triangulate([corners[starts[index] :][: sizes[index]] @ plane_axes(normals[index]).T])
        for index in folded
    ]
    return np.concatenate([faces[~np.isin(polygon, folded)], *clipped])


def prism(outlines: Iterable[Sequence[tuple[float, float]]], height: float) -> TriangleMesh | None:
    """Extrude outlines from z = 0 to `height`. One inside an odd number of others is a hole."""
    rings = [np.array(outline, float) for outline in outlines if len(outline) >= 3]
    holders = [[other for other in range(len(rings)) if _holds(rings[other], ring)] for ring in rings]
    pieces = []
    for index, ring in enumerate(rings):
        if (depth := len(holders[index])) % 2 == 0:
            holes = [hole for hole, by in zip(rings, holders, strict=True) if index in by and len(by) == depth + 1]
            pieces.append(_extruded([ring, *holes], height))
    corners = np.concatenate([np.empty((0, 3, 3)), *pieces]).reshape(-1, 3)
    if not len(corners):
        return None
    kept, faces = distinct_rows(corners)
    return TriangleMesh(vertices=corners[kept], faces=faces.reshape(-1, 3).astype(np.int32))


def _holds(outer: Array, inner: Array) -> bool:
    """Whether one outline lies in another, judged by its box and by rays from its points."""
    if (inner.min(axis=0) <= outer.min(axis=0)).any() or (inner.max(axis=0) >= outer.max(axis=0)).any():
        return False
    start = outer - inner[:: len(inner) // 64 + 1, None]
    end = np.roll(start, -1, axis=1)
    crossed = ((start[..., 1] > 0) != (end[..., 1] > 0)) & ((cross2(start, end) > 0) == (end[..., 1] > 0))
    return bool((crossed.sum(axis=1) % 2).all())


def _extruded(rings: list[Array], height: float) -> Array:
    """Return the corners of a prism's triangles. Its walls stand on the rim of its cap, so that it is closed."""
    points, cap = np.concatenate(rings), triangulate(rings)
    bottom, top = (np.column_stack((points, np.full(len(points), z))) for z in sorted((0.0, height)))
    start, end = cap.ravel(), np.roll(cap, -1, axis=1).ravel()
    on_rim = ~np.isin(start * len(points) + end, end * len(points) + start)
    start, end = start[on_rim], end[on_rim]
    walls = np.stack((bottom[start], bottom[end], top[end], bottom[start], top[end], top[start]), axis=1)
    return np.concatenate((bottom[cap[:, ::-1]], top[cap], walls.reshape(-1, 3, 3)))
