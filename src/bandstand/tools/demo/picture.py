"""Draws the demo's tour from above."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from bandstand.scene.shapes import Plane
from bandstand.scene.triangles import surface
from bandstand.support.errors import Findings, InputError
from bandstand.support.figures import saved_figure
from bandstand.tools.demo.tour import Tour


def check_format(path: Path) -> None:
    """Refuse a name whose ending is no format that `save_picture` writes."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise InputError(f"cannot tell what kind of picture {path} should be. End its name in .png, .svg or .pdf.")


def save_picture(tour: Tour, path: Path) -> None:
    """Draw the rover's path and lidar returns over the room, in the format that the name's ending gives."""
    with saved_figure(path, (9, 7.2)) as figure:
        _draw_tour(figure, tour)


def _draw_tour(figure: Figure, tour: Tour) -> None:
    axes = figure.add_subplot()
    axes.grid(visible=False)
    _draw_room(axes, tour)
    places = np.array([pose.xyz[:2] for pose in tour.path])
    if tour.scans:
        seen, origin = np.concatenate(tour.scans[::3]), places[-1]
        axes.plot(*seen[:, :2].T, ".", markersize=1, color="#1f2933", rasterized=True, label="lidar returns")
        beams = [(origin, point[:2]) for point in tour.scans[-1][::2]]
        axes.add_collection(LineCollection(beams, colors="#e8590c", linewidths=0.5, alpha=0.35, label="last scan"))
    axes.plot(*places.T, color="#1864ab", linewidth=2.2, label="path")
    axes.plot(*places[0], "o", color="white", markeredgecolor="#1864ab", markeredgewidth=2, label="start")
    distance = np.hypot(*np.diff(places, axis=0).T).sum()
    title = (
        f"{distance:.1f} m round the room in {tour.sim.time:g} simulated seconds, steered by {len(tour.scans)} scans"
    )
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)", title=title)
    axes.margins(0.02)
    axes.spines[:].set_visible(False)
    legend = figure.legend(loc="outside lower center", ncols=4, frameon=False)
    if tour.scans:
        legend.get_lines()[0].set_markersize(6)


def _draw_room(axes: Axes, tour: Tour) -> None:
    """Paint every visual where it now is, the lowest first, in a pale shade of its colour."""
    shapes = []
    for placed in tour.sim.runtime.layout.links:
        for visual in placed.link.visuals:
            if visual.material and not isinstance(visual.shape, Plane):
                vertices, faces = surface(visual.shape, visual.source, Findings())
                vertices = (tour.sim.link(placed.name).pose @ visual.pose).apply(vertices)
                color = np.array(visual.material.diffuse[:3])
                shapes.append(
                    (vertices[:, 2].max(), vertices[faces, :2], 0.55 + 0.45 * color if placed.static else color)
                )
    for _, triangles, color in sorted(shapes, key=lambda shape: shape[0]):
        axes.add_collection(PolyCollection(list(triangles), color=tuple(color), linewidths=0.3))
