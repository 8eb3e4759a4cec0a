"""The simulator's side of ``bandstand doctor``: it gathers its facts, and changes nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from uuid import uuid4

from bandstand.bridges.connection import ConnectionLostError, LocalConnection
from bandstand.bridges.facts import QUESTION, Participant, SimulatorFacts, Surroundings, TopicFacts, UnmatchedName
from bandstand.bridges.relay import surroundings
from bandstand.bridges.relay.control_socket import UnreachableError, folder
from bandstand.bridges.ros2.node import RosNode
from bandstand.bridges.ros2.routes import CLOCK
from bandstand.bridges.ros2.topics import has_commands
from bandstand.bridges.stand_ins.control import ControlSocket
from bandstand.core.simulation import Simulation
from bandstand.messages.definitions import type_name
from bandstand.support.errors import InputError


def report(sim: Simulation, gazebo: str, connection: LocalConnection) -> None:
    """Answer the doctor for a simulation that stands in for `gazebo`, or for none if that is empty."""
    runtime = sim.runtime
    nodes = [each for each in runtime.control.companions if isinstance(each, RosNode)]
    facts = SimulatorFacts(
        world=runtime.layout.world.name,
        surroundings=Surroundings(**surroundings.own()),
        gazebo=gazebo,
        paused=runtime.control.paused,
        time=sim.time,
        clock=any(list(node.topics.clocks) for node in nodes),
        participants=list(_participants(nodes)),
        topics=list(_topics(sim, nodes)),
        unmatched=[
            UnmatchedName(name=route.bus, place=route.source.prefix()[:-2], clock=route.type == CLOCK)
            for node in nodes
            for route in node.unmatched()
        ],
    )
    connection.finish(facts=asdict(facts))


def answer_the_doctor(sim: Simulation) -> None:
    """Give a simulation a control socket that answers only the doctor. Where none can be had, it runs without."""
    if os.name == "posix":
        with suppress(UnreachableError, InputError, OSError):
            socket = ControlSocket(folder() / f"run-{uuid4().hex[:12]}.socket", contested=False)
            sim.runtime.control.attach(socket)
            socket.serve(sim, {QUESTION: partial(report, sim, "")})


def _participants(nodes: Sequence[RosNode]) -> Iterator[Participant]:
    for node in nodes:
        with suppress(ConnectionLostError):  # a bridge that is leaving
            yield node.session.transport.whereabouts()


def _topics(sim: Simulation, nodes: Sequence[RosNode]) -> Iterator[TopicFacts]:
    outgoing = {topic.route.bus for node in nodes for topic in node.topics.outgoing}
    incoming = {topic.route.bus for node in nodes for topic in node.topics.incoming}
    for name, channel in sim.runtime.channels.items():
        kind = type_name(channel.type) if channel.type else ""
        if channel.publishers:
            yield TopicFacts(name=name, type=kind, carried=name in outgoing)
        if has_commands(channel):
            yield TopicFacts(name=name, type=kind, command=True, carried=name in incoming)
