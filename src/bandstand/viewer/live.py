"""The live viewer's page: lays out the panels, and decides when each is refreshed."""

from collections.abc import Callable
from time import monotonic, process_time

from viser import ViserServer

from bandstand.core.simulation import Simulation
from bandstand.viewer import markup
from bandstand.viewer.budget import RefreshBudget
from bandstand.viewer.page import Page, Panel
from bandstand.viewer.panels.building import BuildingPanel
from bandstand.viewer.panels.clock import ClockPanel
from bandstand.viewer.panels.driving import DrivingPanel
from bandstand.viewer.panels.editing import EditingPanel, HistoryPanel
from bandstand.viewer.panels.gizmos import HandGizmo, MouseSpring, SelectionGizmo
from bandstand.viewer.panels.inspector import InspectorPanel
from bandstand.viewer.panels.joints import ControllersPanel, JointsPanel
from bandstand.viewer.panels.outline import FindingsPanel, OutlinePanel
from bandstand.viewer.panels.overlays import ContactsPanel, PathsPanel, SoftBodiesPanel
from bandstand.viewer.panels.plugin_controls import PluginControlsPanel
from bandstand.viewer.panels.properties import PropertiesPanel
from bandstand.viewer.panels.sensing import ImagesPanel, MapsPanel, PointCloudsPanel
from bandstand.viewer.panels.topics import PlotsPanel, TopicsPanel
from bandstand.viewer.scene import add_layer_controls
from bandstand.viewer.viser_internals import add_script, stack_when_narrow

_FRAME = 1 / 30
_UNWATCHED = 0.5
"""The wall seconds between two looks while no browser is connected, so that one that comes late is not far behind."""


class _LinkPoses(Panel):
    """Moves the scene's links to where the engine has them."""

    period = _FRAME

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
        self._budget: RefreshBudget[Panel] = RefreshBudget()
        self._jumped = False
        sim.runtime.jump_watchers.append(self._note_jump)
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
        if (acted or self._jumped or now >= self._next_look) and not page.closed:
            watched = bool(page.server.get_clients())
            self._next_look = now + (_FRAME if watched else _UNWATCHED)
            self._follow_changes()
            self._refresh(self.panels if watched or acted else self.panels[:3], at_once=acted)

    def close_panels(self) -> None:
        """Release what the panels hold in the simulation, and drop any action that is still queued."""
        self.page.closed = True
        self.page.sim.runtime.jump_watchers.remove(self._note_jump)
        for panel in self.panels:
            panel.close()

    def _note_jump(self, _: int) -> None:
        """Plugins have yet to start again, so the panels hear of it at the next look."""
        self._jumped = True

    def _lay_out(self) -> None:
        page, gui, add = self.page, self.page.gui, self.panels.append
        add_script(page.server)
        gui.add_html(markup.STYLE)
        add(ClockPanel(page))
        add(SoftBodiesPanel(page))
        add(HistoryPanel(page))
        tabs = gui.add_tab_group()
        with tabs.add_tab("Control") as tab:
            add(DrivingPanel(page))
            add(JointsPanel(page))
            add(ControllersPanel(page))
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
            add(HandGizmo(page, inspector))
            add(MouseSpring(page))
            add(PropertiesPanel(page))
        with side.add_tab("Edit"):
            add(EditingPanel(page))
        with side.add_tab("Walls"):
            add(BuildingPanel(page))
        with side.add_tab("Findings"):
            add(FindingsPanel(page))
        side.dock_left()
        side.set_width(290)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(350)
        stack_when_narrow(page.server, side)

    def _follow_changes(self) -> None:
        sim, runtime = self.page.sim, self.page.sim.runtime
        if (drawn := (runtime.layout, dict(runtime.looks))) != self._drawn:
            self._drawn = drawn
            self.page.browser_scene.show(*drawn)
        if (parts := (runtime.structure, list(sim.runtime.channels), list(sim.plugins.values()))) != self._parts:
            self._parts = parts
            self._seen.clear()
            for panel in self.panels:
                with self.page.reporting_failures():
                    panel.rebuild()
        if self._jumped:
            self._jumped = False
            for panel in self.panels:
                with self.page.reporting_failures():
                    panel.jumped()

    def _refresh(self, panels: list[Panel], *, at_once: bool) -> None:
        moment, now = self.page.moment, monotonic()
        for panel in panels:
            if (at_once or now >= self._due[panel]) and (
                self._seen.get(panel) != moment or isinstance(panel, ClockPanel)
            ):
                began = process_time()  # cameras draw on several threads
                with self.page.reporting_failures():
                    panel.refresh()
                self._seen[panel] = moment
                self._due[panel] = now + self._budget.rest_after(panel, 0.9 * panel.period, process_time() - began)
