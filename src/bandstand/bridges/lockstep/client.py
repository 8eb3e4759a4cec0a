"""The Python client of the lock-step server. It imports no physics, so it starts at once."""

import os
import socket
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from time import monotonic, sleep
from typing import Any, Literal, Self

from bandstand.bridges.lockstep import wire
from bandstand.geometry.pose import Pose, PoseLike, as_pose
from bandstand.messages.classes import message_class
from bandstand.messages.conversion import to_message
from bandstand.support.arguments import number
from bandstand.support.errors import InputError, SimulationError

Numbers = Iterable[float]


def connect(
    host: str = "127.0.0.1", port: int | None = None, *, token: str | None = None, wait: float = 0.0
) -> "Connection":
    """Connect to ``bandstand run --serve``. Its time then moves only when you call `Connection.step`.

    Args:
        host: A name or an address, which may end in ``:PORT``.
        port: By default ``BANDSTAND_PORT``, which a scenario sets for its controller, or else 14581.
        token: What the server printed, if it wants one. By default, ``BANDSTAND_TOKEN``.
        wait: How many seconds to keep trying, for a server that is still starting.

    Returns:
        The connection. Close it, or use it in a ``with`` block, to let the next client in.

    Raises:
        InputError: Nothing answers, the token is wrong, or another client is connected.
    """
    wait = number(wait, "the time to wait")
    usual = os.environ.get(wire.PORT_VARIABLE, "").strip()
    host, named_port = wire.parse_address(host, wire.parse_address(f":{usual}")[1] if usual else wire.PORT)
    address, deadline = (host, named_port if port is None else port), monotonic() + wait
    while True:
        try:
            link = socket.create_connection(address, timeout=max(wait, 30.0))
            break
        except (OSError, OverflowError, UnicodeError) as error:
            if monotonic() >= deadline:
                reason = getattr(error, "strerror", None) or error
                remedy = "Start a server with 'bandstand run FILE --serve'."
                raise InputError(f"cannot connect to {host}:{address[1]}: {reason}. {remedy}") from None
            sleep(0.05)
    return Connection(link, os.environ.get(wire.TOKEN_VARIABLE, "") if token is None else token)


