"""The controls that plugins add to the viewer, each with a method ``panel(self, panel)``."""

from collections.abc import Callable
from typing import Any

from bandstand.core.plugin import Plugin
from bandstand.core.plugin_errors import guarded
from bandstand.support.arguments import bounded, number
from bandstand.viewer import markup
from bandstand.viewer.controls import put
from bandstand.viewer.page import Page, Panel


class PluginPanel:
    """What a plugin's ``panel`` method is given. Every function is called between steps, on the simulation's thread.

    Those that return a value are called only while someone looks, so they must change nothing.
    """

    def __init__(self, page: Page, plugin: Plugin, updates: list[Callable[[], object]]) -> None:
        self._page, self._plugin, self._updates = page, plugin, updates

    def reading(self, label: str, get: Callable[[], object]) -> None:
        """Show a number or a text.

        Args:
            label: What stands beside it.
            get: Returns the present value.
        """
        row, read = self._page.gui.add_html(""), guarded(self._plugin, get)

        def update() -> None:
            value = read()
            row.content = markup.table([(str(label), f"{value:.6g}" if isinstance(value, float) else str(value))])

        self._updates.append(update)

    def button(self, label: str, action: Callable[[], object]) -> None:
        """Add a button.

        Args:
            label: What stands on it.
            action: Is called, with no arguments, when someone presses it.
        """
        self._page.on_click(self._page.gui.add_button(str(label)), guarded(self._plugin, action, may_refuse=True))

    def slider(
        self, label: str, lower: float, upper: float, get: Callable[[], float], set: Callable[[float], object]
    ) -> None:
        """Add a slider of about 200 steps.

        Args:
            label: What stands beside it.
            lower: The least value.
            upper: The greatest value.
            get: Returns the present value, which the slider follows.
            set: Is called with the new value when someone moves it.
        """
        lower = number(lower, f"the lower end of the slider {label!r}")
        upper = bounded(upper, f"the upper end of the slider {label!r}", above=lower)
        step = float(f"{(upper - lower) / 200:.0e}")
        slider = self._page.gui.add_slider(str(label), lower, upper, step, lower, marks=())
        self._bind(slider, lambda: min(max(float(get()), lower), upper), set)

    def checkbox(self, label: str, get: Callable[[], bool], set: Callable[[bool], object]) -> None:
        """Add a checkbox.

        Args:
            label: What stands beside it.
            get: Returns whether it is ticked at present.
            set: Is called with True or False when someone changes it.
        """
        self._bind(self._page.gui.add_checkbox(str(label), False), get, set)

    def _bind(self, control: Any, get: Callable[[], object], set: Callable[[Any], object]) -> None:
        read = guarded(self._plugin, get)
        self._page.on_change(control, guarded(self._plugin, set, may_refuse=True))
        self._updates.append(lambda: put(control, read()))


class PluginControlsPanel(Panel):
    """Keeps a folder of controls for each plugin that has a ``panel`` method."""

    def __init__(self, page: Page, tab: Any) -> None:
        super().__init__(page)
        self._tab = tab
        self._panels: dict[Plugin, tuple[Any, list[Callable[[], object]]]] = {}
        """For each plugin: its folder, and the functions that bring its controls up to date."""

    def rebuild(self) -> None:
        plugins: list[Any] = [each for each in self.sim.plugins.values() if callable(getattr(each, "panel", None))]
        for gone in self._panels.keys() - plugins:
            self._panels.pop(gone)[0].remove()
        for plugin in plugins:
            if plugin not in self._panels:
                with self._tab:
                    folder = self.gui.add_folder(plugin.name)
                updates: list[Callable[[], object]] = []
                self._panels[plugin] = (folder, updates)
                with folder, self.page.reporting_failures():
                    guarded(plugin, plugin.panel)(PluginPanel(self.page, plugin, updates))

    def refresh(self) -> None:
        for _, updates in self._panels.values():
            for update in updates:
                with self.page.reporting_failures():
                    update()
