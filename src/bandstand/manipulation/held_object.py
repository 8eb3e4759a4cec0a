"""Keeps track of what a gripper holds, and notices when it is dropped."""

from dataclasses import dataclass
from math import dist

from bandstand.core.plugin import Plugin
from bandstand.geometry.pose import Pose, Vector
from bandstand.manipulation.planning.scene import SEEN_NAME
from bandstand.manipulation.results import Drop, SeenObject

RATE = 200.0
_GONE = 0.05
"""The seconds without a touch after which an object has been dropped, and does not just rattle."""
_UNMOVED = 1e-4
"""In metres, and in the parts of a quaternion."""


@dataclass(slots=True)
class HeldObject:
    """The model in a gripper, if there is one, and the last drop."""

    object: str | None = None
    hand: tuple[str, ...] = ()
    """The links that hold it, the palm first."""
    palm_from_object: Pose | None = None
    """When they were last seen to touch."""
    width: float = 0.0
    lip: float = 0.0
    """How far the object may be from where it last touched, and still be held: a suction cup's reach."""
    untouched_since: float | None = None
    drop: Drop | None = None
    up: Vector = (0.0, 0.0, 1.0)
    """The direction, in the object's frame, that was up while it rested."""
    seen: SeenObject | None = None
    """Where it is believed to be in the hand's frame, if it is known only as a sensor has seen it."""


def up_in(pose: Pose) -> Vector:
    """Return the world's z axis in a frame."""
    x, y, z = pose.rotation[2].tolist()
    return (x, y, z)


class GraspMonitor(Plugin):
    """Watches a held object's contacts. As a plugin, it follows snapshots and resets."""

    state: HeldObject

    def setup(self) -> None:
        self.state = HeldObject()
        self.every(min(RATE, 1 / self.sim.step_size), self._watch)

    def take(self, name: str, hand: tuple[str, ...], width: float, lip: float) -> None:
        """Begin to watch a model that the links in `hand`, the palm first, have closed on.

        A remote robot may hold what the simulation lacks, which has `SEEN_NAME`.
        """
        self.state = HeldObject(name, hand, None, width, lip)
        if name != SEEN_NAME:
            pose = self.sim.model(name).pose
            self.state.palm_from_object = self.sim.link(hand[0]).pose.inverse() @ pose
            self.state.up = up_in(pose)

    def let_go(self) -> None:
        """Stop watching, without calling it a drop."""
        self.state = HeldObject(drop=self.state.drop)

    def world_changed(self) -> None:
        if self.state.object not in (*self.sim.runtime.layout.models, SEEN_NAME):
            self.let_go()

    def carry(self) -> None:
        """Move the object with the palm, in a simulation that only mirrors a robot."""
        state = self.state
        if state.object and state.palm_from_object:
            self.sim.model(state.object).set_pose(self.sim.link(state.hand[0]).pose @ state.palm_from_object)

    def note(self, time: float, *, touching: bool) -> None:
        """Record whether the hand touches the object at a time. Long enough without a touch is a drop."""
        state = self.state
        if touching or state.object is None:
            state.untouched_since = None
        elif state.untouched_since is None:
            state.untouched_since = time
        elif time - state.untouched_since >= _GONE:
            self.state = HeldObject(drop=Drop(state.object, state.untouched_since))

    def _watch(self) -> None:
        state, runtime = self.state, self.sim.runtime
        if state.object is None or state.palm_from_object is None:
            return
        placed, hand = runtime.layout.models[state.object], [runtime.layout.link_index[name] for name in state.hand]
        now = (
            runtime.engine.link_pose(hand[0]).inverse()
            @ runtime.engine.link_pose(placed.frame.link)
            @ placed.frame.pose
        )
        then = state.palm_from_object
        # Contacts cost far more to read than poses, and what has not moved in the hand has not left it.
        if max(dist(now.xyz, then.xyz), dist(now.wxyz, then.wxyz)) > _UNMOVED or state.untouched_since is not None:
            touching = any(contact.links[1] in placed.links for contact in runtime.engine.contacts(set(hand)))
            state.palm_from_object = now if touching else then
            self.note(self.sim.time, touching=touching or dist(now.xyz, then.xyz) < state.lip)
