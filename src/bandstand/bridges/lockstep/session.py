"""Carries out the requests of the lock-step protocol. One that is refused has changed nothing."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from inspect import Parameter, signature
from itertools import count
from typing import Any, TypeVar

from bandstand.bridges.lockstep import inventory
from bandstand.bridges.lockstep.wire import MOST_REPLY_BYTES, VERSION, FramePacker
from bandstand.bridges.spawning import spawn_confined
from bandstand.core.handles.joint import Joint
from bandstand.core.plugin import Plugin
from bandstand.core.signals import Change, Signals
from bandstand.core.simulation import Simulation
from bandstand.core.snapshot import Snapshot
from bandstand.geometry.pose import as_pose
from bandstand.support.arguments import bounded, brief, number, numbers, whole_number
from bandstand.support.errors import InputError, SimulationError, suggest, that_matter
from bandstand.support.finding_lines import finding_lines

T = TypeVar("T")
Reply = dict[str, Any]

MOST_SNAPSHOTS = 1000
MOST_NAMES = 10_000
_MOST_COLLECTED = 100_000
_WORDS = {str: "text", bool: "true or false", list: "a list", dict: "an object"}


class TimedPositions(Plugin):
    """The steps at which joints that were given a position for a time are released. As state, snapshots keep them."""

    needs_model = False
    state: dict[tuple[Joint, int], int]

    def setup(self) -> None:
        self.state = {}


class LockstepSession:
    """Answers requests for one simulation, and keeps its clients' snapshots.

    Each method named ``op_…`` is a request, and its keywords are the request's fields. They come from the network, so
    they may hold anything. `abandoned` is asked during long runs whether the client has left.
    """

    def __init__(self, sim: Simulation, abandoned: Callable[[], bool]) -> None:
        self._sim, self._abandoned, self._signals = sim, abandoned, Signals(sim)
        self._binary_numbers, self._packer = False, FramePacker()
        self._snapshots: dict[int, Snapshot] = {}
        self._serial = count(1)
        self._timed: TimedPositions | None = None
        self._proved: tuple[object, set[str]] = (None, set())
        self._listening: set[str] = set()
        self._findings_told = 0
        self.steps_taken = 0
        methods = {name[3:]: getattr(self, name) for name in dir(self) if name.startswith("op_")}
        self._ops = {op: (method, dict(signature(method).parameters)) for op, method in methods.items()}

    def begin(self, *, binary_numbers: bool) -> bytes:
        """Answer a new client's hello. The world and its snapshots are as the last one left them."""
        self._binary_numbers, self._findings_told = binary_numbers, len(self._sim.findings)
        self._packer = packer = FramePacker(binary_numbers)
        sim = self._sim
        facts = {"world": sim.runtime.layout.world.name, "step_size": packer.plain(sim.step_size)}
        return self._frame({"version": VERSION, **facts})

    def answer(self, request: dict[str, Any]) -> bytes:
        """Carry out a request, and return the frame of its reply."""
        op = request.pop("op", None)
        if type(op) is not str or op not in self._ops:
            raise InputError(f"there is no op {brief(op)}. {suggest(brief(op)[1:-1], self._ops, shown=20)}")
        method, fields = self._ops[op]
        for name in request:
            if name not in fields:
                raise InputError(f"{op} has no field {brief(name)}. {suggest(name[:100], fields)}")
        self._packer = FramePacker(self._binary_numbers)
        if op == "step":
            return self._frame(method(**request))
        for name, field in fields.items():
            if field.default is Parameter.empty and name not in request:
                raise InputError(f"{op} needs the field {name!r}.")
        return self._frame(self._packer.plain(method(**request) or {}))

    def _frame(self, reply: Reply) -> bytes:
        sim, findings = self._sim, self._sim.runtime.findings
        reply["time"], reply["steps"] = self._packer.plain(sim.time), sim.steps
        if len(findings) > self._findings_told:
            if lines := finding_lines(that_matter(list(findings)[self._findings_told :]), whole=True):
                reply["findings"] = lines
            self._findings_told = len(findings)
        return self._packer.frame(reply)

    def op_step(
        self,
        steps: Any = 1,
        set: Any = None,
        command: Any = None,
        duration: Any = None,
        read: Any = None,
        collect: Any = None,
    ) -> Reply:
        """Set states, give commands, take steps and read, in that order. All names are checked first."""
        signals = self._signals
        steps = whole_number(steps, "steps", at_least=0, at_most=2**53 - 1)
        duration = None if duration is None else bounded(duration, "duration", at_least=0, below=1e9)
        readers = [] if read is None else [signals.reader(name) for name in _some(read, list, "read")]
        topics = [] if collect is None else [self._topic(name) for name in _some(collect, list, "collect")]
        changes = [] if set is None else signals.settings(_some(set, dict, "set"))
        if command is not None:
            changes += signals.commands(_some(command, dict, "command"), duration)
        for name in read or ():
            if name[0] == "/" and name not in self._listening:
                self._listen(name)
        reply: Reply = {}
        if topics:
            with ExitStack() as subscriptions:
                reply["collected"] = [self._collect(topic, reply, subscriptions) for topic in topics]
                self._change(changes, command or {}, duration, risky=bool(set))
                self._advance(steps)
        else:
            self._change(changes, command or {}, duration, risky=bool(set))
            self._advance(steps)
        packer = self._packer
        reply["values"] = values = []
        for reader in readers:
            values.append(packer.plain(reader()))
            if packer.size > MOST_REPLY_BYTES:
                raise SimulationError(f"the steps were taken, but the readings pass {MOST_REPLY_BYTES:,} bytes.")
        return reply

    def op_list(self) -> Reply:
        """List what is in the world."""
        return inventory.describe(self._sim)

    def op_wrench(
        self,
        link: Any,
        force: Any = (0, 0, 0),
        torque: Any = (0, 0, 0),
        point: Any = None,
        axes: Any = "world",
        duration: Any = None,
        name: Any = "",
    ) -> None:
        """Apply a force and a torque to a link."""
        self._sim.link(_a(link, str, "link")).apply_wrench(
            numbers(force, 3, "force"),
            numbers(torque, 3, "torque"),
            point=None if point is None else numbers(point, 3, "point"),
            axes=_a(axes, str, "axes"),  # type: ignore[arg-type]
            duration=None if duration is None else number(duration, "duration"),
            name=_a(name, str, "name"),
        )

    def op_dynamics(
        self, joints: Any, positions: Any = None, velocities: Any = None, accelerations: Any = None, frame: Any = None
    ) -> Reply:
        """Compute inverse dynamics and the mass matrix of some joints, and perhaps a frame's Jacobian."""
        return inventory.dynamics(
            self._sim,
            [_a(name, str, "a joint's name") for name in _some(joints, list, "joints")],
            (positions, velocities, accelerations),
            None if frame is None else _a(frame, str, "frame"),
        )

    def op_call(self, service: Any, request: Any = None) -> Reply:
        """Call a service."""
        return {"response": self._sim.call(_a(service, str, "service"), request)}

    def op_spawn(
        self,
        source: Any,
        name: Any = None,
        pose: Any = None,
        args: Any = None,
        namespace: Any = "",
        fixed: Any = False,
        self_collide: Any = False,
        keyframe: Any = None,
        joint_positions: Any = None,
        activate: Any = None,
    ) -> Reply:
        """Add a model from XML text or from the server's search path."""
        args = {} if args is None else _some(args, dict, "args")
        positions = {} if joint_positions is None else _some(joint_positions, dict, "joint_positions")
        if not all(isinstance(value, str | int | float) for value in args.values()):
            raise InputError("each of args must be text, a number, true or false.")
        if activate is not None:
            activate = [_a(each, str, "a controller's name") for each in _some(activate, list, "activate")]
        model = spawn_confined(
            self._sim,
            _a(source, str, "source"),
            name=None if name is None else _a(name, str, "name"),
            pose=None if pose is None else as_pose(pose, "pose"),
            args=args,
            namespace=_a(namespace, str, "namespace"),
            fixed=_a(fixed, bool, "fixed"),
            self_collide=_a(self_collide, bool, "self_collide"),
            keyframe=None if keyframe is None else _a(keyframe, str, "keyframe"),
            joint_positions={joint: number(value, joint) for joint, value in positions.items()},
            activate=activate,
        )
        return {"name": model.name}

    def op_remove(self, name: Any) -> None:
        """Remove a model."""
        self._sim.remove(_a(name, str, "name"))

    def op_reset(self, seed: Any = None) -> None:
        """Go back to time zero."""
        self._sim.reset(seed=None if seed is None else whole_number(seed, "the seed"))

    def op_snapshot(self) -> Reply:
        """Keep all state under a new number."""
        if len(self._snapshots) >= MOST_SNAPSHOTS:
            raise InputError(f"the server keeps at most {MOST_SNAPSHOTS} snapshots. Forget some.")
        snapshot = self._sim.snapshot()
        self._snapshots[serial := next(self._serial)] = snapshot
        return {"snapshot": serial}

    def op_restore(self, snapshot: Any) -> None:
        """Go back to a snapshot."""
        self._sim.restore(self._snapshots[self._kept(snapshot)])

    def op_forget(self, snapshot: Any = None) -> None:
        """Free one snapshot, or all."""
        for serial in list(self._snapshots) if snapshot is None else [self._kept(snapshot)]:
            del self._snapshots[serial]

    def _kept(self, snapshot: Any) -> int:
        if whole_number(snapshot, "snapshot") not in self._snapshots:
            raise InputError(f"there is no snapshot {brief(snapshot)}. Use a number that snapshot returned.")
        return int(snapshot)

    def _topic(self, name: Any) -> str:
        signal = self._signals.find(name)
        if not signal.topic or signal.path:
            raise InputError(f"only a whole topic can be collected, and {name!r} is none.")
        return signal.topic

    def _listen(self, name: str) -> None:
        """A plugin that cannot be asked for a reading may publish only while it is heard."""
        topic = self._signals.find(name).topic
        publishers = self._sim.runtime.bus.channel(topic).publishers
        if topic not in self._listening and publishers and not any(each.measure for each in publishers):
            self._sim.subscribe(topic, lambda _: None)
        self._listening.update((topic, name) if len(self._listening) < MOST_NAMES else (topic,))

    def _collect(self, topic: str, reply: Reply, subscriptions: ExitStack) -> list[Any]:
        messages: list[Any] = []

        def keep(message: Any) -> None:
            reply["kept"] = kept = reply.get("kept", 0) + 1
            if kept <= _MOST_COLLECTED and self._packer.size < MOST_REPLY_BYTES // 2:
                messages.append(self._packer.plain(message))
            else:
                reply["dropped"] = reply.get("dropped", 0) + 1

        subscriptions.callback(reply.pop, "kept", None)
        subscriptions.callback(self._sim.subscribe(topic, keep).close)
        return messages

    def _change(self, changes: list[Change], command: dict[str, Any], duration: float | None, *, risky: bool) -> None:
        """Make all the changes or none. Only the engine knows what it can drive, so a first try has a way back."""
        sim, (layout, proved) = self._sim, self._proved
        if layout is not sim.runtime.layout:
            proved = set()
            self._proved = (sim.runtime.layout, proved)
        if len(changes) > 1 and (risky or not proved.issuperset(command)):
            before = sim.snapshot()
            try:
                for change in changes:
                    change()
            except InputError:
                sim.restore(before)
                raise
            proved.update(name for name, value in command.items() if value is not None)
        else:
            for change in changes:
                change()
        if duration is not None or (self._timed and self._timed.state):
            self._time_positions(command, duration)

    def _time_positions(self, command: dict[str, Any], duration: float | None) -> None:
        sim = self._sim
        self._timed = timed = self._timed or sim.add_plugin(TimedPositions(), name="lockstep")
        for name in command:
            signal = self._signals.find(name)
            if signal.joint:
                timed.state.pop((signal.joint, signal.axis), None)
                if duration is not None and name.endswith(".position"):
                    timed.state[signal.joint, signal.axis] = sim.steps + round(duration / sim.step_size)

    def _advance(self, steps: int) -> None:
        sim = self._sim
        while self._timed and (ends := self._timed.state) and (end := min(ends.values())) <= sim.steps + steps:
            first = max(end - sim.steps, 0)
            if not self._take(first):
                return
            steps -= first
            for joint, axis in [key for key, step in ends.items() if step == end]:
                del ends[joint, axis]
                with suppress(InputError):  # removed or claimed since
                    joint.release(axis=axis)
        self._take(steps)

    def _take(self, steps: int) -> bool:
        """Return whether all were taken. A viewer's pause holds them up, and the client's leaving ends them."""
        sim, before = self._sim, self._sim.steps
        control = sim.runtime.control
        if steps == 1 and not (control.paused or control.rate):
            sim.runtime.take_steps(1)
        elif steps:
            control.drive(steps, sim.runtime.take_steps, self._abandoned)
        self.steps_taken += max(sim.steps - before, 0)
        if control.interrupted:
            raise SimulationError(f"the server was stopped at {sim.time:g} s.")
        return sim.steps == before + steps


def _a(value: Any, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        raise InputError(f"{what} must be {_WORDS[kind]}, not {brief(value)}.")
    return value


def _some(value: Any, kind: type, what: str) -> Any:
    if len(_a(value, kind, what)) > MOST_NAMES:
        raise InputError(f"{what} may have at most {MOST_NAMES:,} entries.")
    return value
