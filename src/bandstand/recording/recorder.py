"""`bandstand.record`, which writes a simulation's topics, TF and scene to an MCAP file as it runs."""

import atexit
import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, Self

import numpy as np

from bandstand.core.bus import USER, Channel, Subscription
from bandstand.core.scheduler import Cadence, Phase
from bandstand.core.simulation import Simulation
from bandstand.core.topic_names import absolute
from bandstand.messages import Message, String, TFMessage, Time, cdr
from bandstand.messages.classes import message_class
from bandstand.messages.definitions import definition_text, type_name
from bandstand.physics.soft_bodies import soft_bodies
from bandstand.recording.destination import Destination
from bandstand.recording.provenance import InputFiles, about, described_files
from bandstand.recording.reading import ABOUT, FORMAT, INPUTS, JUMPS, POSES, SCENE, SOFT_POINTS
from bandstand.recording.scenes import RecordedScene, SceneWriter
from bandstand.recording.transforms import TransformTree, sensor_frames, trees
from bandstand.recording.writing import LARGEST_CHUNK, McapWriter
from bandstand.scene.layout import Layout
from bandstand.support.arguments import bounded
from bandstand.support.errors import Findings, InputError, SimulationError, suggest
from bandstand.support.file_guard import guarding_files, note_inputs
from bandstand.support.storage import reserve_outputs

RATE = 20.0
"""In Hz, as ``robot_state_publisher`` has it."""
CLOCK = "/clock"

_LONGEST_UNSAVED_NS = 800_000_000
_LONGEST_UNSAVED_WALL = 0.5
_FOREVER = "{sec: 9223372036, nsec: 854775807}"
# Durability 1 is transient local, and 2 is volatile. Every release of rosbag2 reads these numbers.
_QOS = (
    f"- {{history: 1, depth: 10, reliability: 1, durability: DURABILITY, deadline: {_FOREVER}, lifespan: {_FOREVER}, "
    f"liveliness: 1, liveliness_lease_duration: {_FOREVER}, avoid_ros_namespace_conventions: false}}"
)


class _FileChannel(NamedTuple):
    """A channel of the file, and the encoder of its type."""

    number: int
    encode: Callable[[Any], bytes]


@guarding_files()
def record(
    sim: Simulation,
    path: str | Path,
    *,
    topics: Iterable[str] | str | None = None,
    skip: Iterable[str] | str = (),
    rate: float = RATE,
    notes: Mapping[str, object] | None = None,
    force: bool = False,
) -> "Recorder":
    """Record a simulation as an MCAP file, until the result or the simulation is closed. It changes no result.

    Args:
        sim: What `load` returned.
        path: The file to write, whose name ends in ``.mcap``. Missing folders are made.
        topics: Names, or patterns with ``*``. By default all, with those that appear later.
        skip: Names or patterns to leave out.
        rate: How often the links' poses, ``/tf`` of joints and ``/clock`` are written, in Hz of simulated time.
        notes: Text of your own, to keep beside the versions and the seed.
        force: Replace the file if it exists. It stays until the new one is finished, and for good if the run fails.

    Returns:
        The recorder. Close it, or use it in a ``with`` block, to finish the file before the simulation ends.

    Raises:
        InputError: An argument is wrong, or the file exists already or cannot be made.
    """
    if not isinstance(sim, Simulation):
        raise InputError(f"record needs a simulation from bandstand.load, not {sim!r}.")
    rate = bounded(rate, "a recording's rate", above=0)
    if Path(path).suffix != ".mcap":
        raise InputError(f"a recording's name must end in .mcap, and {str(path)!r} does not.")
    note_inputs(described_files(sim) if force and Path(path).exists() else ())
    reserve_outputs([Path(path)], force=force)
    wanted, skipped = None if topics is None else _patterns(topics), _patterns(skip)
    known = [*sim.topics, CLOCK, *(name for tree in trees(sim) for name in (tree.topic, tree.static_topic))]
    for pattern in wanted or ():
        if not any(_matches(name, [pattern]) for name in (*known, "/tf", "/tf_static")):
            warnings.warn(f"there is no topic {pattern} to record yet. {suggest(pattern, known)}", stacklevel=3)
    facts = {str(name): str(text) for name, text in (notes or {}).items()} | about(sim) | {"format": str(FORMAT)}
    return Recorder(sim, Destination(Path(path)), wanted, skipped, rate, facts)


class _FileChannels(dict[tuple[str, type], _FileChannel | None]):
    """By topic and class, each made when first asked for. None stands for what is not recorded."""

    def __init__(self, make: Callable[[str, Any], _FileChannel | None]) -> None:
        self._make = make

    def __missing__(self, key: tuple[str, type]) -> _FileChannel | None:
        return self.setdefault(key, self._make(*key))


