"""What the viewer draws in the scene for the selection, and the ways to move a model or an arm with the pointer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from viser import FrameHandle, GlbHandle, TransformControlsHandle

from bandstand.core.handles.group import JointGroup
from bandstand.core.handles.link import Link
from bandstand.core.handles.model import Model
from bandstand.geometry.pose import Array, Pose
from bandstand.viewer import edits, link_meshes
from bandstand.viewer.page import Page, Panel
from bandstand.viewer.panels.inspector import PUSH_SECONDS, InspectorPanel, drawn_links, selected_model, selection
from bandstand.viewer.precision import anchor_of
from bandstand.viewer.reaching import chain_to, hand_of, reach
from bandstand.viewer.scene import SEE_THROUGH, SOLID, DrawnLink
from bandstand.viewer.viser_internals import set_pose

_PULL_RATE = 6.0
"""The natural frequency, in rad/s, of the critically damped spring that pulls a model to the pointer."""
_HARDEST_PULL = 30.0
"""In m/s²."""


def _add_handles(page: Page, name: str, size: int, drag: Callable[..., object]) -> TransformControlsHandle:
    """Add arrows and rings, `size` pixels across. `drag` gets their pose, and whether they have been `released`."""
    handles = page.scene.add_transform_controls(name, size, fixed=True, depth_test=False, visible=False)

    @handles.on_update
    async def _(event: Any) -> None:
        page.later(partial(drag, Pose(handles.position, handles.wxyz), released=event.phase == "end"))

    return handles


class SelectionGizmo(Panel):
    """Draws the box round the selection and the handles that drag it, and has the camera follow it."""

    period = 1 / 30

    def __init__(self, page: Page, inspector: InspectorPanel) -> None:
        super().__init__(page)
        self._inspector = inspector
        self._box = page.scene.add_line_segments(
            "/selection", np.zeros((12, 2, 3)), (255, 170, 0), thickness=2.0, thickness_units="screen", visible=False
        )
        self._handles = _add_handles(page, "/handles", 150, self._drag)
        self._held: tuple[Model, Pose] | None = None
        self._followed: tuple[DrawnLink, FrameHandle] | None = None
        self._box_corners = np.zeros((2, 3))

    def rebuild(self) -> None:
        self._held = None

    def refresh(self) -> None:
        part, model = selection(self.page), selected_model(self.page)
        self._box.visible = part is not None
        self._handles.visible = model is not None and self._inspector.movable.value
        if self._held:
            self._held[0].set_pose(self._held[1])
        elif model and self._handles.visible:
            set_pose(self._handles, model.pose)
        if part:
            pose, small = part.pose, np.array([[-0.03] * 3, [0.03] * 3])
            bodily = isinstance(part, Model | Link)
            box = self.page.browser_scene.box_round(drawn_links(self.page, part), pose) if bodily else small
            if np.abs(box - self._box_corners).max() > 1e-3:
                self._box_corners, self._box.points = box, link_meshes.edges(box).astype(np.float32)
            set_pose(self._box, pose)
        followed = part and self._inspector.followed.value and not self._held
        self._follow(drawn_links(self.page, part) if followed else [])

    def _drag(self, pose: Pose, *, released: bool) -> None:
        model, begun, self._held = selected_model(self.page), self._held, None
        if model:
            reverse = edits.move(self.sim, model.name, pose)
            if not begun:
                self.page.history.record(f"move {model.name}", reverse)
            self._held = None if released else (model, pose)

    def _follow(self, links: list[DrawnLink]) -> None:
        """Hang the node that ``page.js`` keeps in the middle of the view on the largest of some links."""
        largest = max(links, key=lambda drawn: np.prod(drawn.box[1] - drawn.box[0]), default=None)
        if self._followed and self._followed[0] is not largest:
            (drawn, node), self._followed = self._followed, None
            drawn.is_followed = False
            if drawn in self.page.browser_scene.links.values():  # otherwise it has gone with its link
                node.remove()
        if largest and not self._followed:
            largest.is_followed = True
            largest.place()
            node = self.page.scene.add_frame(f"{largest.node.name}/follow", False, position=largest.box.mean(0))
            self._followed = (largest, node)


class HandGizmo(Panel):
    """Handles on an arm's hand, or on the selected link. The joints that carry it follow them as far as they can."""

    period = 1 / 30

    def __init__(self, page: Page, inspector: InspectorPanel) -> None:
        super().__init__(page)
        self._switch, self._handles = inspector.posable, _add_handles(page, "/arm_hand", 110, self._drag)
        self._switch.visible = False
        self._selected: str | None = None
        self._arm: tuple[Link, JointGroup] | None = None
        self._dragged = False
        self._goal: Pose | None = None
        """Where the handles have been dragged since the last refresh. Only the latest place is solved for."""

    def rebuild(self) -> None:
        self._selected = None

    def refresh(self) -> None:
        if self._selected != self.page.selected:
            self._selected, self._dragged, self._goal = self.page.selected, False, None
            part, layout = selection(self.page), self.page.layout
            name = (
                hand_of(layout, part.name) if isinstance(part, Model) else part.name if isinstance(part, Link) else ""
            )
            joints = [self.sim.joint(each) for each in chain_to(layout, name)] if name else []
            self._arm = (self.sim.link(name), JointGroup(joints)) if joints else None
            self._switch.visible = self._arm is not None
        self._handles.visible = self._arm is not None and self._switch.value
        if self._arm and self._handles.visible:
            (hand, group), hold, (goal, self._goal) = self._arm, self.page.joint_hold, (self._goal, None)
            start = np.array([hold.targets.get(*each) for each in zip(group.names, group.positions, strict=True)])
            if goal:
                start = reach(group, hand, goal, start)
                hold.move(dict(zip(group.names, start.tolist(), strict=True)))
                self.page.actions += 1  # in a pause, nothing else would have the links drawn again
            if not self._dragged:
                set_pose(self._handles, group.forward_kinematics(hand, start))

    def _drag(self, pose: Pose, *, released: bool) -> None:
        self._goal, self._dragged = pose, not released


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
            link.apply_wrench(mass * pull, point=point, duration=PUSH_SECONDS, name="viewer")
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
