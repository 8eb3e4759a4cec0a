"""Checks of this terminal and this user's processes that need no simulator."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bandstand.bridges.facts import Surroundings
from bandstand.bridges.relay.surroundings import CONFIGURATIONS, partition
from bandstand.bridges.ros2.installation import ament_prefixes
from bandstand.bridges.stand_ins.prefix import PREFIX
from bandstand.support.phrases import first_few
from bandstand.tools.doctor.problems import SetupProblem
from bandstand.tools.doctor.processes import RunningProcess

_PACKAGES = "share/ament_index/resource_index/packages"
_AGAIN = 'Run eval "$(bandstand env)" again, after you have sourced ROS and your workspace.'


def hidden_stand_ins() -> Iterator[SetupProblem]:
    """Report Gazebo's programs and packages that come before their stand-ins, if this terminal asks for those."""
    if not os.environ.get(PREFIX):
        return
    prefix = Path(os.environ[PREFIX])
    if not prefix.is_dir():
        yield SetupProblem("hidden_stand_ins", f"The stand-ins' folder {prefix} is gone.", _AGAIN)
        return
    modules = [Path(each) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    hidden = {
        **_found_elsewhere(prefix / "python", modules),
        **_found_elsewhere(prefix / _PACKAGES, [each / _PACKAGES for each in ament_prefixes()]),
        **_found_elsewhere(prefix / "bin", list(map(Path, os.get_exec_path()))),
    }
    if hidden:
        instead = next((f", so {path} is found instead" for path in reversed(hidden.values()) if path), "")
        text = f"The stand-ins for {first_few(sorted(hidden), 4)} are not first on this terminal's paths{instead}."
        yield SetupProblem("hidden_stand_ins", text.replace(_PACKAGES, "share"), _AGAIN)


def _found_elsewhere(own: Path, searched: Sequence[Path]) -> dict[str, Path | None]:
    """Return the names in a folder that a search does not find there, with what it finds in their place."""
    names = sorted(each.name for each in own.glob("*") if not each.name.startswith(("bandstand", "_")))
    first = {name: next((each / name for each in searched if os.access(each / name, os.F_OK)), None) for name in names}
    return {name: path for name, path in first.items() if not (path and path.samefile(own / name))}


def real_gazebos(here: Surroundings, processes: Iterable[RunningProcess]) -> Iterator[SetupProblem]:
    """Report a real Gazebo, unless its network, or both its domain and its partition, keep it apart."""
    running = [
        each
        for each in processes
        if each.role == "gazebo"
        and (theirs := each.surroundings).network == here.network
        and (theirs.domain == here.domain or partition(theirs.variables) == partition(here.variables))
    ]
    if running:
        yield SetupProblem(
            "real_gazebo",
            f"A real Gazebo is running, and your nodes may be talking to that: {first_few(running, 3)}.",
            "End it, and start your launch as 'bandstand exec -- ros2 launch …'.",
        )


def stale_daemons(here: Surroundings, processes: Iterable[RunningProcess]) -> Iterator[SetupProblem]:
    """Report the daemon that answers this terminal's ``ros2`` commands, if it was started with other settings."""
    for each in processes:
        theirs = each.surroundings
        if each.role == "daemon" and (theirs.network, theirs.domain) == (here.network, here.domain):
            names = ("ROS_DISTRO", "ROS_DISCOVERY_SERVER", *CONFIGURATIONS)
            differing = [name for name in names if theirs.variables.get(name) != here.variables.get(name)]
            differing += ["discovery range"] * (theirs.range != here.range)
            differing += ["middleware"] * (here.middleware not in ("", theirs.middleware))
            if differing:
                yield SetupProblem(
                    "daemon",
                    f"The ros2 daemon (process {theirs.pid}) was started with another {differing[-1]} than this "
                    "terminal has, so 'ros2 topic list' does not show what your nodes see.",
                    "Run 'ros2 daemon stop'.",
                )
