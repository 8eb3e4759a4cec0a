"""The viewer's panels for the selected model, link, joint or sensor: its state, and ways to move it by hand."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from viser import GlbHandle, Icon

from bandstand.core.handles.frame import Frame
from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.handles.model import Model
from bandstand.core.handles.sensor import Sensor
from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Array, Pose
from bandstand.support.errors import InputError
from bandstand.viewer import link_meshes, markup
from bandstand.viewer.controls import put
from bandstand.viewer.page import Page, Panel
from bandstand.viewer.precision import anchor_of
from bandstand.viewer.scene import SEE_THROUGH, SOLID, DrawnLink

_HELP = "Click something in the scene or the tree. Hold Ctrl or ⌘ and drag a loose body to pull it."
_PUSH_SECONDS = 0.1
_PULL_RATE = 6.0
"""The natural frequency, in rad/s, of the critically damped spring that pulls a model to the pointer."""
_HARDEST_PULL = 30.0
"""In m/s²."""


def selection(page: Page) -> Model | Link | Joint | Sensor | None:
    """Return the handle of what is selected, or None if nothing is or it has been removed."""
    layout, sim, name = page.layout, page.sim, page.selected
    if name in layout.models:
        return sim.model(name)
    if name in layout.link_index:
        return sim.link(name)
    if name in layout.joint_index:
        return sim.joint(name)
    return sim.sensor(name) if name in layout.sensors else None


def selected_model(page: Page) -> Model | None:
    """Return the whole model of which the selection is part."""
    top = page.selected.partition("::")[0]
    return page.sim.model(top) if top in page.layout.models and selection(page) else None


def _drawn_links(page: Page, part: object) -> list[DrawnLink]:
    part = part.child if isinstance(part, Joint) else part.link if isinstance(part, Sensor) else part
    links = part.links.values() if isinstance(part, Model) else [part] if isinstance(part, Link) else []
    return [page.browser_scene.links[link.name] for link in links]


class InspectorPanel(Panel):
    """Selects what is clicked, shows its state and topics, and can hide, push or delete it."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        gui = self.gui
        self._facts = gui.add_html("")
        self._tools = gui.add_folder("Handle it", visible=False)
        with self._tools:
            self._shown = gui.add_checkbox("Visible", True, hint="Hide a roof to see under it. Sensors still see it.")
            self.movable = page.switch("Drag handles")
            self.followed = page.switch("Follow", "The camera moves with it")
            self._force = gui.add_vector3("Force, N", (0.0, 0.0, 0.0), step=0.1, hint="In the world's axes")
            self._push = gui.add_button(f"Push for {_PUSH_SECONDS} s", icon=Icon.HAND_FINGER)
            look = gui.add_button("Look at it", icon=Icon.FOCUS_2, hint="Key F")
            delete = gui.add_button("Delete model", icon=Icon.TRASH, color="red")
        self._topics = gui.add_html("")
        self._selected = ""
        page.on_change(self._shown, self._set_visible)
        page.on_click(self._push, self._give_push)
        page.on_click(delete, self._delete)
        for connect in (look.on_click, gui.add_command("Look at the selection", hotkey="F").on_trigger):
            connect(lambda event: page.later(lambda: self._look(event.client)))
        page.scene.on_click()(lambda event: page.later(lambda: self._pick(event.ray_origin, event.ray_direction)))

    def refresh(self) -> None:
        part, model = selection(self.page), selected_model(self.page)
        self._facts.content = markup.table(_facts(part)) if part else markup.note(_HELP)
        self._topics.content = markup.table(_topics(self.sim, part.name)) if part else ""
        self._tools.visible = model is not None
        if model and self._selected != self.page.selected:
            self._force.visible = self._push.visible = not model.static
            put(self._force, (round(float(model.mass) / _PUSH_SECONDS, 1), 0.0, 0.0))
            put(self._shown, any(drawn.node.visible for drawn in _drawn_links(self.page, part)))
        self._selected = self.page.selected

    def _pick(self, origin: Any, direction: Any) -> None:
        """The first click selects a model, and the next the link under the pointer."""
        hit = self.page.browser_scene.pick(np.array(origin), np.array(direction))
        if hit is None:
            self.page.selected = ""
            return
        drawn, self.page.clicked = hit
        name = drawn.link.name
        top = name.partition("::")[0]
        again = self.page.selected.partition("::")[0] == top and self.page.selected != name
        self.page.selected = "" if drawn.is_ground else name if again else top

    def _set_visible(self, visible: bool) -> None:
        for drawn in _drawn_links(self.page, selection(self.page)):
            drawn.node.visible = visible

    def _look(self, client: Any) -> None:
        client.camera.position, client.camera.look_at = self.page.browser_scene.viewpoint(
            _drawn_links(self.page, selection(self.page)) or None
        )

    def _give_push(self) -> None:
        part, model = selection(self.page), selected_model(self.page)
        loose = [link for link in model.links.values() if not link.static] if model else []
        if not loose:
            raise InputError("select something that can move first.")
        link = part if isinstance(part, Link) else max(loose, key=lambda link: link.mass)
        link.apply_wrench(self._force.value, duration=_PUSH_SECONDS, name="viewer")

    def _delete(self) -> None:
        if model := selected_model(self.page):
            self.sim.remove(model)
            self.page.selected = ""


