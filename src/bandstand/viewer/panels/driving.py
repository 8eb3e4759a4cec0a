"""The viewer's panel for teleoperation, which sends velocity commands to a drive."""

from functools import partial

from viser import Icon

from bandstand.support.errors import InputError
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


class DrivingPanel(Panel):
    """Publishes a twist from sliders and keys, on a topic that a plugin hears. It is silent until touched."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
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
            page.on_key(label, key, partial(self._nudge, index, change))
        page.on_key("Stop driving", "K", self._stop)

    def rebuild(self) -> None:
        topics = self.sim.topics.items()
        heard = [name for name, each in topics if each.subscribers and each.type and each.type.ros_type in _TWISTS]
        offer(self._topic, heard)
        self._folder.visible = bool(heard)
        if self._driven and self._driven not in heard:
            self._forget()

    def jumped(self) -> None:
        self._forget()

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
