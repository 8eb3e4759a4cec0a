"""The viewer's panel for simulated time: pause, step, reset and speed."""

from collections import deque
from time import monotonic

from viser import Icon

from bandstand.viewer import markup
from bandstand.viewer.controls import offer, put
from bandstand.viewer.page import Page, Panel

FASTEST = "As fast as possible"
_RATES = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0)
_STRIDES = {"Step": 0.0, "+0.1 s": 0.1, "+1 s": 1.0}


class ClockPanel(Panel):
    """Shows the time and the measured real-time factor, with the controls of the run's pace."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._control = page.sim.runtime.control
        self._history: deque[tuple[float, int]] = deque(maxlen=12)
        self._readout = self.gui.add_html(markup.clock(self.sim.time, ""))
        self._pause = self.gui.add_button("Pause", icon=Icon.PLAYER_PAUSE, hint="Space")
        strides = self.gui.add_button_group("Time", (*_STRIDES, "Reset"))
        self._speed = self.gui.add_dropdown("Speed", [FASTEST])
        page.on_click(self._pause, self._toggle)
        page.on_change(self._speed, self._set_speed)
        page.on_change(strides, lambda choice: self.sim.reset() if choice == "Reset" else self._step(_STRIDES[choice]))
        page.on_key("Pause or run", "space", self._toggle)
        page.on_key("Take one step", "N", lambda: self._step(0))

    def refresh(self) -> None:
        paused, rate = self._control.paused, self._control.rate
        self._history.append((monotonic(), self.sim.steps))
        (then, earlier), (now, steps) = self._history[0], self._history[-1]
        if paused or steps < earlier:
            self._history.clear()
        factor = max(steps - earlier, 0) * self.sim.step_size / (now - then or 1)
        pace = "paused" if paused else f"{factor:.2f}× real time" if factor else "waiting"
        self._readout.content = markup.clock(self.sim.time, pace)
        if self._pause.label != (label := "Run" if paused else "Pause"):
            self._pause.label, self._pause.icon = label, Icon.PLAYER_PLAY if paused else Icon.PLAYER_PAUSE
        offer(self._speed, [*dict.fromkeys(f"{each:g}×" for each in sorted((*_RATES, rate or 1.0))), FASTEST])
        put(self._speed, f"{rate:g}×" if rate else FASTEST)

    def _toggle(self) -> None:
        self._control.paused = not self._control.paused

    def _set_speed(self, choice: str) -> None:
        self._control.rate = None if choice == FASTEST else float(choice.removesuffix("×"))
        self._history.clear()

    def _step(self, seconds: float) -> None:
        self._control.paused = True
        self.sim.runtime.take_steps(max(round(seconds / self.sim.step_size), 1))  # `step` would wait out the pause