class SelectionGizmo(Panel):
    """Draws the box round the selection and the handles that drag it, and has the camera follow it."""

    period = 1 / 30

    def __init__(self, page: Page, inspector: InspectorPanel) -> None:
        super().__init__(page)
        self._inspector = inspector
        self._box = page.scene.add_line_segments(
            "/selection", np.zeros((12, 2, 3)), (255, 170, 0), thickness=2.0, thickness_units="screen", visible=False
        )
        self._handles = page.scene.add_transform_controls("/handles", 150, fixed=True, depth_test=False, visible=False)
        self._held: tuple[Model, Pose] | None = None
        self._followed: tuple[str, Array] | None = None
        self._box_corners = np.zeros((2, 3))

        @self._handles.on_update
        async def _(event: Any) -> None:
            position, wxyz = self._handles.position, self._handles.wxyz
            page.later(lambda: self._drag(Pose(position, wxyz), released=event.phase == "end"))

    def rebuild(self) -> None:
        self._held = None

    def refresh(self) -> None:
        part, model = selection(self.page), selected_model(self.page)
        self._box.visible = part is not None
        self._handles.visible = model is not None and self._inspector.movable.value
        if self._held:
            self._held[0].set_pose(self._held[1])
        elif model and self._handles.visible:
            self._handles.position, self._handles.wxyz = model.pose.xyz, model.pose.wxyz
        if part:
            pose, small = part.pose, np.array([[-0.03] * 3, [0.03] * 3])
            bodily = isinstance(part, Model | Link)
            box = self.page.browser_scene.box_round(_drawn_links(self.page, part), pose) if bodily else small
            if np.abs(box - self._box_corners).max() > 1e-3:
                self._box_corners, self._box.points = box, link_meshes.edges(box).astype(np.float32)
            self._box.position, self._box.wxyz = pose.xyz, pose.wxyz
        self._follow(part if part and self._inspector.followed.value and not self._held else None)

    def _drag(self, pose: Pose, *, released: bool) -> None:
        model = selected_model(self.page)
        self._held = None
        if model:
            model.set_pose(pose)
            self._held = None if released else (model, pose)

    def _follow(self, part: Frame | Joint | None) -> None:
        earlier, self._followed = self._followed, (part.name, part.pose.position) if part else None
        if earlier and self._followed and earlier[0] == self._followed[0]:
            for client in self.page.server.get_clients().values():
                client.camera.position = client.camera.position + self._followed[1] - earlier[1]


class MouseSpring(Panel):
    """Ties a link to the pointer with a spring, while someone drags it with Ctrl held."""

    period = 1 / 30

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._grip: tuple[Link, Array] | None = None
        self._target = np.zeros(3)
        self._line = page.scene.add_line_segments(
            "/pull", np.zeros((1, 2, 3)), (230, 40, 40), thickness=3.0, thickness_units="screen", visible=False
        )
        page.browser_scene.on_drawn = self._make_draggable

    def rebuild(self) -> None:
        if self._grip and self._grip[0].name not in self.page.layout.link_index:
            self._grip = None

    def refresh(self) -> None:
        self._line.visible = self._grip is not None
        if self._grip:
            link, point = self._grip
            held = link.pose.apply(point)
            pull = _PULL_RATE**2 * (self._target - held) - 2 * _PULL_RATE * link.linear_velocity
            pull *= min(1.0, _HARDEST_PULL / (float(np.linalg.norm(pull)) or 1.0))
            mass = self.sim.model(link.name.partition("::")[0]).mass
            link.apply_wrench(mass * pull, point=point, duration=_PUSH_SECONDS, name="viewer")
            anchor = anchor_of(held)
            self._line.position, self._line.points = (
                anchor,
                np.array([[held - anchor, self._target - anchor]], np.float32),
            )

    def _make_draggable(self, drawn: DrawnLink, layer: str, node: GlbHandle) -> None:
        async def dragged(event: Any) -> None:
            self.page.later(lambda: self._drag(drawn.link.name, event))

        if layer in (SOLID, SEE_THROUGH) and not drawn.link.static:
            node.on_drag("left", modifier="cmd/ctrl")(dragged)

    def _drag(self, name: str, event: Any) -> None:
        link, self._target = self.sim.link(name), np.array(event.end_position)
        if event.phase == "start":
            self._grip = (link, link.pose.inverse().apply(event.start_position))
        elif event.phase == "end":
            self._grip = None
            link.apply_wrench(name="viewer")


def _facts(part: Model | Link | Joint | Sensor) -> Iterator[tuple[str, str]]:
    yield type(part).__name__, part.name
    if isinstance(part, Joint):
        unit, effort = ("m", "N") if part.type == "prismatic" else ("rad", "N m")
        yield "Type", part.type
        yield "Parent", part.parent.name if part.parent else "world"
        yield "Child", part.child.name if part.child else "world"
        if part.description.axes:
            yield "Position", markup.numbers([part.position], unit)
            yield "Velocity", markup.numbers([part.velocity], f"{unit}/s")
            yield "Effort", markup.numbers([part.effort], effort)
            yield "Limits", markup.numbers(part.limits, unit)
        return
    yield "Position", markup.numbers(part.pose.xyz, "m")
    yield "Roll, pitch, yaw", markup.numbers(part.pose.rpy, "rad")
    if isinstance(part, Sensor):
        yield "Type", part.type
    elif part.static:
        yield "Mass", "static"
    else:
        yield "Velocity", markup.numbers(part.linear_velocity, "m/s")
        yield "Spin", markup.numbers(part.angular_velocity, "rad/s")
        yield "Mass", f"{part.mass:.4g} kg"


def _topics(sim: Simulation, part: str) -> Iterator[tuple[str, str]]:
    owners = {name for name in sim.plugins if f"{name}::".startswith(f"{part}::")}
    topics = sim.topics.items() if owners else ()
    if published := [name for name, each in topics if owners.intersection(each.publishers)]:
        yield "Publishes", " ".join(published)
    if heard := [name for name, each in topics if owners.intersection(each.subscribers)]:
        yield "Listens to", " ".join(heard)
