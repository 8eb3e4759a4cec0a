"""Plays a parity case in bandstand."""

from collections.abc import Iterator

import bandstand

from .cases import Case, Poses, Roots, locate, recorded_poses, rounded
from .verdicts import Outcome, judge


def load(case: Case, roots: Roots, engine: str = "mujoco") -> bandstand.Simulation:
    """Load a case's world and robots. Nothing is downloaded, so Fuel's models are left out, as in the recordings."""
    search = [locate(folder, roots) for folder in case.search]
    sim = bandstand.load(locate(case.world, roots), search=search, skip_missing=True, download=False, engine=engine)
    for robot in case.spawn:
        pose = bandstand.Pose.from_xyz_rpy(*robot["pose"])
        sim.spawn(locate(robot["file"], roots), name=robot["name"], pose=pose, args=robot.get("args"))
    return sim


def play(case: Case, sim: bandstand.Simulation) -> Poses:
    """Give a case's commands at their times, and return the poses."""
    poses: Poses = {}
    for time, command in case.timeline("bandstand"):
        sim.step(round(time / sim.step_size) - sim.steps)
        if command is None:
            models = [each for model in sim.models.values() for each in _with_nested(model)]
            links = [link for model in models for link in model.links.values()]
            poses[str(time)] = {"models": _by_name(models), "links": _by_name(links)}
        elif "joint" in command:
            target = {key: command[key] for key in ("velocity", "effort") if key in command}
            sim.joint(command["joint"]).command(**target)
        else:
            sim.publish(command["topic"], command["message"])
    return poses


def compare(case: Case, roots: Roots, engine: str = "mujoco") -> tuple[Outcome, Poses]:
    """Play a recorded case, and return how it came out, with bandstand's poses."""
    try:
        with load(case, roots, engine) as sim:
            ours = play(case, sim)
    except bandstand.Error as error:
        return Outcome("fails", notes=(str(error),)), {}
    return judge(ours, recorded_poses(case.id), recorded_poses(case.twin), case.spinning), ours


def _with_nested(model: bandstand.Model) -> Iterator[bandstand.Model]:
    yield model
    for nested in model.models.values():
        yield from _with_nested(nested)


def _by_name(bodies: list) -> dict[str, list[float]]:
    return {body.name: rounded(map(float, (*body.pose.position, *body.pose.quaternion))) for body in bodies}
