"""The live viewer's page: lays out the panels, and decides when each is refreshed."""

from collections.abc import Callable
from time import monotonic, thread_time

from viser import ViserServer

from bandstand.core.simulation import Simulation
from bandstand.viewer import markup
from bandstand.viewer.page import Page, Panel
from bandstand.viewer.panels.clock import ClockPanel
from bandstand.viewer.panels.driving import DrivingPanel, JointsPanel
from bandstand.viewer.panels.editing import EditingPanel
from bandstand.viewer.panels.inspector import InspectorPanel, MouseSpring, SelectionGizmo
from bandstand.viewer.panels.outline import FindingsPanel, OutlinePanel
from bandstand.viewer.panels.overlays import ContactsPanel, PathsPanel, SoftBodiesPanel
from bandstand.viewer.panels.plugin_controls import PluginControlsPanel
from bandstand.viewer.panels.sensing import ImagesPanel, MapsPanel, PointCloudsPanel
from bandstand.viewer.panels.topics import PlotsPanel, TopicsPanel
from bandstand.viewer.scene import add_layer_controls

_FRAME = 1 / 30
_UNWATCHED = 0.5
"""The wall seconds between two looks while no browser is connected, so that one that comes late is not far behind."""
_LONGEST_REST = 2.0


class _LinkPoses(Panel):
    """Moves the scene's links to where the engine has them."""

    period, share = _FRAME, 0.1

    def refresh(self) -> None:
        self.page.browser_scene.move(*self.sim.runtime.engine.link_poses())


class LivePage:
    """The panels, attached to a simulation's run control. It only queues messages, so it never waits for a browser."""

    def __init__(self, sim: Simulation, server: ViserServer, on_close: Callable[[], None]) -> None:
        page = self.page = Page(sim, server)
        self.close = on_close
        self._links = _LinkPoses(page)
        self.panels: list[Panel] = [self._links]
        self._lay_out()
        self._due = dict.fromkeys(self.panels, 0.0)
        self._seen: dict[Panel, object] = {}
        self._drawn: object = None
        self._parts: object = None
        self._next_look, self._actions = 0.0, -1
        self._follow_changes()
        self._links.refresh()
        page.browser_scene.frame_all()
        self._refresh(self.panels, at_once=True)

    def between_steps(self) -> None:
        """Refresh the panels that are due, or all of them at once if someone has just acted."""
        page, now = self.page, monotonic()
        acted, self._actions = page.actions != self._actions, page.actions
        if (acted or now >= self._next_look) and not page.closed:
            watched = bool(page.server.get_clients())
            self._next_look = now + (_FRAME if watched else _UNWATCHED)
            self._follow_changes()
            self._refresh(self.panels if watched or acted else self.panels[:3], at_once=acted)

    def close_panels(self) -> None:
        """Release what the panels hold in the simulation, and drop any action that is still queued."""
        self.page.closed = True
        for panel in self.panels:
            panel.close()

    def _lay_out(self) -> None:
        page, gui, add = self.page, self.page.gui, self.panels.append
        gui.add_html(markup.STYLE)
        add(ClockPanel(page))
        tabs = gui.add_tab_group()
        add(SoftBodiesPanel(page))
        with tabs.add_tab("Control") as tab:
            add(DrivingPanel(page))
            add(JointsPanel(page))
            add(PluginControlsPanel(page, tab))
        with tabs.add_tab("Show"):
            add_layer_controls(page.browser_scene, gui, page.on_change)
            for kind in (ContactsPanel, PathsPanel, PointCloudsPanel, MapsPanel, ImagesPanel):
                add(kind(page))
        with tabs.add_tab("Plot") as tab:
            add(PlotsPanel(page, tab))
        with tabs.add_tab("Topics"):
            add(TopicsPanel(page))
        side = gui.add_panel()
        with side.add_tab("World"):
            add(OutlinePanel(page))
            gui.add_divider()
            add(inspector := InspectorPanel(page))
            add(SelectionGizmo(page, inspector))
            add(MouseSpring(page))
        with side.add_tab("Edit"):
            add(EditingPanel(page))
        with side.add_tab("Findings"):
            add(FindingsPanel(page))
        side.dock_left()
        side.set_width(290)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(350)

    def _follow_changes(self) -> None:
        sim, runtime = self.page.sim, self.page.sim.runtime
        if (
            drawn := (
                runtime.layout,
                {key: look for key, look in runtime.looks.items() if key[0] in ("visual", "ambience")},
            )
        ) != self._drawn:
            self._drawn = drawn
            self.page.browser_scene.show(*drawn)
        if (parts := (runtime.structure, list(sim.runtime.channels), list(sim.plugins.values()))) != self._parts:
            self._parts = parts
            self._seen.clear()
            for panel in self.panels:
                with self.page.reporting_failures():
                    panel.rebuild()

    def _refresh(self, panels: list[Panel], *, at_once: bool) -> None:
        moment, now = self.page.moment, monotonic()
        for panel in panels:
            if (at_once or now >= self._due[panel]) and (
                self._seen.get(panel) != moment or isinstance(panel, ClockPanel)
            ):
                began = thread_time()
                with self.page.reporting_failures():
                    panel.refresh()
                self._seen[panel] = moment
                self._due[panel] = now + max(
                    0.9 * panel.period, min((thread_time() - began) / panel.share, _LONGEST_REST)
                )
