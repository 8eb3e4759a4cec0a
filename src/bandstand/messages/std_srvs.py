"""ROS's standard services: ``SetBool``, ``Trigger`` and ``Empty``."""

from bandstand.messages.base import Message, Service, message


class SetBool(Service):
    @message
    class Request(Message):
        data: bool = False

    @message
    class Response(Message):
        success: bool = False
        message: str = ""


class Trigger(Service):
    @message
    class Request(Message):
        """It has no fields."""

    @message
    class Response(Message):
        success: bool = False
        message: str = ""


class Empty(Service):
    @message
    class Request(Message):
        """It has no fields."""

    @message
    class Response(Message):
        """It has no fields."""
