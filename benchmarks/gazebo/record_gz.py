"""Records the poses of models and links in gz-sim, through its Python bindings."""

import importlib
import os
import re
import xml.etree.ElementTree as ET
from collections.abc import Sequence
from pathlib import Path
from time import sleep

from .cases import Event, Poses, rounded

PHYSICS_ONLY = """<server_config><plugins>
<plugin entity_name="*" entity_type="world" filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
</plugins></server_config>"""
"""The systems of a world that names none."""

_fixtures = []
"""Kept until the process ends, since the destructor can hang."""


def record(world: str, search: Sequence[str], timeline: Sequence[Event]) -> dict:
    """Play the events in a world that `staging` wrote. This is a job for `peers.confined`."""
    config = Path(world).with_name("server.config")
    config.write_text(PHYSICS_ONLY)
    os.environ["GZ_SIM_SERVER_CONFIG_PATH"] = str(config)
    os.environ["GZ_SIM_RESOURCE_PATH"] = os.environ["SDF_PATH"] = ":".join(search)
    importlib.import_module("gz.math")  # registers the type of a pose
    from google.protobuf.json_format import MessageToDict, ParseDict
    from gz.sim import TestFixture
    from gz.transport import Node

    tree = ET.fromstring(Path(world).read_text().replace(":", "_"))  # its prefixes are not declared
    step = float(tree.findtext("world/physics/max_step_size", "0.001"))
    samples = {round(time / step): str(time) for time, command in timeline if command is None}
    poses: Poses = {}
    held: dict[str, dict] = {}

    def take_poses(info, ecm) -> None:
        if info.iterations in samples:
            poses[samples[info.iterations]] = _poses(ecm)

    fixture = TestFixture(world)
    _fixtures.append(fixture)
    fixture.on_post_update(take_poses)
    if any(command and "joint" in command for _, command in timeline):
        fixture.on_pre_update(lambda _, ecm: _command_joints(ecm, held))
    fixture.finalize()

    node, publishers, taken, heard = Node(), {}, 0, {}
    for time, command in timeline:
        if (goal := round(time / step)) > taken:
            fixture.server().run(True, goal - taken, False)
            taken = goal
            sleep(0.2 if heard else 0)  # other threads deliver messages, and bind the endpoints of networks
        if command is None:
            for topic, messages in heard.items():
                plain = [MessageToDict(messages.pop(0), preserving_proto_field_name=True) for _ in messages[:]]
                poses[str(time)].setdefault("heard", {})[topic] = plain
        elif "joint" in command:
            held[command["joint"]] = command
        elif "listen" in command:
            heard[command["listen"]] = []
            node.subscribe(_message_class(command["type"]), command["listen"], heard[command["listen"]].append)
        else:
            kind, topic = _message_class(command["type"]), command["topic"]
            if topic not in publishers:
                publishers[topic] = node.advertise(topic, kind)
            if not publishers[topic].has_connections():
                return {"error": f"nobody hears {topic}"}
            publishers[topic].publish(ParseDict(command.get("gazebo_message", command["message"]), kind()))
            sleep(0.1)  # another thread delivers it
    if len(poses) < len(samples) or not all(each["models"] for each in poses.values()):
        raise RuntimeError("the world did not run")
    if tree.find("world/plugin[@filename='gz-sim-rf-comms-system']") is not None:
        for sample in poses.values():  # that system gives models a pose that nothing updates, so only links count
            sample["models"] = {}
    return {"simulator": "gz-sim 10", "step": step, "poses": poses}


def _poses(ecm) -> dict[str, dict[str, list[float]]]:
    from gz.sim import Actor, Link, Model, World, world_entity

    found = {"models": {}, "links": {}}

    def numbers(entity: int) -> list[float]:
        return _numbers(Link(entity).world_pose(ecm))  # which serves for a model too

    def gather(entities: Sequence[int], scope: str) -> None:
        for entity in entities:
            model = Model(entity)
            name = scope + model.name(ecm)
            found["models"][name] = numbers(entity)
            found["links"] |= {f"{name}::{Link(link).name(ecm)}": numbers(link) for link in model.links(ecm)}
            gather(model.models(ecm), f"{name}::")

    world = World(world_entity(ecm))
    gather(world.models(ecm), "")
    for actor in map(Actor, world.actors(ecm)):
        if steered := actor.trajectory_pose(ecm):  # as the renderer combines them
            found["models"][actor.name(ecm)] = _numbers(actor.pose(ecm) * steered)
    return found


def _numbers(pose) -> list[float]:
    turn = pose.rot()
    return rounded([pose.x(), pose.y(), pose.z(), turn.w(), turn.x(), turn.y(), turn.z()])


def _command_joints(ecm, commands: dict[str, dict]) -> None:
    """A command lasts for one step in gz-sim, so each is given again before every step."""
    from gz.sim import Joint, Model, World, world_entity

    for scoped, command in commands.items():
        model, name = scoped.split("::", 1)
        joint = Joint(Model(World(world_entity(ecm)).model_by_name(ecm, model)).joint_by_name(ecm, name))
        if "velocity" in command:
            joint.set_velocity(ecm, [command["velocity"]])
        else:
            joint.set_force(ecm, [command["effort"]])


def _message_class(name: str) -> type:
    module = re.sub(r"(?<=[^_])([A-Z])", r"_\1", name).lower()
    return getattr(importlib.import_module(f"gz.msgs.{module}_pb2"), name)