class Recorder:
    """A recording in progress, as `record` returns it.

    `close` it, or use it in a ``with`` block, to stop before the simulation does.

    Attributes:
        path: The file that it makes.
    """

    def __init__(
        self,
        sim: Simulation,
        destination: Destination,
        wanted: list[str] | None,
        skipped: list[str],
        rate: float,
        facts: dict[str, str],
    ) -> None:
        self.path, self._destination, self._first_step = destination.path, destination, sim.steps
        self._has_jumped = False
        writer = McapWriter(destination.growing)
        self._sim, self._runtime, self._bus, self._writer = sim, sim.runtime, sim.runtime.bus, writer
        self._wanted, self._skipped = wanted, skipped
        self._file_channels = _FileChannels(self._open_channel)
        self._queue: list[tuple[int, int, bytes | Callable[[], bytes]]] = []
        self._queued_bytes = 0
        self._subscriptions: dict[Channel, Subscription | None] = {}
        self._offset_ns = 0
        """The recording's time less the simulation's. Each reset and restore changes it."""
        self._scenes = SceneWriter(lambda name, data: writer.add_attachment(name, self._now(), data))
        self._inputs = InputFiles()
        self._layout: Layout | None = None
        self._looks: dict[tuple[str, str], Any] = {}
        self._scene = ""
        self._described = RecordedScene(sim.runtime.layout, {}, (), {})
        self._trees: list[TransformTree] = []
        self._state_written_at = (-1, -1)
        self._save_by_ns, self._saved_at_wall = self._now() + _LONGEST_UNSAVED_NS, monotonic()
        self._clock, self._poses = map(message_class, ("rosgraph_msgs/msg/Clock", "std_msgs/msg/Float64MultiArray"))
        self._task = self._bus.scheduler.task(self._write_state, Cadence(rate, self._runtime.step_ns), Phase.COMMAND)
        self._open = True
        self._bus.taps += (self._tap,)
        self._bus.watchers += (self._watch,)
        for channel in list(self._bus.channels.values()):
            self._watch(channel)
        self._bus.scheduler.start(self._task)
        self._runtime.jump_watchers.append(self._jumped)
        sim.runtime.control.attach(self)
        atexit.register(self.close)
        try:
            writer.add_metadata(ABOUT, facts)
            self._write_state()
            self._save()
        except BaseException:
            self._detach()
            writer.abandon()
            destination.discard()
            raise

    def close(self) -> None:
        """Finish the file. Closing twice is harmless."""
        if self._open:
            try:
                if self._state_written_at != self._runtime.moment:
                    self._write_state()
            finally:
                if self._open:
                    self._detach()
                    self._save()
                    self._guarded(self._writer.close)
                    ran = self._has_jumped or self._sim.steps != self._first_step
                    self._destination.settle(ran=ran, interrupted=self._runtime.control.interrupted)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def between_steps(self) -> None:
        """Save what is queued, if half a wall second has passed since the last save."""
        if monotonic() - self._saved_at_wall > _LONGEST_UNSAVED_WALL:
            self._save()

    def _now(self) -> int:
        return self._runtime.time_ns + self._offset_ns

    def _chooses(self, topic: str) -> bool:
        always = topic == CLOCK or (topic.endswith(("/tf", "/tf_static")) and not topic.startswith("/model/"))
        wanted = self._wanted is None or always or _matches(topic, self._wanted)
        return wanted and not _matches(topic, self._skipped)

    def _watch(self, channel: Channel) -> None:
        """Listen, so that sensors measure, and only while something publishes, so that no dead topic is kept alive."""
        if channel.publishers and channel not in self._subscriptions and self._chooses(channel.name):
            self._subscriptions[channel] = None  # subscribing calls this again
            self._subscriptions[channel] = self._bus.subscribe(channel, _ignore, USER)
        elif not channel.publishers and (subscription := self._subscriptions.pop(channel, None)):
            subscription.close()

    def _tap(self, channel: Channel, message: Any) -> None:
        self._write(channel.name, message, self._runtime.time_ns + self._offset_ns)

    def _write(self, topic: str, message: Any, now: int) -> None:
        """Encode a message at once, since its publisher may go on to change it."""
        if target := self._file_channels[topic, type(message)]:
            try:
                data = target.encode(message)
            except InputError as error:
                warnings.warn(f"a message on {topic} is not recorded: {error}", stacklevel=1)
                return
            self._queue.append((target.number, now, data))
            self._queued_bytes += len(data)
            if now > self._save_by_ns or self._queued_bytes > LARGEST_CHUNK:
                self._save()

    def _write_later(self, topic: str, kind: type, make: Callable[[], Any], now: int) -> None:
        """Leave making a message until the next save, where one loop makes them all for less."""
        if target := self._file_channels[topic, kind]:
            self._queue.append((target.number, now, lambda: target.encode(make())))

    def _open_channel(self, topic: str, kind: Any) -> _FileChannel | None:
        if topic not in (SCENE, POSES, SOFT_POINTS, JUMPS) and not self._chooses(topic):
            return None
        try:
            if not issubclass(kind, Message):
                raise InputError(f"it carries a {kind.__name__}. Publish one of bandstand.messages instead.")
            name, definition, encoder = type_name(kind), definition_text(kind), cdr.encoder(kind)
        except InputError as error:
            warnings.warn(f"{topic} is not recorded: {error}", stacklevel=1)
            return None
        qos = _QOS.replace("DURABILITY", "1" if topic == SCENE or topic.endswith("_static") else "2")
        return _FileChannel(self._writer.add_channel(topic, name, definition, qos), encoder)

    def _write_state(self) -> None:
        """Write the clock, the scene if it has changed, and where everything is."""
        runtime, now = self._runtime, self._now()
        stamp, self._state_written_at = Time(*divmod(runtime.time_ns, 10**9)), runtime.moment
        self._write_later(CLOCK, self._clock, partial(self._clock, stamp), now)
        if runtime.layout is not self._layout or runtime.looks != self._looks:
            self._guarded(partial(self._write_scene, stamp, now))
        poses = runtime.engine.link_poses()
        self._write_later(POSES, self._poses, lambda: self._poses(data=np.hstack(poses).ravel()), now)
        if names := self._described.soft_bodies:
            points = runtime.engine.soft_points()
            self._write(SOFT_POINTS, self._poses(data=np.concatenate([points[name] for name in names]).ravel()), now)
        for tree in self._trees:
            if tree.moves:
                self._write_later(tree.topic, TFMessage, partial(tree.moving, stamp, poses), now)
        self._queued_bytes += 2 * poses[1].nbytes
        if now > self._save_by_ns or self._queued_bytes > LARGEST_CHUNK:
            self._save()

    def _write_scene(self, stamp: Time, now: int) -> None:
        runtime = self._runtime
        if runtime.layout is not self._layout:
            soft = {name: each.body.count for name, each in soft_bodies(runtime.layout, Findings()).items()}
            self._described = RecordedScene(runtime.layout, {}, sensor_frames(self._sim), soft)
        if (scene := self._scenes.write(self._described._replace(looks=runtime.looks))) != self._scene:
            self._write(SCENE, String(scene), now)
        if runtime.layout is not self._layout:
            if hashes := self._inputs.new(self._sim):
                self._writer.add_metadata(INPUTS, hashes)
            self._trees, static = trees(self._sim), dict[str, TFMessage]()
            for tree in self._trees:
                static.setdefault(tree.static_topic, TFMessage()).transforms += tree.static(stamp).transforms
            for topic, message in static.items():
                if message.transforms:
                    self._write(topic, message, now)
        self._layout, self._looks, self._scene = runtime.layout, dict(runtime.looks), scene

    def _jumped(self, left: int) -> None:
        left_ns, self._has_jumped = left * self._runtime.step_ns, True
        if left != self._sim.steps:  # a step's gap keeps what came before the jump apart from what comes after
            self._offset_ns += left_ns - self._runtime.time_ns + self._runtime.step_ns
        jump = {"from": left_ns / 1e9, "to": self._sim.time, "seed": self._sim.seed}
        self._write(JUMPS, String(json.dumps(jump)), self._now())
        self._write_state()

    def _save(self) -> None:
        queue, self._queue, self._queued_bytes = self._queue, [], 0
        self._save_by_ns, self._saved_at_wall = self._now() + _LONGEST_UNSAVED_NS, monotonic()
        messages = [(channel, time, data if isinstance(data, bytes) else data()) for channel, time, data in queue]
        self._guarded(partial(self._writer.add_messages, messages))

    def _guarded(self, action: Callable[[], None]) -> None:
        try:
            action()
        except OSError as error:
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> SimulationError:
        self._detach()
        self._writer.abandon()
        return SimulationError(
            f"cannot write {self.path}: {error.strerror or error}. The recording has stopped, and is whole up to "
            f"{self._writer.saved_until / 1e9:g} s.{self._destination.kept_apart}"
        )

    def _detach(self) -> None:
        if self._open:
            self._open, bus = False, self._bus
            bus.taps = tuple(each for each in bus.taps if each != self._tap)
            bus.watchers = tuple(each for each in bus.watchers if each != self._watch)
            bus.scheduler.stop(self._task)
            self._runtime.jump_watchers.remove(self._jumped)
            self._sim.runtime.control.detach(self)
            atexit.unregister(self.close)
            for subscription in filter(None, self._subscriptions.values()):
                subscription.close()


def _ignore(_: object) -> None:
    """The tap does the writing, for it also sees topics that have no lasting publisher."""


def _patterns(given: Iterable[str] | str) -> list[str]:
    listed = [given] if isinstance(given, str) else given
    return [each if isinstance(each, str) and each.startswith("*") else absolute(each) for each in listed]


def _matches(topic: str, patterns: list[str]) -> bool:
    return any(topic == pattern or fnmatchcase(topic, pattern) for pattern in patterns)
