"""The viewer's panels for joints: a slider for each, and a switch for each controller."""

from functools import partial
from math import isfinite, pi

from viser import GuiCheckboxHandle, GuiSliderHandle

from bandstand.core.handles.joint import Joint
from bandstand.viewer import markup
from bandstand.viewer.controllers import ManagerClient, managers
from bandstand.viewer.controls import NOTHING, offer, put
from bandstand.viewer.page import Page, Panel

_SLIDING = ("revolute", "continuous", "prismatic", "screw")


class JointsPanel(Panel):
    """A slider for each joint of one model.

    A slider follows its joint until it is moved, and then commands it. In a pause, it also puts the joint there.
    """

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._sliders: dict[str, GuiSliderHandle[float]] = {}
        self._sent: dict[str, float] = {}
        """The last target that each slider gave."""
        self._hold, self._selected = page.joint_hold, ""
        self._folder = self.gui.add_folder("Joints")
        with self._folder:
            self._model = self.gui.add_dropdown("Model", [NOTHING])
            page.on_click(self.gui.add_button("Release joints", order=1e9, color="gray"), self._hold.release)
        self._none = self.gui.add_html(markup.note("No model has a joint that moves."))
        page.on_change(self._model, lambda _: self._fill())

    def rebuild(self) -> None:
        jointed = [name for name in self.sim.models if self._movable(name)]
        offer(self._model, jointed)
        self._folder.visible, self._none.visible = bool(jointed), not jointed
        self._hold.forget_lost()
        self._fill()

    def refresh(self) -> None:
        self._hold.forget_lost()
        if self._selected != self.page.selected:
            self._selected = self.page.selected
            if (model := self._selected.partition("::")[0]) in self._model.options and model != self._model.value:
                put(self._model, model)
                self._fill()
        self._sent = dict(self._sent.items() & self._hold.targets.items())
        for name, slider in self._sliders.items():
            if name not in self._sent:
                put(slider, _shown(self.sim.joint(name)))

    def jumped(self) -> None:
        self._hold.restart_controllers()

    def close(self) -> None:
        with self.page.reporting_failures():
            self._hold.restart_controllers()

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
        self._hold.move({joint.name: position})
        self._sent[joint.name] = position


class ControllersPanel(Panel):
    """A checkbox for each loaded controller, which is ticked while it is active."""

    period = 0.5

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._folder = self.gui.add_folder("Controllers", visible=False)
        self._boxes: dict[tuple[str, str], GuiCheckboxHandle] = {}

    def refresh(self) -> None:
        running = managers(self.sim)
        loaded = {(each.prefix, name): (each, state) for each in running for name, state in each.controllers().items()}
        for key in self._boxes.keys() - loaded.keys():
            self._boxes.pop(key).remove()
        for (prefix, name), (manager, state) in loaded.items():
            if (prefix, name) not in self._boxes:
                with self._folder:
                    box = self._boxes[prefix, name] = self.gui.add_checkbox("", False, hint=state.type)
                self.page.on_change(box, partial(self._switch, prefix, name))
            label = f"{manager.model}: {name}" if len(running) > 1 else name
            self._boxes[prefix, name].label = label.replace("_", "_\u200b")  # so that it wraps between words
            put(self._boxes[prefix, name], state.state == "active")
        self._folder.visible = bool(loaded)

    def _switch(self, prefix: str, name: str, active: bool) -> None:
        manager = ManagerClient(self.sim, prefix)
        (manager.activate if active else manager.deactivate)([name])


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
