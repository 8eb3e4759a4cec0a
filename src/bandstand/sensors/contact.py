"""Contact sensors and bumpers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bandstand.core.handles.body import Contact
from bandstand.core.handles.link import Link
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import NoEffect, setting
from bandstand.geometry.pose import IDENTITY, Array
from bandstand.messages import String, Vector3, Wrench
from bandstand.messages.gazebo_msgs.contacts import ContactsState, ContactState
from bandstand.messages.ros_gz_interfaces import sensing
from bandstand.sensors.base import DEFAULT_TOPICS, Outlet, SensorPlugin, SensorSettings
from bandstand.support.errors import InputError, suggest

_FIXED_FRAMES = ("world", "map")


class FeltCollisions:
    """The collisions that a sensor feels with: those that it names, or all of its link's."""

    def __init__(self, sensor: SensorPlugin, names: Sequence[str]) -> None:
        if (link := sensor.frame.link) is None:
            raise InputError("it has no link to feel with. Put it inside a <link>.")
        own = [each.name for each in link.description.collisions]
        self.parts: dict[Link, set[str]] = {}
        for name in (name.rpartition("::")[2] for name in names if name not in ("", "__default__")):
            if holder := _holder(sensor, link, name):
                self.parts.setdefault(holder, set()).add(name)
            else:
                message = f"{sensor.name} names the collision {name!r}, which its link lacks. {suggest(name, own)}"
                sensor.findings.repaired(sensor.source, f"{message} It feels with the whole link.")
                self.parts.setdefault(link, set()).update(own)
        self.parts = self.parts or {link: set(own)}

    def contacts(self) -> list[Contact]:
        """Return the present contacts of those collisions."""
        return [each for link, names in self.parts.items() for each in link.contacts() if each.collision in names]


def _holder(sensor: SensorPlugin, link: Link, collision: str) -> Link | None:
    """Look on the sensor's link, and then on the others, which Gazebo merges with it where a URDF fixes them to it."""
    links = (link, *sensor.model.links.values())
    return next((each for each in links if any(part.name == collision for part in each.description.collisions)), None)


@dataclass(frozen=True, kw_only=True)
class ContactSettings(SensorSettings):
    collisions: tuple[str, ...] = setting((), tag="contact/collision", doc="By default, all of its link's.")
    contact_topic: str = setting("", tag="contact/topic", doc="The only topic that Gazebo reads.")


_BUMPER_DEFAULTS = {"topic": "bumper_states", "frame_id": "world"}


