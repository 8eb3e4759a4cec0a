"""The viewer's panels for teleoperation: velocity commands to a drive, and a slider for each joint."""

from collections.abc import Callable
from functools import partial
from math import isfinite, pi

from viser import GuiSliderHandle, Icon

from bandstand.core.handles.joint import Joint
from bandstand.support.errors import InputError
from bandstand.viewer import markup
from bandstand.viewer.controls import NOTHING, offer, put
from bandstand.viewer.page import Page, Panel

_REPEAT = 10.0
"""How often a command is sent again, in Hz of simulated time, since many drives time out."""
_TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
_KEYS = {
    "I": ("Drive faster", 0, 0.1),
    "M": ("Drive slower", 0, -0.1),
    "J": ("Turn more to the left", 1, 0.25),
    "L": ("Turn more to the right", 1, -0.25),
}
_SLIDING = ("revolute", "continuous", "prismatic", "screw")


class DrivingPanel(Panel):
    """Publishes a twist from sliders and keys, on a topic that a plugin hears. It is silent until touched."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._steps = 0
        self._folder = self.gui.add_folder("Drive")
        with self._folder:
            self._topic = self.gui.add_dropdown("Topic", [NOTHING])
            self._sliders = (
                self.gui.add_slider("Forward, m/s", -2.0, 2.0, 0.01, 0.0, marks=(), hint="Keys I and M"),
                self.gui.add_slider("Turn, rad/s", -3.0, 3.0, 0.01, 0.0, marks=(), hint="Keys J and L"),
                self.gui.add_slider("Left, m/s", -2.0, 2.0, 0.01, 0.0, marks=(), hint="For drives that go sideways"),
            )
            page.on_click(self.gui.add_button("Stop", icon=Icon.HAND_STOP, hint="Key K"), self._stop)
        self._driven = ""
        for slider in self._sliders:
            page.on_change(slider, lambda _: self._send())
        page.on_change(self._topic, lambda _: self._let_go())
        for key, (label, index, change) in _KEYS.items():
            self._bind(label, key, partial(self._nudge, index, change))
        self._bind("Stop driving", "K", self._stop)

    def rebuild(self) -> None:
        topics = self.sim.topics.items()
        heard = [name for name, each in topics if each.subscribers and each.type and each.type.ros_type in _TWISTS]
        offer(self._topic, heard)
        self._folder.visible = bool(heard)
        if self._driven and self._driven not in heard:
            self._forget()

    def refresh(self) -> None:
        if self.sim.steps < self._steps:  # a reset ends every command
            self._forget()
        self._steps = self.sim.steps

    def _bind(self, label: str, key: str, action: Callable[[], None]) -> None:
        self.gui.add_command(label, hotkey=key).on_trigger(lambda _: self.page.later(action))  # type: ignore[arg-type]

    def _nudge(self, index: int, change: float) -> None:
        slider = self._sliders[index]
        put(slider, min(max(round(slider.value + change, 2), slider.min), slider.max))
        self._send()

    def _stop(self) -> None:
        self._forget()
        self._send()

    def _let_go(self) -> None:
        """Stop the robot that was being driven, as another is chosen."""
        if self._driven:
            self._publish(self._driven, 0.0, 0.0, 0.0)
        self._forget()

    def _forget(self) -> None:
        self._driven = ""
        for slider in self._sliders:
            put(slider, 0.0)

    def _send(self) -> None:
        if self._topic.value == NOTHING:
            raise InputError("no plugin listens for a Twist, so there is nothing to drive.")
        self._driven = self._topic.value
        self._publish(self._driven, *(slider.value for slider in self._sliders))

    def _publish(self, topic: str, forward: float, turn: float, left: float) -> None:
        """A stop is sent once, which leaves the topic to whoever else drives."""
        twist = {"linear": {"x": forward, "y": left}, "angular": {"z": turn}}
        kind = self.sim.topics[topic].type
        message = {"twist": twist} if kind and kind.ros_type.endswith("Stamped") else twist
        self.sim.publish(topic, message, rate=_REPEAT if forward or turn or left else None)


class JointsPanel(Panel):
    """A slider for each joint of one model.

    A slider follows its joint until it is moved, and then commands it. In a pause, it also puts the joint there.
    """

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._sliders: dict[str, GuiSliderHandle[float]] = {}
        self._held: set[str] = set()
        self._steps, self._selected = 0, ""
        self._folder = self.gui.add_folder("Joints")
        with self._folder:
            self._model = self.gui.add_dropdown("Model", [NOTHING])
            page.on_click(self.gui.add_button("Release joints", order=1e9, color="gray"), self._release)
        self._none = self.gui.add_html(markup.note("No model has a joint that moves."))
        page.on_change(self._model, lambda _: self._fill())

    def rebuild(self) -> None:
        jointed = [name for name in self.sim.models if self._movable(name)]
        offer(self._model, jointed)
        self._folder.visible, self._none.visible = bool(jointed), not jointed
        self._held &= self.page.layout.joint_index.keys()
        self._fill()

    def refresh(self) -> None:
        if self.sim.steps < self._steps:
            self._held.clear()
        self._steps = self.sim.steps
        if self._selected != self.page.selected:
            self._selected = self.page.selected
            if (model := self._selected.partition("::")[0]) in self._model.options and model != self._model.value:
                put(self._model, model)
                self._fill()
        for name, slider in self._sliders.items():
            if name not in self._held:
                put(slider, _shown(self.sim.joint(name)))

    def _movable(self, model: str) -> dict[str, Joint]:
        joints = self.sim.model(model).joints.items()
        return {name: each for name, each in joints if each.type in _SLIDING and not each.description.axes[0].mimic}

    def _fill(self) -> None:
        while self._sliders:
            self._sliders.popitem()[1].remove()
        with self._folder:
            for label, joint in ({} if self._model.disabled else self._movable(self._model.value)).items():
                lower, upper = _travel(joint)
                if lower < upper:
                    slider = self.gui.add_slider(label, lower, upper, 0.001, _shown(joint), marks=(), hint=label)
                    self.page.on_change(slider, partial(self._move, joint))
                    self._sliders[joint.name] = slider

    def _move(self, joint: Joint, position: float) -> None:
        position += round((joint.position - position) / (2 * pi)) * 2 * pi if _is_endless(joint) else 0.0
        joint.command(position=position, max_velocity=0.5 if joint.type == "prismatic" else 3.0)
        self._held.add(joint.name)
        if self.sim.runtime.control.paused:
            joint.set_position(position)

    def _release(self) -> None:
        while self._held:
            self.sim.joint(self._held.pop()).release()


def _is_endless(joint: Joint) -> bool:
    return joint.type in ("revolute", "continuous") and joint.limits[1] - joint.limits[0] > 1e3


def _travel(joint: Joint) -> tuple[float, float]:
    reach = 1.0 if joint.type == "prismatic" else 3.142
    lower, upper = (limit if isfinite(limit) and abs(limit) < 500 else None for limit in joint.limits)
    lower = min(-reach, (upper or 0.0) - reach) if lower is None else lower
    return lower, max(reach, lower + reach) if upper is None else upper


def _shown(joint: Joint) -> float:
    lower, upper = _travel(joint)
    position = (joint.position + pi) % (2 * pi) - pi if _is_endless(joint) else joint.position
    return min(max(round(position, 3), lower), upper)
