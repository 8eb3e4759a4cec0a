"""Draws a world's links in the browser's 3D scene, from descriptions and poses alone, for live runs and replays."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from viser import FrameHandle, GlbHandle, GuiApi, ViserServer

from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.physics.collided import as_collided
from bandstand.scene.layout import Layout, PlacedLink, scoped
from bandstand.scene.model import JointDescription, VisualDescription
from bandstand.scene.shapes import Plane
from bandstand.support.errors import Findings
from bandstand.viewer import link_meshes
from bandstand.viewer.gltf import PlacedMesh, binary_gltf
from bandstand.viewer.lighting import Lamp, Lighting
from bandstand.viewer.precision import anchor_of
from bandstand.viewer.viser_internals import set_pose

SOLID, SEE_THROUGH = "Solid", "See-through"
MARKS = ("Collision shapes", "Frames", "Joint axes", "Centres of mass", "Inertia boxes")
_UNNOTICED = 2e-5
"""A link that has moved by less, in metres or parts of a quaternion, is not sent again."""
_FROM = np.array([-0.3, -0.58, 0.76])
"""The direction from which things are first seen."""
_OTHER_WAYS = [
    np.array([np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise)])
    for rise in (0.86, 0.35, 1.35)
    for turn in np.arctan2(_FROM[1], _FROM[0]) + np.pi / 4 * np.array([0, 1, -1, 2, -2, 3, -3, 4])
]
"""Those to try when something is in the way: round about, then from low down, and then from nearly overhead."""


@dataclass(eq=False)
class DrawnLink:
    """One link in the scene: its node, its visuals' meshes, the box round them in its frame, and its layers."""

    link: PlacedLink
    node: FrameHandle
    pose: Pose
    """Where it is in the world."""
    visuals: tuple[VisualDescription, ...] = ()
    joints: tuple[JointDescription, ...] = ()
    frames: tuple[Pose, ...] = ()
    meshes: list[PlacedMesh] = field(default_factory=list)
    box: Array = field(default_factory=lambda: np.zeros((2, 3)))
    layers: dict[str, GlbHandle | None] = field(default_factory=dict)
    is_followed: bool = False

    def place(self) -> None:
        """Send its pose, if anything hangs on its node. Half of a robot's links are often bare frames."""
        if self.is_followed or self.link.link.lights or any(self.layers.values()):
            set_pose(self.node, self.pose)

    @property
    def is_ground(self) -> bool:
        """Whether one of its visuals is a plane."""
        return any(isinstance(visual.shape, Plane) for visual in self.visuals)


