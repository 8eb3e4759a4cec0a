"""The poses and velocities that Gazebo Classic's state plugin reports and takes."""

from dataclasses import field

from bandstand.messages.base import Message, Service, message
from bandstand.messages.geometry_msgs import Pose, Twist
from bandstand.messages.std_msgs import Header


@message
class EntityState(Message):
    name: str = ""
    pose: Pose = field(default_factory=Pose)
    twist: Twist = field(default_factory=Twist)
    reference_frame: str = ""


@message
class ModelStates(Message):
    name: list[str] = field(default_factory=list)
    pose: list[Pose] = field(default_factory=list)
    twist: list[Twist] = field(default_factory=list)


@message
class LinkStates(Message):
    name: list[str] = field(default_factory=list)
    pose: list[Pose] = field(default_factory=list)
    twist: list[Twist] = field(default_factory=list)


class GetEntityState(Service):
    @message
    class Request(Message):
        name: str = ""
        reference_frame: str = ""

    @message
    class Response(Message):
        header: Header = field(default_factory=Header)
        state: EntityState = field(default_factory=EntityState)
        success: bool = False


class SetEntityState(Service):
    @message
    class Request(Message):
        state: EntityState = field(default_factory=EntityState)

    @message
    class Response(Message):
        success: bool = False
