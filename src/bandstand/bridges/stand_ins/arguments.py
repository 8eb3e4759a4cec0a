"""Reads the command lines of ``gz sim``, ``ign gazebo``, ``gazebo``, ``gzserver`` and ``gzclient``."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from bandstand.scene.dialect import Gazebo, library_name
from bandstand.support.errors import InputError

_NO_LOG = "Gazebo's state log is not written. To record, use 'bandstand exec --record FILE.mcap'"
_ONE_ENGINE = "the physics is MuJoCo's. For DART, use 'bandstand exec --engine dart'"
_FROM_ZERO = "time starts at zero"
_ONE_PROCESS = "the whole world runs, in one process"

_NOT_ASKED = (None, False, "0", "0.0", "ode")
"""The values that launch files give a flag when they want its default."""
_ROS_1_LIBRARIES = ("gazebo_ros_api_plugin", "gazebo_ros_paths_plugin")
_GZ_RELEASES = {"humble": "fortress", "iron": "fortress", "jazzy": "harmonic", "kilted": "ionic"}
"""The release of gz-sim that goes with each of ROS. Launch files choose their plugins' names by it."""

_GZ_UNMET = {
    **dict.fromkeys(("--record", "--record-resources", "--log-overwrite", "--log-compress"), (False, _NO_LOG)),
    **dict.fromkeys(("--record-path", "--record-topic", "--record-period"), (True, _NO_LOG)),
    **dict.fromkeys(("--network-role", "--network-secondaries"), (True, _ONE_PROCESS)),
    **dict.fromkeys(("--levels", "--distributed"), (False, _ONE_PROCESS)),
    **dict.fromkeys(("--headless-rendering", "--wait-for-assets"), (False, "")),
    **dict.fromkeys(("--force-version", "--gui-config", "--render-engine", "--render-engine-api-backend"), (True, "")),
    **{f"--render-engine-{side}{part}": (True, "") for side in ("gui", "server") for part in ("", "-api-backend")},
    "--physics-engine": (True, _ONE_ENGINE),
    "--initial-sim-time": (True, _FROM_ZERO),
}
_CLASSIC_UNMET = {
    **dict.fromkeys(("-r --record", "--record_resources"), (False, _NO_LOG)),
    **dict.fromkeys(("--record_encoding", "--record_path", "--record_period", "--record_filter"), (True, _NO_LOG)),
    **dict.fromkeys(("--verbose", "--lockstep", "--minimal_comms"), (False, "")),
    **dict.fromkeys(("-g --gui-plugin", "--gui-client-plugin"), (True, "")),
    "-e --physics": (True, _ONE_ENGINE),
    "--initial_sim_time": (True, _FROM_ZERO),
}
"""For each flag that changes nothing here: whether it takes a value, and what to say if it would matter in Gazebo."""


@dataclass(frozen=True, slots=True, kw_only=True)
class GazeboCommand:
    """What one of Gazebo's programs was asked to do.

    Attributes:
        gazebo: Whose program it is.
        world: A file, a URI or XML text. It is empty for the default world.
        server: Whether it simulates, and not only shows a window.
        window: Whether Gazebo would open its window.
        paused: Whether it waits at time zero.
        steps: After how many it exits, or 0 for never.
        update_rate: Steps a wall second, in place of the world's pace.
        seed: As given, or None.
        profile: The name of the physics profile, or None.
        system_plugins: The libraries that Classic is told to load.
        ros_1: Whether ROS 1's library was among them. It is not listed there.
        ros_arguments: What follows ``--ros-args``, with that word, or ROS 1's remappings.
        ros_node: The node under which ``ros_gz_sim``'s own server offers ``simulation_interfaces``, if it is that.
        version: Whether only the version is asked for.
        unmet: A sentence for each flag that does not get what it asks for.
    """

    gazebo: Gazebo
    world: str = ""
    server: bool = True
    window: bool = True
    paused: bool = False
    steps: int = 0
    update_rate: float | None = None
    seed: int | None = None
    profile: str | None = None
    system_plugins: tuple[str, ...] = ()
    ros_1: bool = False
    ros_arguments: tuple[str, ...] = ()
    ros_node: str = ""
    version: bool = False
    unmet: tuple[str, ...] = ()

    @property
    def release(self) -> str:
        """The Gazebo that would have run beside the ROS of this environment, by the name that `load` takes."""
        return "classic" if self.gazebo == "Classic" else _GZ_RELEASES.get(os.environ.get("ROS_DISTRO", ""), "jetty")


def read_command(words: Sequence[str]) -> GazeboCommand:
    """Read a whole command line, such as ``["gz", "sim", "-r", "shapes.sdf"]``. ``--help`` prints, and exits."""
    program, *rest = words
    plain, ros = split_ros_arguments([word for word in rest if word.strip()])
    return _gz_sim(f"{program} {plain[0]}", plain[1:]) if program in ("gz", "ign") else _classic(program, plain, ros)


