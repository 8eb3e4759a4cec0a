"""The base classes of messages, services and actions, and the decorator that declares a message type."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray

Class = TypeVar("Class", bound=type)


class Message:
    """A record with the type name and fields of a ROS 2 message. Bulk data is held in NumPy arrays."""

    __slots__ = ()
    ros_type: ClassVar[str] = ""


class Numeric:
    """Lets ``numpy.asarray`` take a message that is all numbers, as its `to_array` gives them."""

    __slots__ = ()

    def to_array(self) -> NDArray[Any]:
        """Return the message's numbers."""
        raise NotImplementedError

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.to_array(), dtype, copy=copy)


def _package(cls: type) -> str:
    return cls.__module__.removeprefix("bandstand.messages.").partition(".")[0]


class _Interface:
    """Messages that go together, as classes inside a subclass. Each gets the type name that ROS gives it."""

    ros_type: ClassVar[str] = ""
    _folder: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.ros_type = f"{_package(cls)}/{cls._folder}/{cls.__name__}"
        for name, part in vars(cls).items():
            if isinstance(part, type) and issubclass(part, Message):
                part.ros_type = f"{cls.ros_type}_{name}"


class Service(_Interface):
    """A subclass holds the message classes `Request` and `Response`."""

    _folder = "srv"
    Request: ClassVar[Any]
    Response: ClassVar[Any]


class Action(_Interface):
    """A subclass holds the message classes `Goal`, `Feedback` and `Result`."""

    _folder = "action"
    Goal: ClassVar[Any]
    Feedback: ClassVar[Any]
    Result: ClassVar[Any]


@dataclass_transform(field_specifiers=(field,))
def message(cls: Class) -> Class:
    """Make a message type of a class. Its module or package here is named for its ROS package."""
    made: Any = dataclass(slots=True, eq=False)(cls)
    made.ros_type = f"{_package(cls)}/msg/{cls.__name__}"
    made.__eq__ = equal
    made.__hash__ = None
    return made  # type: ignore[no-any-return]


def array(dtype: type, size: int = 0) -> Any:
    """Declare a field that holds an array: of exactly `size` numbers, or of any number if that is zero."""
    return field(default_factory=lambda: np.zeros(size, dtype))


def equal(first: Any, second: Any) -> bool:
    """Compare two messages field by field, arrays too."""
    if type(first) is not type(second):
        return False
    pairs = ((getattr(first, name), getattr(second, name)) for name in (part.name for part in fields(first)))
    return all(np.array_equal(a, b, equal_nan=True) if isinstance(a, np.ndarray) else a == b for a, b in pairs)