class BrowserScene:
    """The links, lights, grid and sky of a viser server's scene."""

    def __init__(self, server: ViserServer) -> None:
        self._server, self._numbers = server, count()
        self.links: dict[str, DrawnLink] = {}
        """By the link's scoped name, in the layout's order."""
        self.findings = Findings()
        """What cannot be drawn. They are kept apart from the simulation's, which looking must not change."""
        self._layers: set[str] = {SOLID}
        self._shown = np.zeros((0, 7))
        self._sky: object = None
        self._collided: Callable[[], dict[str, PlacedLink]] = dict
        self.on_drawn: Callable[[DrawnLink, str, GlbHandle], object] = lambda *_: None
        scene = server.scene
        self.lighting = Lighting(scene, self.findings)
        self.grid = scene.add_line_segments(
            "/grid", _grid_lines(), (140, 140, 140), thickness=1.0, thickness_units="screen"
        )

    def show(self, layout: Layout, looks: Mapping[tuple[str, str], Any] | None = None) -> None:
        """Draw a layout, with the visuals that have been edited since. Only what differs from the last is sent."""
        looks, earlier, self.links = looks or {}, self.links, {}
        self._collided = cache(lambda: {link.name: link for link in as_collided(layout).links})
        joints: dict[int, list[JointDescription]] = {}
        frames: dict[int, list[Pose]] = {}
        for joint in layout.joints:
            joints.setdefault(joint.child, []).append(joint.joint)
        for frame in (*layout.frames.values(), *(sensor.frame for sensor in layout.sensors.values())):
            frames.setdefault(frame.link, []).append(frame.pose)
        for index, link in enumerate(layout.links):
            drawn = self.links[link.name] = earlier.pop(link.name) if link.name in earlier else self._new_link(link)
            visuals = tuple(looks.get(("visual", scoped(link.name, each.name)), each) for each in link.link.visuals)
            marked = (link.link, tuple(joints.get(index, ())), tuple(frames.get(index, ())))
            if visuals != drawn.visuals:
                self._clear(drawn, list(drawn.layers))
                drawn.visuals, drawn.meshes = visuals, link_meshes.visual_meshes(visuals, self.findings)
                drawn.box = link_meshes.bounds(drawn.meshes)
            if marked != (drawn.link.link, drawn.joints, drawn.frames):
                self._clear(drawn, drawn.layers.keys() & MARKS)
                _, drawn.joints, drawn.frames = marked
            drawn.link = link
            self._draw(drawn)
        for drawn in earlier.values():
            drawn.node.remove()
        self._shown = np.full((len(layout.links), 7), np.inf)
        ambience = looks.get(("ambience", ""), layout.world.ambience)
        carriers = [(name, drawn.node.name, drawn.link) for name, drawn in self.links.items()]
        lamps = [Lamp(looks.get(("light", light.name), light)) for light in layout.world.lights]
        lamps += [
            Lamp(looks.get(("light", scoped(name, light.name)), light), node, link.pose)
            for name, node, link in carriers
            for light in link.link.lights
        ]
        self.lighting.show(lamps, ambience)
        self._paint_sky(ambience.background)

    def move(self, positions: Array, quaternions: Array) -> None:
        """Put the links, in the layout's order, at n×3 positions and n×4 quaternions."""
        poses = np.hstack((positions, quaternions))
        moved = np.flatnonzero((np.abs(poses - self._shown) > _UNNOTICED).any(1) & np.isfinite(poses).all(1))
        if len(moved):
            self._shown[moved], listed = poses[moved], list(self.links.values())
            with self._server.atomic():
                for index, row in zip(moved.tolist(), poses[moved].tolist(), strict=True):
                    listed[index].pose = Pose.unchecked(tuple(row[:3]), tuple(row[3:]))
                    listed[index].place()

    def set_layers(self, layers: Iterable[str]) -> None:
        """Choose among `SOLID`, `SEE_THROUGH` and `MARKS`."""
        self._layers = set(layers)
        for drawn in self.links.values():
            self._draw(drawn)

    def pick(
        self, origin: Array, direction: Array, among: Iterable[DrawnLink] | None = None, within: float = np.inf
    ) -> tuple[DrawnLink, Array] | None:
        """Return the link that a ray meets first, `among` some and `within` some metres, and the point in the world."""
        nearest, found = within, None
        for drawn in self.links.values() if among is None else among:
            link_from_world = drawn.pose.inverse()
            start, heading = link_from_world.apply(origin), link_from_world.rotation @ direction
            with np.errstate(all="ignore"):
                crossings = (drawn.box + np.array([[-1e-6], [1e-6]]) - start) / heading
            if drawn.node.visible and max(crossings.min(0).max(), 0) <= min(crossings.max(0).min(), nearest):
                far = min(
                    (link_meshes.distance_along(placed, start, heading) for placed in drawn.meshes), default=np.inf
                )
                if far < nearest:
                    nearest, found = far, drawn
        return None if found is None else (found, origin + nearest * direction)

    def box_round(self, chosen: Iterable[DrawnLink], frame: Pose = IDENTITY) -> Array:
        """Return the lower and upper corner of the box round some links, in a frame."""
        frame_from_world = frame.inverse()
        points = [(frame_from_world @ drawn.pose).apply(link_meshes.corners(drawn.box)) for drawn in chosen]
        together = np.concatenate(points or [np.zeros((1, 3))])
        return np.array([together.min(0), together.max(0)])

    def viewpoint(self, chosen: Collection[DrawnLink] | None = None) -> tuple[Array, Array]:
        """Return where a camera stands, and what it looks at, to see some links or else all but the ground."""
        everything = [drawn for drawn in self.links.values() if drawn.meshes and not drawn.is_ground]
        lower, upper = self.box_round(everything if chosen is None else chosen)
        middle, across = (lower + upper) / 2, float(np.linalg.norm(upper - lower)) or 4.0
        distance = max(1.5 * across, 1.2)
        if chosen is None:
            return middle + _FROM * distance, middle
        others, views = [drawn for drawn in everything if drawn not in chosen], []
        for way in _OTHER_WAYS:
            # Faces show from one side only, so look both ways. The second ray sees to the foot of the selection.
            eye, foot = middle + way * distance, np.array([*middle[:2], (3 * lower[2] + upper[2]) / 4])
            rays = ((middle, eye), (eye, foot))
            hits = (self.pick(start, (end - start) / distance, others, distance) for start, end in rays)
            room = min((float(np.linalg.norm(hit[1] - middle)) for hit in hits if hit), default=np.inf)
            if room == np.inf:
                return eye, middle
            views.append((room, way))
        room, way = max(views, key=lambda view: view[0])
        return middle + way * (0.9 * room if room > across / 2 else distance), middle

    def frame_all(self) -> None:
        """Have each page that opens from now on see the whole world. The grid goes to one far from the origin."""
        camera, (position, middle) = self._server.initial_camera, self.viewpoint()
        camera.position, camera.look_at, camera.fov = position, middle, 0.85
        distance = float(np.linalg.norm(position - middle))
        camera.near, camera.far = min(max(distance / 400, 0.01), 0.5), max(1000.0, 10 * distance)
        if anchor_of(middle)[:2].any():
            self.grid.position = (round(middle[0]), round(middle[1]), 0)

    def _new_link(self, link: PlacedLink) -> DrawnLink:
        """Nodes go by number, since a slash in a name would nest them."""
        name, pose = f"/links/{next(self._numbers)}", link.pose
        return DrawnLink(link, self._server.scene.add_frame(name, False, wxyz=pose.wxyz, position=pose.xyz), pose)

    def _clear(self, drawn: DrawnLink, layers: Iterable[str]) -> None:
        for layer in layers:
            if node := drawn.layers.pop(layer):
                node.remove()

    def _draw(self, drawn: DrawnLink) -> None:
        self._clear(drawn, drawn.layers.keys() - self._layers)
        for layer in self._layers - drawn.layers.keys():
            drawn.layers[layer] = None
            if meshes := self._layer_meshes(drawn, layer):
                name, content = f"{drawn.node.name}/{layer}", binary_gltf(meshes)
                casts = layer == SOLID and not drawn.is_ground and any(each.cast_shadows for each in drawn.visuals)
                node = drawn.layers[layer] = self._server.scene.add_glb(name, content, cast_shadow=casts)
                drawn.place()
                self.on_drawn(drawn, layer, node)

    def _layer_meshes(self, drawn: DrawnLink, layer: str) -> list[PlacedMesh]:
        size = float(np.clip(0.45 * np.linalg.norm(drawn.box[1] - drawn.box[0]), 0.06, 0.4))
        match layer:
            case "Collision shapes":
                return link_meshes.collision_shapes(self._collided()[drawn.link.name], self.findings)
            case "Frames":
                return link_meshes.triads((IDENTITY, *drawn.frames), size)
            case "Joint axes":
                return link_meshes.joint_axes(drawn.joints, size)
            case "Centres of mass":
                return link_meshes.mass_centre(drawn.link, size)
            case "Inertia boxes":
                return link_meshes.inertia_shapes(drawn.link)
        opacity = 0.3 if layer == SEE_THROUGH and not drawn.is_ground else 1.0
        return [placed._replace(opacity=placed.opacity * opacity) for placed in drawn.meshes]

    def _paint_sky(self, color: tuple[float, ...]) -> None:
        if color != self._sky:
            self._sky = color
            top = np.clip(color[:3], 0, 1)
            rows = np.linspace(top, (top + 1) / 2, 64)[:, None].repeat(2, axis=1)
            self._server.scene.set_background_image((255 * rows).astype(np.uint8), format="png")