def split_ros_arguments(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return a program's own words, and ROS's: those from each ``--ros-args`` up to ``--`` or the end."""
    plain, ros, inside = list[str](), list[str](), False
    for word in words:
        inside |= word == "--ros-args"
        (ros if inside else plain).append(word)
        inside &= word != "--"
    return plain, ros


class _Parser(argparse.ArgumentParser):
    def __init__(self, program: str, unmet: dict[str, tuple[bool, str]]) -> None:
        super().__init__(program, description="bandstand, in Gazebo's place.", allow_abbrev=False)
        self._reasons: dict[str, tuple[str, str]] = {}
        for flags, (has_value, reason) in unmet.items():
            kind: dict[str, Any] = {} if has_value else {"action": "store_true"}
            added = self.add_argument(*flags.split(), help=f"Ignored{reason and ': '}{reason}.", **kind)
            self._reasons[added.dest] = (flags.split()[-1], reason)
        self.add_argument("world", nargs="*", help="A world's file.")
        self.add_argument("--seed", type=int, help="Decides all noise.")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{self.prog}: {message}. See '{self.prog} --help'.")

    def common(self, given: argparse.Namespace) -> dict[str, Any]:
        """Return the fields of a command that both Gazebos have."""
        if given.playback:
            raise InputError("Gazebo's state logs cannot be played here. 'bandstand replay' plays its own recordings.")
        if given.steps < 0:
            self.error("the number of iterations cannot be negative")
        asked = (each for name, each in self._reasons.items() if getattr(given, name) not in _NOT_ASKED)
        unmet = [f"{flag} is ignored: {reason}." for flag, reason in asked if reason]
        unmet += [f"{word} is ignored: only the last world is loaded." for word in given.world[:-1]]
        world = given.world[-1].strip() if given.world else ""
        return {
            "world": world,
            "seed": given.seed,
            "steps": given.steps,
            "version": given.version,
            "unmet": tuple(unmet),
        }


def _gz_sim(program: str, words: Sequence[str]) -> GazeboCommand:
    parser = _Parser(program, _GZ_UNMET)
    parser.add_argument("-r", action="store_true", help="Run at once. Without it, time stands still.")
    parser.add_argument("-s", action="store_true", help="Only simulate, with no viewer.")
    parser.add_argument("-g", action="store_true", help="Only open the viewer, on a simulator that is running.")
    parser.add_argument("-z", type=float, metavar="HERTZ", help="Steps a wall second.")
    parser.add_argument("-v", "--verbose", nargs="?", action="append", default=[], metavar="LEVEL", help="Ignored.")
    parser.add_argument("--iterations", dest="steps", type=int, default=0, help="Exit after this many steps.")
    parser.add_argument("--version", "--versions", action="store_true", help="Print the version, and exit.")
    parser.add_argument("--playback", help=argparse.SUPPRESS)
    parser.add_argument("--ros-node", default="", help=argparse.SUPPRESS)
    given = parser.parse_intermixed_args(words)
    given.world += [word for word in given.verbose if word and not word.strip().isdigit()]  # -v took it for a level
    return GazeboCommand(
        gazebo="gz-sim",
        server=given.s or not given.g,
        window=not given.s,
        paused=not given.r,
        update_rate=given.z if given.z and given.z > 0 else None,
        ros_node=given.ros_node,
        **parser.common(given),
    )


def _classic(program: str, words: Sequence[str], ros: Sequence[str]) -> GazeboCommand:
    parser = _Parser(program, _CLASSIC_UNMET)
    parser.add_argument("-u", "--pause", action="store_true", help="Wait at time zero.")
    parser.add_argument("-s", "--server-plugin", action="append", default=[], help="One of gazebo_ros's libraries.")
    parser.add_argument("-o", "--profile", help="Which physics profile, by name.")
    parser.add_argument("--iters", dest="steps", type=int, default=0, help="Exit after this many steps.")
    parser.add_argument("-v", "--version", action="store_true", help="Print the version, and exit.")
    parser.add_argument("-p", "--play", dest="playback", help=argparse.SUPPRESS)
    if ros_1 := any(_ROS_1_LIBRARIES[0] in word for word in words):
        words, ros = [word for word in words if ":=" not in word], [word for word in words if ":=" in word]
    given = parser.parse_intermixed_args(words)
    return GazeboCommand(
        gazebo="Classic",
        ros_1=ros_1,
        server=program != "gzclient",
        window=program != "gzserver",
        paused=given.pause,
        profile=given.profile,
        system_plugins=tuple(
            each.strip() for each in given.server_plugin if library_name(each) not in _ROS_1_LIBRARIES
        ),
        ros_arguments=tuple(ros),
        **parser.common(given),
    )
