"""ROS's messages for points in time and for durations."""

from typing import Self

from bandstand.messages.base import Message, message


@message
class Time(Message):
    sec: int = 0
    nanosec: int = 0

    @classmethod
    def from_seconds(cls, seconds: float) -> Self:
        """Make one from seconds, rounded to the nanosecond."""
        return cls(*divmod(round(seconds * 1e9), 10**9))

    @property
    def seconds(self) -> float:
        """The whole value, in seconds."""
        return (self.sec * 10**9 + self.nanosec) / 1e9


@message
class Duration(Time):
    """A length of time."""
