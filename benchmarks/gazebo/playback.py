"""Plays a parity case in bandstand."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import bandstand
from bandstand.messages.gz.translation import to_gz
from bandstand.plugins.drives.wheels import lift_limits

from .cases import Case, Poses, Roots, locate, recorded_poses, rounded
from .signals import unlike_signals
from .verdicts import Outcome, judge


def load(case: Case, roots: Roots, engine: str = "mujoco") -> bandstand.Simulation:
    """Load a case's world and robots. Nothing is downloaded, so Fuel's models are left out, as in the recordings."""

    def source(path: str) -> Path | str:
        file = locate(path, roots)
        text = file.read_text(encoding="utf-8") if case.edits else ""
        return file if (edited := case.edited(text, "bandstand")) == text else edited

    search = [locate(folder, roots) for folder in case.search]
    sim = bandstand.load(source(case.world), search=search, skip_missing=True, download=False, engine=engine)
    for robot in case.spawn:
        pose = bandstand.Pose.from_xyz_rpy(*robot["pose"])
        sim.spawn(source(robot["file"]), name=robot["name"], pose=pose, args=robot.get("args"))
    return sim


def play(case: Case, sim: bandstand.Simulation) -> Poses:
    """Give a case's commands at their times, and return the poses, with what was heard and what shines."""
    poses: Poses = {}
    listening: dict[str, tuple[str, list]] = {}
    lights = []
    for time, command in case.timeline("bandstand"):
        sim.step(round(time / sim.step_size) - sim.steps)
        if command is None:
            models = [each for model in sim.models.values() for each in _with_nested(model)]
            links = [link for model in models for link in model.links.values()] + lights
            poses[str(time)] = {"models": _by_name(models), "links": _by_name(links), **_signals(sim, listening)}
        elif "joint" in command:
            joint = sim.joint(command["joint"])
            if case.peer == "classic" and "velocity" in command:  # it stands for the motor of a drive
                lift_limits(joint)
            joint.command(**{key: command[key] for key in ("velocity", "effort") if key in command})
        elif "light" in command:
            lights.append(sim.light(command["light"]))
        elif "listen" in command:
            listening[command["listen"]] = command["type"], sim.collect(command["listen"])
        elif "service" in command:
            sim.call(command["service"], {"data": command["data"]})
        elif "topic" in command:
            sim.publish(command["topic"], command["message"])
    return poses


def compare(case: Case, roots: Roots, engine: str = "mujoco") -> tuple[Outcome, Poses]:
    """Play a recorded case, and return how it came out, with bandstand's poses."""
    try:
        with load(case, roots, engine) as sim:
            ours, step = play(case, sim), sim.step_size
    except bandstand.Error as error:
        return Outcome("fails", notes=(str(error),)), {}
    theirs = recorded_poses(case.id)
    outcome = judge(ours, theirs, recorded_poses(case.twin), case.spinning)
    if outcome.verdict != "fails" and (unlike := tuple(unlike_signals(case, ours, theirs, step))):
        outcome = replace(outcome, verdict="differs", notes=outcome.notes + unlike)
    return outcome, ours


def _signals(sim: bandstand.Simulation, listening: dict[str, tuple[str, list]]) -> dict[str, dict]:
    heard = {topic: [to_gz(each, kind) for each in messages] for topic, (kind, messages) in listening.items()}
    for _, messages in listening.values():
        messages.clear()
    lights = {name: [part * light.on for part in light.color[:3]] for name, light in sim.lights.items()}
    glows = {name: list(sim.visuals[name].emissive[:3]) for name in lights if name in sim.visuals}
    return {"heard": heard, "lights": lights, "glows": glows}


def _with_nested(model: bandstand.Model) -> Iterator[bandstand.Model]:
    yield model
    for nested in model.models.values():
        yield from _with_nested(nested)


def _by_name(bodies: list) -> dict[str, list[float]]:
    return {body.name: rounded(map(float, (*body.pose.position, *body.pose.quaternion))) for body in bodies}
