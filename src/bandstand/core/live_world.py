"""The world as it runs: its layout, the engine that moves it, and what has to follow both."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar
from weakref import WeakValueDictionary

from bandstand.geometry.pose import Array
from bandstand.physics.engine import Engine
from bandstand.scene.layout import Layout
from bandstand.scene.mjcf_edits import report_mjcf_losses
from bandstand.support.errors import Findings, InputError
from bandstand.support.interruption import uninterrupted


class Follower(Protocol):
    """Something that is built from a layout and has to know where its links are, such as a ray caster."""

    def move(self, positions: Array, quaternions: Array) -> None:
        """Take every link's position (n×3) and quaternion (n×4) in the world."""


F = TypeVar("F", bound=Follower)

Looks = dict[tuple[str, str], Any]


class Unavailable:
    """Stands where an engine was, and answers every use with the reason."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise InputError(self._reason)


class LiveWorld:
    """The layout and its engine, with the handles, claims and followers that must change when they do."""

    def __init__(self, layout: Layout, engine: type[Engine], findings: Findings, seed: int) -> None:
        self.layout, self.seed = layout, seed
        self.structure = layout.world
        """The description as it was when its parts last changed, without the edits of parameters since."""
        self.findings = findings
        self.engine = engine(layout, findings)
        self._report_mjcf(layout, findings)
        self.step_ns = round(layout.world.physics.step * 1e9)
        self.closed = False
        self.edits = 0
        """Counts the changes other than steps. With the step, it tells whether anything may have moved."""
        self.handles: WeakValueDictionary[tuple[type, str], Any] = WeakValueDictionary()
        self.claims: dict[str, tuple[Any, Callable[[], str | None]]] = {}
        """For a joint's name: the plugin that may claim it, and what tells who holds it now."""
        self.instruments: dict[str, Any] = {}
        """For a sensor's name: the plugin that measures for it, whose class the core does not know."""
        self.looks: Looks = {}
        """Lights and materials that differ from the description, by kind and scoped name. A reset clears them."""
        self.jump_watchers: list[Callable[[int], object]] = []
        """Each is called after a reset or a restore, with the step from which the clock jumped."""
        self.on_change: Callable[[], None] = lambda: None
        """Called when the layout has changed."""
        self._followers: dict[Hashable, tuple[Any, tuple[int, int]]] = {}

    @property
    def time_ns(self) -> int:
        """Simulated nanoseconds since the start."""
        return self.engine.steps * self.step_ns

    @property
    def moment(self) -> tuple[int, int]:
        """A value that differs whenever anything may have moved or changed."""
        return self.engine.steps, self.edits

    def change_to(self, layout: Layout, findings: Findings) -> None:
        """Add and remove models. Those that stay keep their state and their handles."""
        self.engine.rebuild(layout, findings)
        self._report_mjcf(layout, findings)
        self.layout, self.structure = layout, layout.world
        self._followers.clear()
        self._rebind()
        self.on_change()

    @uninterrupted
    def retune(self, layout: Layout) -> None:
        """Change parameters, such as masses, surfaces, axes or gravity. The parts stay the same."""
        self.engine.rebuild(layout, self.findings)
        if self._followers and _reshaped(self.layout, layout):
            self._followers.clear()
        self.layout = layout
        self._rebind()
        self.on_change()

    def follower(self, key: Hashable, make: Callable[[Layout, Findings], F]) -> F:
        """Return the one follower for a key, made when first needed and moved to the present."""
        follower, moved_at = self._followers.get(key) or (make(self.layout, self.findings), None)
        now = self.moment
        if moved_at != now:
            follower.move(*self.engine.link_poses())
            self._followers[key] = (follower, now)
        return follower

    def save(self) -> object:
        return self.engine.save(), dict(self.looks), self.seed

    def load(self, saved: Any) -> None:
        state, looks, self.seed = saved
        self.engine.load(state)
        self.looks = dict(looks)
        self.edits += 1

    def reset(self, steps: int = 0) -> None:
        self.engine.reset(steps)
        self.looks = {}
        self.edits += 1

    def close(self) -> None:
        """Let go of the engine. Every later use of it, or of a handle, is an `InputError`."""
        self.closed = True
        self.engine = Unavailable("the simulation is closed.")
        self._followers.clear()
        self._rebind()

    def _report_mjcf(self, layout: Layout, findings: Findings) -> None:
        if not hasattr(self.engine, "mjcf"):
            report_mjcf_losses(layout.world.models, "on this engine", findings)

    def _rebind(self) -> None:
        self.edits += 1
        for handle in list(self.handles.values()):
            handle._bind()


def _reshaped(old: Layout, new: Layout) -> bool:
    changed = [(one.link, two.link) for one, two in zip(old.links, new.links, strict=True) if one.link is not two.link]
    return any(
        [each.shape for each in one.collisions] != [each.shape for each in two.collisions] for one, two in changed
    )
