"""The replies to a lock-step client's questions: what is in the world, and the dynamics of some joints."""

from typing import Any

import numpy as np

from bandstand.core.handles.group import JointGroup
from bandstand.core.simulation import Simulation
from bandstand.support.arguments import numbers
from bandstand.support.errors import InputError


def describe(sim: Simulation) -> dict[str, Any]:
    """Return the names of the models, links, joints, sensors, topics and services, with their types."""
    layout = sim.runtime.layout
    return {
        "models": list(layout.models),
        "links": list(layout.link_index),
        "joints": [
            {"name": joint.name, "type": joint.type, "lower": joint.limits[0], "upper": joint.limits[1]}
            for joint in map(sim.joint, layout.joint_index)
        ],
        "sensors": [{"name": name, "type": sim.sensor(name).type} for name in layout.sensors],
        "topics": [
            {
                "name": name,
                "type": topic.type.ros_type if topic.type else "",
                "rate": topic.rate or 0.0,
                "readable": bool(topic.publishers),
                "commandable": bool(topic.subscribers),
            }
            for name, topic in sim.topics.items()
        ],
        "services": [{"name": name, "type": kind.ros_type} for name, kind in sim.services.items()],
    }


def dynamics(sim: Simulation, joints: list[str], motion: tuple[Any, Any, Any], frame: str | None) -> dict[str, Any]:
    """Return what a model-based controller needs. By default the joints are where they are now, and at rest."""
    if not joints or len(set(joints)) < len(joints):
        raise InputError("joints must name one or more joints, each once.")
    group = JointGroup([sim.joint(name) for name in joints])
    defaults = (group.positions, np.zeros(len(joints)), np.zeros(len(joints)))
    positions, velocities, accelerations = (
        default if given is None else np.array(numbers(given, len(joints), what))
        for given, default, what in zip(motion, defaults, ("positions", "velocities", "accelerations"), strict=True)
    )
    answer = {
        "efforts": group.inverse_dynamics(positions, velocities, accelerations),
        "mass_matrix": group.mass_matrix(positions),
    }
    if frame is not None:
        pose = group.forward_kinematics(sim.frame(frame), positions)
        answer |= {"pose": np.array(pose.xyz + pose.wxyz), "jacobian": group.jacobian(sim.frame(frame), positions)}
    return answer
