"""The viewer's panel for drawing a building's walls, doors and windows, over a picture of its floor plan."""

import io
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PIL import Image
from viser import GlbHandle, Icon

from bandstand.geometry.material import Material
from bandstand.geometry.mesh import TriangleMesh
from bandstand.geometry.pose import IDENTITY, Array, Pose
from bandstand.support.arguments import bounded
from bandstand.support.errors import Findings, InputError
from bandstand.viewer import markup
from bandstand.viewer.controls import put
from bandstand.viewer.gltf import PlacedMesh, binary_gltf, is_readable
from bandstand.viewer.history import Change
from bandstand.viewer.markers import MarkerGroup
from bandstand.viewer.page import Page, Panel
from bandstand.viewer.panels.inspector import drawn_links
from bandstand.viewer.saving import packed
from bandstand.viewer.wall_plan import Point, WallPlan

_TOOLS = {
    "Select": "Clicks select, as ever. Choose Wall to begin.",
    "Wall": "Click each corner in turn. Click the last one again, or an earlier one, to stop.",
    "Door": "Click on a wall.",
    "Window": "Click on a wall.",
    "Erase": "Click on a door, a window or a wall.",
}


class BuildingPanel(Panel):
    """Keeps a static model in the world that has the walls of a plan, and changes the plan with each click."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        gui, self._plan = self.gui, WallPlan()
        self._name = ""
        """Of the model. It is empty until there is a wall."""
        self._start: Point | None = None
        self._markers = MarkerGroup(page.scene, "building")
        self._picture = b""
        self._picture_node: GlbHandle | None = None
        self._picture_size = np.zeros(2)
        self._tool = gui.add_dropdown("Clicks draw", list(_TOOLS))
        self._help = gui.add_html("")
        above = gui.add_button("Look from above", icon=Icon.MAP)
        self._height = gui.add_number("Height, m", self._plan.height, min=0.1, max=50.0, step=0.01)
        self._thickness = gui.add_number("Thickness, m", self._plan.thickness, min=0.01, max=2.0, step=0.01)
        self._widths = {
            "Door": gui.add_number("Doors, m", 0.9, min=0.1, max=50.0, step=0.01, hint="The width of the next one"),
            "Window": gui.add_number("Windows, m", 1.2, min=0.1, max=50.0, step=0.01, hint="The width of the next one"),
        }
        with gui.add_folder("A floor plan to trace"):
            upload = gui.add_upload_button("Open a picture", icon=Icon.PHOTO, mime_type="image/*,.pgm", color="gray")
            self._across = gui.add_number("Its width, m", 10.0, min=0.1, max=1000.0, step=0.01)
            self._traced = gui.add_checkbox("Show it", True)
        save = gui.add_button("Save the building as SDF", icon=Icon.DOWNLOAD, color="gray")
        page.on_change(self._tool, self._choose)
        for size in (self._height, self._thickness):
            page.on_change(size, lambda _: self._resize())
        for control in (self._across, self._traced):
            page.on_change(control, lambda _: self._lay_picture())
        upload.on_upload(lambda _: page.later(partial(self._open_picture, upload.value.content)))
        above.on_click(lambda event: page.later(lambda: self._look_down(event.client)))
        save.on_click(lambda event: page.later(lambda: self._save(event.client)))

    def refresh(self) -> None:
        self._help.content = markup.note(_TOOLS[self._tool.value])
        with self._markers.frame():
            if self._start:
                post = self._pose.apply(np.array([(*self._start, 0.0), (*self._start, self._height.value + 0.02)]))
                self._markers.path("post", post, (255, 120, 0), 4.0)
                self._markers.points("ends", post, (255, 120, 0), 0.25)

    @property
    def _stands(self) -> bool:
        """Whether the model is in the world. Someone may have deleted it."""
        return self._name in self.page.layout.models

    @property
    def _pose(self) -> Pose:
        return self.sim.model(self._name).pose if self._stands else IDENTITY

    @property
    def _present_plan(self) -> WallPlan:
        return WallPlan(self._plan.walls if self._stands else (), self._height.value, self._thickness.value)

    def _choose(self, tool: str) -> None:
        self._start, self.page.click_tool = None, None if tool == "Select" else partial(self._click, tool)

    def _click(self, tool: str, origin: Array, direction: Array) -> None:
        plan, point = self._present_plan, self._point_under(origin, direction)
        if tool == "Wall":
            start, end = self._start, plan.snapped(point, self._start)
            if start and start != end:
                self._edit("draw a wall", plan.with_wall(start, end))
            self._start = None if start and (start == end or end in plan.corners) else end
        elif tool == "Erase":
            self._edit("erase part of the building", plan.without(point))
        else:
            self._edit(f"add a {tool.lower()}", plan.with_opening(point, tool.lower(), self._widths[tool].value))

    def _point_under(self, origin: Array, direction: Array) -> Point:
        """Return where a ray meets one of the walls or else the floor, in the building's frame."""
        building_from_world = self._pose.inverse()
        walls = drawn_links(self.page, self.sim.model(self._name)) if self._stands else []
        start, heading = building_from_world.apply(origin), building_from_world.rotation @ direction
        if hit := self.page.browser_scene.pick(origin, direction, walls):
            x, y, _ = building_from_world.apply(hit[1])
        elif start[2] * heading[2] < 0:
            x, y, _ = start - heading * start[2] / heading[2]
        else:
            raise InputError("click on the floor.")
        return float(x), float(y)

    def _resize(self) -> None:
        if self._stands:
            self._edit("resize the walls", self._present_plan)

    def _edit(self, label: str, plan: WallPlan) -> None:
        if plan != self._plan or not self._stands:
            self.page.history.record(label, self._build(plan, self._pose))

    def _build(self, plan: WallPlan, pose: Pose, *, standing: bool = True) -> Change:
        """Put the model of a plan in place of the present one. A plan that is refused changes nothing."""
        model = plan.model("building") if plan.walls and standing else None
        reverse = partial(self._restore, self._plan, self._pose, standing=self._stands)
        if self._stands:
            self.sim.remove(self._name)
        if model:
            self._name = self.sim.spawn(model, pose=pose).name
        self._plan = plan
        return reverse

    def _restore(self, plan: WallPlan, pose: Pose, *, standing: bool) -> Change:
        self._start = None
        put(self._height, plan.height)
        put(self._thickness, plan.thickness)
        return self._build(plan, pose, standing=standing)

    def _open_picture(self, content: bytes) -> None:
        if not is_readable(content):
            raise InputError("this file is not a picture that can be read. Save the plan as PNG, JPEG or PGM.")
        self._picture = content
        put(self._traced, True)
        self._lay_picture()

    def _lay_picture(self) -> None:
        """Its lower left corner is at the origin, as `bandstand.build.floor_plan` has it."""
        if self._picture_node:
            self._picture_node.remove()
        self._picture_node, self._picture_size = None, np.zeros(2)
        if self._picture and self._traced.value:
            columns, rows = Image.open(io.BytesIO(self._picture)).size
            self._picture_size = bounded(self._across.value, "the picture's width", above=0) * np.array(
                [1, rows / columns]
            )
            uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
            corners, faces = np.c_[uv * self._picture_size, [0.005] * 4], np.array([(0, 1, 2), (0, 2, 3)], np.int32)
            paper = Material(texture=self._picture, lighting=False)
            sheet = PlacedMesh(TriangleMesh(vertices=corners, faces=faces, uv=uv), IDENTITY, paper)
            self._picture_node = self.page.scene.add_glb("/floor_plan", binary_gltf([sheet]), cast_shadow=False)

    def _look_down(self, client: Any) -> None:
        """See all of the picture and the walls, with x to the right."""
        corners = [self._pose.apply(np.array([*each, 0.0]))[:2] for each in self._present_plan.corners]
        points = np.array([*corners, *[(0, 0), self._picture_size] * bool(self._picture_node)] or [(-5, -5), (5, 5)])
        (x, y), (across, up) = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0)
        camera = client.camera
        height = 0.55 * max(across / camera.aspect, up, 4.0) / np.tan(camera.fov / 2) + self._height.value
        camera.position, camera.look_at = (x, y - 1e-3 * height, height), (x, y, 0.0)

    def _save(self, client: Any) -> None:
        if not self._stands:
            raise InputError("there is no building yet. Draw a wall first.")
        model = replace(self.sim.model(self._name).description, pose=IDENTITY)
        client.send_file_download(*packed(model, Findings()), save_immediately=True)