class Connection:
    """A simulation in another process, as `connect` returns it. A call that raises `InputError` has changed nothing."""

    time: float
    """Simulated seconds, as of the last reply."""
    steps: int
    """The steps since time zero, as of the last reply."""
    step_size: float
    """In seconds."""
    world: str
    """The world's name."""

    def __init__(self, link: socket.socket, token: str) -> None:
        self._socket = link
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            hello = self._ask({"op": "hello", "version": wire.VERSION, "token": token})
        except BaseException:
            self.close()
            raise
        link.settimeout(None)
        self.step_size, self.world = hello["step_size"], hello["world"]

    def step(
        self,
        steps: int = 1,
        *,
        command: Mapping[str, Any] | None = None,
        read: Sequence[str] = (),
        duration: float | None = None,
        set: Mapping[str, Any] | None = None,
        collect: Sequence[str] = (),
    ) -> dict[str, Any]:
        """In one round trip: set states, give commands, take steps, and return readings by name.

        Args:
            steps: How many steps to take. With zero, no time passes.
            command: Values by signal, such as ``{"arm::elbow.velocity": 0.5}``, or messages by topic. A command holds
                until the next, and None ends it.
            read: The signals and topics to measure after the last step.
            duration: For how many simulated seconds the commands hold, if not until the next.
            set: States and parameters by name, which are set before the commands.
            collect: Topics whose every message during the steps is wanted.

        Returns:
            For each name in `read` its number, array or message, and for each in `collect` a list of messages.

        Raises:
            InputError: A name or a value is wrong. No step was taken.
            SimulationError: The physics has diverged, or the connection is lost.
        """
        request: dict[str, Any] = {"op": "step", "steps": steps}
        if command:
            request["command"] = dict(command)
        if set:
            request["set"] = {name: _flat(value) for name, value in set.items()}
        if duration is not None:
            request["duration"] = duration
        if read:
            request["read"] = read = [read] if isinstance(read, str) else list(read)
        if collect:
            request["collect"] = collect = [collect] if isinstance(collect, str) else list(collect)
        reply = self._ask(request)
        readings = dict(zip(read, map(_typed, reply["values"]), strict=True))
        if collect:
            readings.update(zip(collect, map(_typed, reply["collected"]), strict=True))
            if "dropped" in reply:
                warnings.warn(f"{reply['dropped']} messages did not fit in the reply. Take fewer steps.", stacklevel=2)
        return readings

    def read(self, name: str) -> Any:
        """Return the present value of the signal or topic with a name, without a step."""
        return self.step(0, read=[name])[name]

    def set(self, values: Mapping[str, Any]) -> None:
        """Set states and parameters from a dictionary by name, without a step."""
        self.step(0, set=values)

    def describe(self) -> dict[str, Any]:
        """List the ``models``, ``links``, ``joints``, ``sensors``, ``topics`` and ``services``."""
        return self._result("list")

    def apply_wrench(
        self,
        link: str,
        force: Numbers = (0, 0, 0),
        torque: Numbers = (0, 0, 0),
        *,
        point: Numbers | None = None,
        axes: Literal["world", "link"] = "world",
        duration: float | None = None,
        name: str = "",
    ) -> None:
        """Push and twist a link, as `Link.apply_wrench` does.

        Args:
            link: The link's scoped name.
            force: In newtons.
            torque: In newton metres.
            point: Where the force acts, in metres in the link's frame. By default, at the centre of mass.
            axes: Whose axes the force and the torque are in.
            duration: For how many simulated seconds it acts. By default, until it is replaced.
            name: A wrench replaces the link's last one of the same name.
        """
        self._result(
            "wrench", link=link, force=force, torque=torque, point=point, axes=axes, duration=duration, name=name
        )

    def dynamics(
        self,
        joints: Sequence[str],
        positions: Numbers | None = None,
        velocities: Numbers | None = None,
        accelerations: Numbers | None = None,
        *,
        frame: str | None = None,
    ) -> dict[str, Any]:
        """Return the ``efforts`` of inverse dynamics, the ``mass_matrix``, and a frame's ``pose`` and ``jacobian``.

        Nothing moves. Units are radians and newton metres for hinges, and metres and newtons for slides.

        Args:
            joints: The scoped names of n joints.
            positions: One for each joint. By default, the present ones.
            velocities: One for each joint. By default, zero.
            accelerations: One for each joint. By default, zero.
            frame: The scoped name of a link or a frame, if its pose and Jacobian are wanted.

        Returns:
            A dictionary of n ``efforts`` and the n×n ``mass_matrix``. With a frame it also has the ``pose`` in the
            world, as x y z qw qx qy qz, and the 6×n ``jacobian`` that `JointGroup.jacobian` gives.
        """
        motion = {"positions": positions, "velocities": velocities, "accelerations": accelerations}
        return self._result("dynamics", joints=joints, frame=frame, **motion)

    def call(self, service: str, request: Any = None) -> Any:
        """Call a service by its name with a request, a message or a dictionary, and return the response."""
        return _typed(self._result("call", service=service, request=request)["response"])

    def spawn(self, source: str | Path, *, pose: PoseLike | None = None, **options: Any) -> str:
        """Add a model from XML text, or from a URI or file on the server's search path, and return its name.

        Args:
            source: The text, the URI or the file's name.
            pose: In the world: a `Pose`, or any form that `Pose.of` takes, in metres and radians.
            **options: `name`, `args`, `namespace`, `fixed`, `self_collide`, `keyframe`, `joint_positions` and
                `activate`, as for `Simulation.spawn`.
        """
        flat = None if pose is None else _flat(as_pose(pose, "pose"))
        return str(self._result("spawn", source=str(source), pose=flat, **options)["name"])

    def remove(self, name: str) -> None:
        """Take the model with a name out of the world."""
        self._result("remove", name=name)

    def reset(self, *, seed: int | None = None) -> None:
        """Go back to time zero, as `Simulation.reset` does, and with a `seed` draw other random numbers."""
        self._result("reset", seed=seed)

    def snapshot(self) -> int:
        """Have the server keep all state, and return the number by which to restore it."""
        return int(self._result("snapshot")["snapshot"])

    def restore(self, snapshot: int) -> None:
        """Go back to a snapshot, by the number that `snapshot` returned."""
        self._result("restore", snapshot=snapshot)

    def forget(self, snapshot: int | None = None) -> None:
        """Free the snapshot with a number, or without one all of them."""
        self._result("forget", snapshot=snapshot)

    def close(self) -> None:
        """Leave the world, paused, for the next client."""
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _result(self, op: str, **fields: Any) -> dict[str, Any]:
        reply = self._ask({"op": op, **{name: value for name, value in fields.items() if value is not None}})
        return {name: value for name, value in reply.items() if name not in ("time", "steps", "findings")}

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        packer = wire.FramePacker()
        frame = packer.frame(packer.plain(request, typed=False))
        if self._socket.fileno() < 0:
            raise InputError("the connection is closed. Connect again.")
        try:
            self._socket.sendall(frame)
            reply = self._receive()
        except BaseException as error:  # after Ctrl-C too: the reply that is on its way would answer the next request
            self.close()
            if isinstance(error, OSError):
                raise SimulationError(f"the connection to the server is lost: {error.strerror or error}.") from None
            raise
        if "error" in reply:
            raise (SimulationError if reply.get("kind") == "simulation" else InputError)(reply["error"])
        self.time, self.steps = reply["time"], reply["steps"]
        for finding in reply.get("findings", ()):
            warnings.warn(finding, stacklevel=4)
        return reply

    def _receive(self) -> dict[str, Any]:
        data, size, text_size = bytearray(), wire.HEADER.size, None
        while len(data) < size:
            if not (chunk := self._socket.recv(2**16)):
                raise ConnectionError("it was closed at the other end")
            data += chunk
            if text_size is None and len(data) >= size:
                magic, text_size, data_size = wire.HEADER.unpack_from(data)
                if magic != wire.MAGIC:
                    raise InputError("what answers at that address is no bandstand server. Check the port.")
                size += text_size + data_size
        return wire.unpack(data[wire.HEADER.size :], text_size or 0)


def _flat(value: Any) -> Any:
    return value.xyz + value.wxyz if isinstance(value, Pose) else value


def _typed(value: Any) -> Any:
    """Return a message as its class. One of a type that only the server knows stays a dictionary."""
    if type(value) is list:
        return [_typed(item) for item in value]
    if type(value) is not dict or "ros_type" not in value:
        return value
    try:
        kind = message_class(value.pop("ros_type"))
    except InputError:
        return value
    return to_message(kind, value)