class ContactSensor(SensorPlugin):
    """Where its collisions touch others at the moment of each sample, and how hard. Its own collision comes first."""

    types = ("contact",)
    default_topic, classic_topic = "contact", ""
    channels = ("force.x", "force.y", "force.z")
    Settings = ContactSettings
    spellings = (
        Spelling("ROS 2", "libgazebo_ros_bumper.so", {"frame_name": "frame_id"}, _BUMPER_DEFAULTS),
        Spelling(
            "ROS 1",
            "libgazebo_ros_bumper.so",
            {
                "bumperTopicName": "topic",
                "frameName": "frame_id",
                "updateRate": NoEffect("Gazebo does not use it: the sensor's rate counts."),
            },
            _BUMPER_DEFAULTS,
        ),
    )

    def before_setup(self) -> None:
        if self.settings.update_rate and self.outlets[0].dialect == "gz-sim" and self._gz_sim_version:
            message = f"{self.name} publishes on every step, as in gz-sim, whatever its <update_rate>."
            self.findings.ignored(self.source, message, impact="none")
            self.settings = replace(self.settings, update_rate=0.0)
        super().before_setup()

    def setup(self) -> None:
        self._skin = FeltCollisions(self, self.settings.collisions)
        self._pairs = self.once_a_moment(self._feel)
        for outlet, topic in ((each, name) for each in self.outlets for name in self._topics(each)):
            if outlet.dialect == "gz-sim":
                measure = partial(self._contacts, outlet.frame_id)
                self.output(outlet, sensing.Contacts, measure, topic, only_if=lambda message: message.contacts)
            else:
                self.output(outlet, ContactsState, partial(self._states, *self._axes(outlet)), topic)

    def _topics(self, outlet: Outlet) -> list[str]:
        """Return the topic that Gazebo would use, after the sensor's own ``<topic>``, which it does not read."""
        if outlet.dialect not in DEFAULT_TOPICS:
            return [outlet.settings.topic]
        if self.settings.contact_topic not in ("", "__default_topic__"):
            return [self.settings.contact_topic]
        in_gazebo = [DEFAULT_TOPICS["gz-sim"] + self.default_topic] if self._gz_sim_version else []
        return list(dict.fromkeys([outlet.settings.topic, *in_gazebo]))

    def _axes(self, outlet: Outlet) -> tuple[str, Link | None]:
        name = outlet.frame_id
        if outlet.dialect == "Classic" and not self.settings.frame_id:
            return "world", None
        link = self.model.links.get(name.lstrip("/"))
        if link is None and name.lstrip("/") not in _FIXED_FRAMES:
            message = f"{self.name} reports in the world's frame, since {name!r} is no link of its model."
            self.findings.approximated(outlet.source, f"{message} {suggest(name, ['world', *self.model.links])}")
        return name, link

    def _feel(self) -> dict[tuple[str, str], list[Contact]]:
        pairs: dict[tuple[str, str], list[Contact]] = {}
        for number, contact in enumerate(self._skin.contacts()):
            force = contact.force if self.exact else np.array(self.spoil(*contact.force, stream=str(number)))
            names = (f"{contact.link}::{contact.collision}", f"{contact.other}::{contact.other_collision}")
            pairs.setdefault(names, []).append(replace(contact, force=force))
        return pairs

    def _contacts(self, frame_id: str) -> sensing.Contacts:
        message = sensing.Contacts(self.header(frame_id))
        for (own, other), points in self._pairs().items():
            wrenches = [
                sensing.JointWrench(
                    header=message.header,
                    body_1_name=String(own),
                    body_2_name=String(other),
                    body_1_wrench=_wrench(each.force, each.torque),
                    body_2_wrench=_wrench(0.0 - each.force, 0.0 - each.torque),
                )
                for each in points
            ]
            message.contacts.append(
                sensing.Contact(
                    collision1=sensing.Entity(name=own, type=sensing.Entity.COLLISION),
                    collision2=sensing.Entity(name=other, type=sensing.Entity.COLLISION),
                    positions=[_vector(each.position) for each in points],
                    normals=[_vector(each.normal) for each in points],
                    depths=np.array([each.depth for each in points]),
                    wrenches=wrenches,
                )
            )
        return message

    def _states(self, frame_id: str, frame: Link | None) -> ContactsState:
        """Torques are about the centre of mass of the link that is touched, as in Gazebo Classic."""
        message, frame_from_world = ContactsState(self.header(frame_id)), frame.pose.inverse() if frame else IDENTITY
        turn = frame_from_world.rotation.T
        for (own, other), points in self._pairs().items():
            positions, normals, forces, torques = np.array(
                [(each.position, each.normal, each.force, each.torque) for each in points]
            ).swapaxes(0, 1)
            link = self.sim.link(points[0].link)
            torques = torques + np.cross(positions - link.pose.apply(link.description.inertial.center), forces)
            forces, torques = forces @ turn, torques @ turn
            message.states.append(
                ContactState(
                    collision1_name=own,
                    collision2_name=other,
                    wrenches=list(map(_wrench, forces, torques)),
                    total_wrench=_wrench(forces.sum(axis=0), torques.sum(axis=0)),
                    contact_positions=list(map(_vector, frame_from_world.apply(positions))),
                    contact_normals=list(map(_vector, normals @ turn)),
                    depths=np.array([each.depth for each in points]),
                )
            )
        return message


def _vector(values: Array) -> Vector3:
    return Vector3(*values.tolist())


def _wrench(force: Array, torque: Array) -> Wrench:
    return Wrench(_vector(force), _vector(torque))
