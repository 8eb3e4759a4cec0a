"""`NodeTimers`, which tells when the nodes next need ``/clock``, from what ``relay/site/sitecustomize.py`` reports."""

import mmap
import os
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path

from bandstand.bridges.idleness import ProcessWatch
from bandstand.bridges.relay.site import sitecustomize
from bandstand.bridges.relay.site.sitecustomize import FILE_NAME, LAYOUT, NEVER


def reporting_timers(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables to add to `environment`, so that the rclpy nodes of a process report their timers."""
    if not ProcessWatch.is_possible():
        return {}
    folders = str(Path(sitecustomize.__file__).parent), environment.get("PYTHONPATH", "")
    return {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


class NodeTimers:
    """Reads the reports. They hold only while the processes rest."""

    def __init__(self) -> None:
        self._reports: list[mmap.mmap] = []
        self._found_for: object = None

    def next_deadline(self, processes: Set[int], listeners: int) -> int:
        """Return the nanoseconds of simulated time before which a tick would make no node act.

        It is 0 unless the reports of the `processes` account for all of the clock's `listeners`.
        """
        if self._found_for != (processes, listeners):
            self._found_for, self._reports = (processes, listeners), list(_reports_of(processes))
        reports = [LAYOUT.unpack_from(each) for each in self._reports]
        if sum(nodes for nodes, _ in reports) != listeners:
            return 0
        return int(min((deadline for nodes, deadline in reports if nodes), default=NEVER))


def _reports_of(processes: Set[int]) -> Iterator[mmap.mmap]:
    for process in processes:
        target = f"/memfd:{FILE_NAME.format(process=process)} (deleted)"
        with suppress(OSError):
            for link in Path(f"/proc/{process}/fd").iterdir():
                with suppress(OSError, ValueError):
                    if str(link.readlink()) == target:
                        with link.open("rb") as file:
                            yield mmap.mmap(file.fileno(), LAYOUT.size, access=mmap.ACCESS_READ)
                        break