def add_layer_controls(
    browser_scene: BrowserScene, gui: GuiApi, on_change: Callable[[Any, Callable[[Any], object]], object]
) -> None:
    """Add the controls that choose what the scene shows. `on_change` ties one to an action."""
    visuals = gui.add_dropdown("Visuals", (SOLID, SEE_THROUGH, "Hidden"))
    on_change(gui.add_checkbox("Grid", True), lambda on: setattr(browser_scene.grid, "visible", on))
    lighting = browser_scene.lighting
    own = gui.add_checkbox("World's lights", True, hint="Without them, the light is even")
    shadows = gui.add_checkbox("Shadows", False, hint="Slow in a browser that has no GPU")
    for box in (own, shadows):
        on_change(box, lambda _: lighting.choose(own=own.value, shadows=shadows.value))
    marks = [gui.add_checkbox(mark, False) for mark in MARKS]

    def choose(_: object) -> None:
        browser_scene.set_layers({visuals.value, *(mark.label for mark in marks if mark.value)} - {"Hidden"})

    for control in (visuals, *marks):
        on_change(control, choose)


def _grid_lines(reach: int = 10) -> Array:
    """A line each metre, just above the ground. Each is in pieces, since one that passes the camera loses its depth."""
    marks = range(-reach, reach + 1)
    along = np.array([[(x, y, 0.0006), (x, y + 1, 0.0006)] for x in marks for y in marks[:-1]])
    return np.concatenate((along, along[:, :, [1, 0, 2]]))
