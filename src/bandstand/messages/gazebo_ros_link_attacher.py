"""The service of ROS 1's link attacher, with which it both attaches and detaches."""

from bandstand.messages.base import Message, Service, message


class Attach(Service):
    @message
    class Request(Message):
        model_name_1: str = ""
        link_name_1: str = ""
        model_name_2: str = ""
        link_name_2: str = ""

    @message
    class Response(Message):
        ok: bool = False
