"""Times either Gazebo in a benchmark world. Each public function is a job for `peers.confined`."""

import time
from collections.abc import Sequence

from .servers import ClassicServer, GzServer, Server
from .world_files import ROVERS, world_file

STEP = 0.001
MOST_WALL_SECONDS = 90
LAST_BODY = {"arm": "l6", "pile": "box199", "fleet": "rover0"}


def real_time_factor(peer: str, world: str, seconds: float) -> dict:
    """Run a world for so many simulated seconds, with every sensor subscribed and every rover driving.

    Rates are taken between an early and a late mark of the run, so start-up is not in them. The position of one body
    at the end shows that the commands were followed.
    """
    with _server(peer, world) as server:
        result, taken = _warm_up(server, world)
        steps = round(seconds / STEP)
        server.step(steps - taken)
        finished = server.reaches(steps, MOST_WALL_SECONDS)
        marks = [mark for mark in server.marks if taken < mark.steps < steps]
        if len(marks) < 2:
            return {"error": f"{seconds:g} s is too short to time"}
        first, last = marks[0], marks[-1]
        simulated = (last.steps - first.steps) * STEP
        rates: dict[str, float] = {}
        for (_, sensor), before, after in zip(_sensors(world), first.samples, last.samples, strict=True):
            rates[sensor] = rates.get(sensor, 0) + (after - before) / simulated / len(ROVERS[world])
        return result | {
            "rtf_wall": round(simulated / (last.wall - first.wall), 4),
            "rtf_cpu": round(simulated / (last.cpu - first.cpu), 4),
            "hz_sim": {sensor: round(rate, 1) for sensor, rate in rates.items()},
            "rss_mb": server.peak_megabytes(),
            "position": server.position(LAST_BODY.get(world, "rover")) if finished else None,
        }


def single_steps(peer: str, world: str, seconds: float) -> dict:
    """Count the single steps a second that another process can take, over so many wall seconds."""
    with _server(peer, world) as server:
        _warm_up(server, world)
        return {"lockstep_per_s": round(server.single_steps(seconds))}


def classic_first_step(file: str, search: Sequence[str]) -> dict:
    """Time Classic from its start to the first step of any world."""
    with ClassicServer(file, search=search) as server:
        server.wait(0)
        server.step(1)
        mark = server.wait(1)
        return {"seconds": mark.wall, "cpu": mark.cpu}


def _server(peer: str, world: str) -> Server:
    file = str(world_file(world, peer))
    if peer == "gz":
        return GzServer(file)
    return ClassicServer(file, lockstep=world in ("rover", "cameras"), display=world == "cameras")


def _sensors(world: str) -> list[tuple[str, str]]:
    return [(rover, sensor) for rover, sensors in ROVERS.get(world, {}).items() for sensor in sensors]


def _warm_up(server: Server, world: str) -> tuple[dict, int]:
    """Subscribe, command, and step until every sensor has delivered. Return the times of start-up, and the steps."""
    server.wait(0)
    for rover, sensor in _sensors(world):
        server.subscribe(rover, sensor)
    server.step(taken := 1)
    result = {"first_step_wall": round(server.wait(taken).wall, 2)}
    if world == "arm":
        server.command_arm()
    elif world in ROVERS:
        server.drive(list(ROVERS[world]), 0.2, 0.5)
    if _sensors(world):
        while not (server.marks[-1].samples and all(server.marks[-1].samples)) and taken < 1000:
            server.step(111)  # a little over the slowest sensor's period
            server.wait(taken := taken + 111)
            time.sleep(0.3)
        result["sensors_up_wall"] = round(server.wall(), 2)
    return result, taken
