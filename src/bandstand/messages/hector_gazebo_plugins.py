"""The services of Hector's IMU and GPS."""

from dataclasses import field

from bandstand.messages.base import Message, Service, message
from bandstand.messages.geographic_msgs import GeoPose
from bandstand.messages.geometry_msgs import Vector3


class SetBias(Service):
    @message
    class Request(Message):
        bias: Vector3 = field(default_factory=Vector3)

    @message
    class Response(Message):
        """It has no fields."""


class SetReferenceGeoPose(Service):
    @message
    class Request(Message):
        geo_pose: GeoPose = field(default_factory=GeoPose)

    @message
    class Response(Message):
        """It has no fields."""
