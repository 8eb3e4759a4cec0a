"""Markers in the viewer's scene that are drawn afresh on each refresh: points, lines, arrows and surfaces."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from viser import SceneApi

from bandstand.geometry.pose import Array
from bandstand.viewer.precision import anchor_of

COLORS = ((31, 119, 180), (214, 39, 40), (44, 160, 44), (148, 103, 189), (255, 127, 14), (23, 190, 207))
"""For telling paths or bodies apart."""


class MarkerGroup:
    """A group of scene nodes, each under a key. Positions are in metres in the world, and colours 0 to 255."""

    def __init__(self, scene: SceneApi, name: str) -> None:
        self._scene, self._name = scene, name
        self._nodes: dict[str, Any] = {}
        self._drawn: set[str] = set()
        self._sent: dict[str, tuple[Array, Any]] = {}
        """The points and colours of each node, so that one which has not changed is not sent again."""

    @contextmanager
    def frame(self) -> Iterator[None]:
        """Enclose one refresh. Whatever is not drawn again inside it disappears."""
        self._drawn.clear()
        yield
        for key in self._nodes.keys() - self._drawn:
            self._nodes.pop(key).remove()
            self._sent.pop(key, None)

    def points(self, key: str, points: Array, colors: Any, size: float) -> None:
        """Draw n×3 points, `size` metres across, in one colour or in one each."""
        style = {"point_size": size, "point_shape": "circle", "precision": "float32", "point_shading": "flat"}
        self._draw(key, self._scene.add_point_cloud, points, colors, style)

    def path(self, key: str, points: Array, color: Any, width: float = 2.5) -> None:
        """Draw a line, `width` pixels wide, through n×3 points."""
        segments = np.stack((points[:-1], points[1:]), axis=1)
        self._draw(
            key, self._scene.add_line_segments, segments, color, {"thickness": width, "thickness_units": "screen"}
        )

    def arrows(self, key: str, starts: Array, ends: Array, color: Any) -> None:
        """Draw an arrow from each of n×3 starts to its end."""
        style = {"shaft_radius": 0.004, "head_radius": 0.012, "head_length": 0.03}
        self._draw(key, self._scene.add_arrows, np.stack((starts, ends), axis=1), color, style)

    def surface(self, key: str, vertices: Array, faces: NDArray[np.intp], color: Any) -> None:
        """Draw two-sided triangles. While the faces stay the same, only the vertices are sent again."""
        self._drawn.add(key)
        node, anchor = self._nodes.get(key), anchor_of(vertices)
        if node and np.array_equal(node.faces, faces):
            node.position, node.vertices = anchor, (vertices - anchor).astype(np.float32)
        else:
            style: dict[str, Any] = {"color": color, "side": "double", "flat_shading": True, "position": anchor}
            self._nodes[key] = self._scene.add_mesh_simple(self._node_name(key), vertices - anchor, faces, **style)

    def _draw(self, key: str, add: Any, points: Array, colors: Any, style: dict[str, Any]) -> None:
        if len(points):
            self._drawn.add(key)
            if key in self._sent and all(map(np.array_equal, self._sent[key], (points, colors))):
                return
            self._sent[key], anchor = (points.copy(), colors), anchor_of(points)
            near = (points - anchor).astype(np.float32)
            self._nodes[key] = add(self._node_name(key), near, colors, position=anchor, **style)

    def _node_name(self, key: str) -> str:
        return f"/{self._name}/{key.encode().hex()}"
