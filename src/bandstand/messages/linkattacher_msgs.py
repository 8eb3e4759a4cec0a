"""The services of IFRA's link attacher for ROS 2."""

from bandstand.messages.base import Message, Service, message


class AttachLink(Service):
    @message
    class Request(Message):
        model1_name: str = ""
        link1_name: str = ""
        model2_name: str = ""
        link2_name: str = ""

    @message
    class Response(Message):
        success: bool = False
        message: str = ""


class DetachLink(Service):
    @message
    class Request(AttachLink.Request):
        """It names the links as they were attached."""

    @message
    class Response(AttachLink.Response):
        """It says whether they were."""
