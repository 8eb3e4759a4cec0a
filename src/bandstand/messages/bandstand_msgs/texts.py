"""Services whose requests are text, as gz-sim's are for addresses and performers."""

from dataclasses import field

from bandstand.messages.base import Message, Service, message


class SetString(Service):
    @message
    class Request(Message):
        data: str = ""

    @message
    class Response(Message):
        success: bool = False


class SetStrings(Service):
    @message
    class Request(Message):
        data: list[str] = field(default_factory=list)

    @message
    class Response(Message):
        success: bool = False


class TellStrings(Service):
    @message
    class Request(SetStrings.Request):
        """It gets no answer."""

    @message
    class Response(Message):
        """It has no fields."""
