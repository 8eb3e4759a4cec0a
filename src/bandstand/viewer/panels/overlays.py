"""The viewer's overlays of contacts and paths, and its drawing of soft bodies."""

from collections import deque

import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.soft_bodies import soft_bodies
from bandstand.scene.layout import WORLD_INDEX
from bandstand.support.errors import Findings
from bandstand.viewer.markers import COLORS, MarkerGroup
from bandstand.viewer.page import Page, Panel
from bandstand.viewer.soft_bodies import draw_soft_bodies

_MOST_CONTACTS = 400
_MOST_TRAILS, _LONGEST_TRAIL, _TRAIL_SPACING = 24, 1500, 0.03


class ContactsPanel(Panel):
    """Draws each contact point, and the strongest forces as arrows that grow with the root of the force."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._markers = MarkerGroup(page.scene, "contacts")
        self._wanted = page.switch("Contacts", "An arrow is 0.1 m long at 1 N, and 1 m at 100 N")

    def refresh(self) -> None:
        with self._markers.frame():
            contacts = self.sim.contacts() if self._wanted.value else []
            if contacts:
                places = np.array([each.position for each in contacts])
                forces = np.array([-each.force if self.sim.link(each.link).static else each.force for each in contacts])
                sizes = np.linalg.norm(forces, axis=1)
                self._markers.points("points", places, (255, 40, 200), 0.025)
                strongest = np.argsort(-sizes)[: min(_MOST_CONTACTS, int((sizes > 0.1).sum()))]
                lengths = np.minimum(0.1 * np.sqrt(sizes[strongest]), 2.0)
                arrows = forces[strongest] * (lengths / sizes[strongest])[:, None]
                self._markers.arrows("forces", places[strongest], places[strongest] + arrows, (255, 40, 200))


class PathsPanel(Panel):
    """Draws where each model has been since this was switched on, and the plans on topics of ``nav_msgs/Path``."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._markers = MarkerGroup(page.scene, "paths")
        self._wanted = page.switch("Paths", "Where models have been, and any nav_msgs/Path")
        self._trails: dict[str, deque[Array]] = {}
        self._links: list[int] = []
        """The link that each model's frame moves with."""
        self._marked = np.zeros((0, 3))
        """Where each of those links was when its trail last grew."""
        self._plans: list[str] = []

    def rebuild(self) -> None:
        models = self.page.layout.models
        names = [name for name in self.sim.models if models[name].frame.link != WORLD_INDEX]
        self._trails = {name: self._trails.get(name) or deque(maxlen=_LONGEST_TRAIL) for name in names}
        self._links, self._marked = [models[name].frame.link for name in names], np.full((len(names), 3), np.inf)
        topics = self.sim.topics.items()
        self._plans = [topic for topic, about in topics if about.type and about.type.ros_type == "nav_msgs/msg/Path"]

    def refresh(self) -> None:
        with self._markers.frame():
            if not self._wanted.value:
                self.jumped()
                return
            self._extend_trails()
            trails = [(name, trail) for name, trail in self._trails.items() if len(trail) > 1][:_MOST_TRAILS]
            for number, (name, trail) in enumerate(trails):
                self._markers.path(f"model {name}", np.array(trail), COLORS[number % len(COLORS)])
            for topic in self._plans:
                if plan := self.sim.read(topic):
                    places = (each.pose.position for each in plan.poses)
                    self._markers.path(topic, np.array([(at.x, at.y, at.z + 0.02) for at in places]), (0, 170, 90))

    def jumped(self) -> None:
        self._marked[:] = np.inf
        for trail in self._trails.values():
            trail.clear()

    def _extend_trails(self) -> None:
        places, names = self.sim.runtime.engine.link_poses()[0][self._links], list(self._trails)
        for index in np.flatnonzero(np.linalg.norm(places - self._marked, axis=1) > _TRAIL_SPACING):
            self._marked[index], trail = places[index], self._trails[names[index]]
            place = self.sim.model(names[index]).pose.position + np.array((0, 0, 0.02))
            if not trail or (place != trail[-1]).any():
                trail.append(place)


class SoftBodiesPanel(Panel):
    """Draws a rope as a line, and any other soft body as its outer surface. It has no controls."""

    period = 1 / 30

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._markers = MarkerGroup(page.scene, "soft")
        self._counts: dict[str, tuple[int, ...]] = {}

    def rebuild(self) -> None:
        self._counts = {name: each.body.count for name, each in soft_bodies(self.page.layout, Findings()).items()}
        self.refresh()

    def refresh(self) -> None:
        grids = {name: self.sim.model(name).points.reshape(*count, 3) for name, count in self._counts.items()}
        draw_soft_bodies(self._markers, grids)
