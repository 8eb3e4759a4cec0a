"""A paused server of either Gazebo, with a client that steps it and counts its sensors' samples.

Make one only in a job of `peers.confined`.
"""

import contextlib
import os
import queue
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from .peers import CLIENTS, PEERS, classic_environment
from .world_files import ARM, ARM_EFFORT

MOST_MEGABYTES = 3500


class Mark(NamedTuple):
    """The state of a server when it published its statistics. Seconds count from its start."""

    steps: int
    wall: float
    cpu: float
    samples: list[int]
    """So far, for each subscription in order."""


class Server(ABC):
    """What both servers share. Leaving the `with` block ends its processes."""

    def __init__(self) -> None:
        self.marks: list[Mark] = []
        self._processes = contextlib.ExitStack()
        self._answers: queue.Queue[list[str]] = queue.Queue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._processes.close()

    @abstractmethod
    def subscribe(self, model: str, sensor: str) -> None:
        """Count a sensor's samples from now on."""

    @abstractmethod
    def drive(self, rovers: Sequence[str], speed: float, turn_rate: float) -> None:
        """Command rovers, in m/s and in rad/s to the left, and wait until they have heard."""

    @abstractmethod
    def command_arm(self) -> None:
        """Give the arm the gains and targets of `ARM`."""

    @abstractmethod
    def position(self, name: str) -> list[float]:
        """Return where a model is in the world, or a link in its model."""

    def step(self, steps: int) -> None:
        """Ask for steps, without waiting for them."""
        self._ask("step", steps)

    def single_steps(self, seconds: float) -> float:
        """Take one confirmed step after another for so long, and return how many there were a second."""
        [(steps, elapsed)] = self._ask("lock", seconds)
        return int(steps) / float(elapsed)

    def reaches(self, steps: int, limit: float) -> bool:
        """Wait up to `limit` wall seconds, and return whether the server has taken so many steps."""
        end = time.monotonic() + limit
        while not (self.marks and self.marks[-1].steps >= steps):
            if self._server.poll() is not None or self._client.poll() is not None:
                raise RuntimeError("the server or its client ended")
            if self.peak_megabytes() > MOST_MEGABYTES:
                raise RuntimeError(f"the server takes more than {MOST_MEGABYTES} MB")
            if time.monotonic() > end:
                return False
            time.sleep(0.02)
        return True

    def wait(self, steps: int) -> Mark:
        """Wait for steps that should not take long, and return the latest mark."""
        if not self.reaches(steps, 90):
            raise TimeoutError(f"the server did not reach step {steps}")
        return self.marks[-1]

    def wall(self) -> float:
        """Return the seconds since the server was started."""
        return time.monotonic() - self._started

    def peak_megabytes(self) -> int:
        """Return the most memory that the server has had resident."""
        return int(Path(f"/proc/{self._server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024

    def _start(self, command: Sequence[object], **options) -> subprocess.Popen:
        process = subprocess.Popen([str(part) for part in command], **options)
        self._processes.callback(process.wait)
        self._processes.callback(process.kill)
        return process

    def _start_server(self, command: Sequence[object], environment: dict[str, str]) -> None:
        self._started = time.monotonic()
        self._server = self._start(command, env=environment)

    def _start_client(self, name: str) -> None:
        self._client = self._start([CLIENTS / name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for words in map(str.split, self._client.stdout):
            if words[:1] == ["S"]:
                self._mark(int(words[1]), [int(count) for count in words[2:]])
            else:
                self._answers.put(words)

    def _ask(self, *words: object) -> list[list[str]]:
        """Send the client a line, and return the lines of its answer, which are tagged, without their tags."""
        print(*words, file=self._client.stdin, flush=True)
        return [line[1:] for line in iter(lambda: self._answers.get(timeout=60), ["OK"])]

    def _mark(self, steps: int, samples: list[int]) -> None:
        user, system = Path(f"/proc/{self._server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        self.marks.append(Mark(steps, self.wall(), (int(user) + int(system)) / os.sysconf("SC_CLK_TCK"), samples))


class GzServer(Server):
    """gz-sim, which renders without a display."""

    def __init__(self, file: str) -> None:
        from gz.msgs.world_stats_pb2 import WorldStatistics
        from gz.transport import Node

        super().__init__()
        self._node, self._samples, self._publishers = Node(), [], []
        rendering = {
            "OGRE2_RESOURCE_PATH": str(PEERS / "gz/lib/OGRE-Next"),
            "OGRE_RESOURCE_PATH": str(PEERS / "gz/lib/OGRE"),
            "__EGL_VENDOR_LIBRARY_DIRS": "/usr/share/glvnd/egl_vendor.d",
        }
        flags = ["-s", "-v", "3", "--wait-for-assets", "--headless-rendering"]
        self._start_server([PEERS / "gz/libexec/gz/sim10/gz-sim-main", *flags, file], os.environ | rendering)
        self._start_client("gz_client")
        self._node.subscribe(
            WorldStatistics, "/world/default/stats", lambda stats: self._mark(stats.iterations, list(self._samples))
        )

    def subscribe(self, model: str, sensor: str) -> None:
        from gz.transport import SubscribeOptions

        index = len(self._samples)
        self._samples.append(0)

        def count(*_: object) -> None:
            self._samples[index] += 1

        kind = {"scan": "LaserScan", "imu": "IMU"}.get(sensor, "Image")
        self._node.subscribe_raw(f"/{model}/{sensor}", count, f"gz.msgs.{kind}", SubscribeOptions())

    def drive(self, rovers: Sequence[str], speed: float, turn_rate: float) -> None:
        from gz.msgs.twist_pb2 import Twist

        self._publishers += [self._node.advertise(f"/{rover}/cmd_vel", Twist) for rover in rovers]
        for _ in range(3):  # the first message after a connection can be lost
            for publisher in self._publishers:
                while not publisher.has_connections():
                    time.sleep(0.01)
                publisher.publish(Twist(linear={"x": speed}, angular={"z": turn_rate}))
            time.sleep(0.1)

    def command_arm(self) -> None:
        """They are in the world file."""

    def position(self, name: str) -> list[float]:
        from gz.msgs.pose_v_pb2 import Pose_V

        messages: queue.Queue = queue.Queue()
        self._node.subscribe(Pose_V, "/world/default/pose/info", messages.put)
        found = next(pose.position for pose in messages.get(timeout=20).pose if pose.name == name)
        return [found.x, found.y, found.z]


class ClassicServer(Server):
    """Gazebo Classic.

    Args:
        file: The world.
        lockstep: Whether physics waits for the sensors, which otherwise drop samples.
        display: Whether to start an X server, which cameras need.
        search: Folders of models and media.
    """

    def __init__(self, file: str, *, lockstep: bool = False, display: bool = False, search: Sequence[str] = ()) -> None:
        super().__init__()
        environment = classic_environment(search)
        if display:
            environment["DISPLAY"] = ":187"
            screen = self._start(["Xvfb", environment["DISPLAY"], "-screen", "0", "640x480x24", "-nolisten", "tcp"])
            self._processes.callback(screen.wait)
            self._processes.callback(screen.terminate)  # so that it removes its lock file
            time.sleep(2)
        flags = ["--verbose", "-u", "--seed", "1", *(["--lockstep"] if lockstep else [])]
        self._start_server([PEERS / "classic/bin/gzserver", *flags, file], environment)
        # The client tries to connect only once a second, so it starts when the master's port is listening.
        listening = f":{11345:04X} 00000000:0000 0A"
        while listening not in Path("/proc/self/net/tcp").read_text() and self._server.poll() is None:
            time.sleep(0.02)
        self._start_client("classic_client")

    def subscribe(self, model: str, sensor: str) -> None:
        self.count(f"~/{model}/base/{sensor}/{sensor if sensor in ('scan', 'imu') else 'image'}")

    def count(self, topic: str) -> None:
        """Count the messages on any topic from now on."""
        self._ask("sub", topic)

    def drive(self, rovers: Sequence[str], speed: float, turn_rate: float) -> None:
        for rover in rovers:
            self._ask("drive", rover, speed, -turn_rate)  # the stock plugin turns clockwise for a positive yaw
        time.sleep(0.3)

    def command_arm(self) -> None:
        for number, joint in enumerate(ARM, 1):
            self._ask("joint", "arm", f"j{number}", joint.p, joint.d, joint.target, ARM_EFFORT)
        time.sleep(0.3)

    def position(self, name: str) -> list[float]:
        found = next(place for scoped, *place in self._ask("poses") if scoped.rpartition("::")[2] == name)
        return [float(number) for number in found]
