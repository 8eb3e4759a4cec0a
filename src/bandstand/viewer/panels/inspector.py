"""The viewer's panel for the selected model, link, joint or sensor: its state, and what can be done to it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from viser import Icon

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.link import Link
from bandstand.core.handles.model import Model
from bandstand.core.handles.sensor import Sensor
from bandstand.core.simulation import Simulation
from bandstand.support.errors import InputError
from bandstand.viewer import edits, markup
from bandstand.viewer.controls import put
from bandstand.viewer.page import Page, Panel
from bandstand.viewer.scene import DrawnLink

_HELP = "Click something in the scene or the tree. Hold Ctrl or ⌘ and drag a loose body to pull it."
PUSH_SECONDS = 0.1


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


def links_of(part: object) -> list[Link]:
    """Return the links of a model, or the one that a link, joint or sensor stands for."""
    part = part.child if isinstance(part, Joint) else part.link if isinstance(part, Sensor) else part
    return list(part.links.values()) if isinstance(part, Model) else [part] if isinstance(part, Link) else []


def drawn_links(page: Page, part: object) -> list[DrawnLink]:
    """Return those links as the scene has them."""
    return [page.browser_scene.links[link.name] for link in links_of(part)]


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
            self.posable = page.switch("Drag the hand", "The arm's joints follow. Select a link to drag that instead.")
            self.followed = page.switch("Follow", "The camera keeps it in the middle")
            self._force = gui.add_vector3("Force, N", (0.0, 0.0, 0.0), step=0.1, hint="In the world's axes")
            self._push = gui.add_button(f"Push for {PUSH_SECONDS} s", icon=Icon.HAND_FINGER)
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
            put(self._force, (round(float(model.mass) / PUSH_SECONDS, 1), 0.0, 0.0))
            put(self._shown, any(drawn.node.visible for drawn in drawn_links(self.page, part)))
        self._selected = self.page.selected

    def _pick(self, origin: Any, direction: Any) -> None:
        """The first click selects a model, and the next the link under the pointer."""
        if self.page.click_tool:
            self.page.click_tool(np.array(origin), np.array(direction))
            return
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
        for drawn in drawn_links(self.page, selection(self.page)):
            drawn.node.visible = visible

    def _look(self, client: Any) -> None:
        client.camera.position, client.camera.look_at = self.page.browser_scene.viewpoint(
            drawn_links(self.page, selection(self.page)) or None
        )

    def _give_push(self) -> None:
        part, model = selection(self.page), selected_model(self.page)
        loose = [link for link in model.links.values() if not link.static] if model else []
        if not loose:
            raise InputError("select something that can move first.")
        link = part if isinstance(part, Link) else max(loose, key=lambda link: link.mass)
        link.apply_wrench(self._force.value, duration=PUSH_SECONDS, name="viewer")

    def _delete(self) -> None:
        if model := selected_model(self.page):
            self.page.history.record(f"delete {model.name}", edits.delete(self.sim, model.name))
            self.page.selected = ""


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
