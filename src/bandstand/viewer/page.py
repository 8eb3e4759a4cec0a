"""`Page`, the state that the live viewer's panels share, and `Panel`, their base class."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from viser import GuiCheckboxHandle, ViserServer

from bandstand.core.simulation import Simulation
from bandstand.geometry.pose import Array
from bandstand.scene.layout import Layout
from bandstand.support.errors import InputError
from bandstand.viewer.controls import on_change
from bandstand.viewer.history import History
from bandstand.viewer.joint_hold import JointHold
from bandstand.viewer.scene import BrowserScene


class Page:
    """The simulation, the scene and the selection, with the way from viser's threads to the simulation's."""

    def __init__(self, sim: Simulation, server: ViserServer) -> None:
        self.sim, self.server, self.gui, self.scene = sim, server, server.gui, server.scene
        self.browser_scene = BrowserScene(server)
        self.selected = ""
        """The scoped name of the model, link, joint or sensor that is being inspected."""
        self.clicked: Array = np.zeros(3)
        """The last point of the world that was clicked."""
        self.click_tool: Callable[[Array, Array], object] | None = None
        """While there is one, it gets the origin and direction of each click's ray, and clicks select nothing."""
        self.history = History()
        self.joint_hold = JointHold(sim, self.tell)
        self._reported: set[str] = set()
        self.actions = 0
        """Counts what people have done, so that the page answers at once."""
        self.closed = False

    @property
    def layout(self) -> Layout:
        """The simulation's present layout."""
        return self.sim.runtime.layout

    @property
    def moment(self) -> tuple[int, int, int]:
        """A value that differs whenever anything that is shown may have changed."""
        return *self.sim.runtime.moment, self.actions

    def later(self, action: Callable[[], object]) -> None:
        """From any thread, have something done between two steps. If it is refused, the page says why."""

        def carry_out() -> None:
            if self.closed:
                return
            self.actions += 1
            try:
                action()
            except Exception as error:
                self.tell("Not done" if isinstance(error, InputError) else "Failed", str(error), "red")

        self.sim.runtime.control.submit(carry_out)

    def on_click(self, button: Any, action: Callable[[], object]) -> None:
        """Run `action` between two steps whenever someone presses a button."""
        button.on_click(lambda _: self.later(action))

    def on_key(self, label: str, key: Any, action: Callable[[], object], modifier: Any = None) -> None:
        """Run `action` between two steps whenever someone presses a key, or chooses `label` in the command palette."""
        self.gui.add_command(label, hotkey=key, modifier=modifier).on_trigger(lambda _: self.later(action))

    def on_change(self, control: Any, action: Callable[[Any], object]) -> None:
        """Run `action` on a control's new value, between two steps, whenever someone changes it."""
        on_change(self.later, control, action)

    def switch(self, label: str, hint: str | None = None) -> GuiCheckboxHandle:
        """Add a checkbox that a panel reads when it refreshes."""
        box = self.gui.add_checkbox(label, False, hint=hint)
        self.on_change(box, lambda _: None)
        return box

    @contextmanager
    def reporting_failures(self) -> Iterator[None]:
        """Turn an exception into a warning, once for each place, since a fault in the page must not end the run."""
        try:
            yield
        except Exception as error:
            if (place := "".join(traceback.format_tb(error.__traceback__))) not in self._reported:
                self._reported.add(place)
                logging.getLogger("bandstand").warning("part of the viewer failed: %s", error)
                self.tell("Part of the page failed", str(error), "red")

    def tell(self, title: str, text: str, color: Any = None) -> None:
        """Show a notification in every connected browser for ten seconds."""
        for client in self.server.get_clients().values():
            client.add_notification(title, text, auto_close_seconds=10, color=color)


class Panel:
    """A part of the page. It adds its controls to the open container when it is made."""

    period = 0.2
    """The least wall seconds between two refreshes. `RefreshBudget` gives a costly panel fewer."""

    def __init__(self, page: Page) -> None:
        self.page, self.sim, self.gui = page, page.sim, page.gui

    def rebuild(self) -> None:
        """Runs at the start, and when models, plugins or topics have come or gone."""

    def refresh(self) -> None:
        """Runs while a browser is connected, when anything may have changed."""

    def jumped(self) -> None:
        """Runs after a reset or a restore, either of which ends the page's commands."""

    def close(self) -> None:
        """Let go of the simulation."""
