"""The services by which a ROS 2 node's parameters are listed, described, read and set."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, Service, array, message


@message
class ParameterValue(Message):
    """`type` says which field holds the value: 0 for none, then 1 to 9 in the order of the fields."""

    type: int = 0
    bool_value: bool = False
    integer_value: int = 0
    double_value: float = 0.0
    string_value: str = ""
    byte_array_value: NDArray[np.uint8] = array(np.uint8)
    bool_array_value: NDArray[np.bool_] = array(np.bool_)
    integer_array_value: NDArray[np.int64] = array(np.int64)
    double_array_value: NDArray[np.float64] = array(np.float64)
    string_array_value: list[str] = field(default_factory=list)


@message
class Parameter(Message):
    name: str = ""
    value: ParameterValue = field(default_factory=ParameterValue)


@message
class FloatingPointRange(Message):
    from_value: float = 0.0
    to_value: float = 0.0
    step: float = 0.0


@message
class IntegerRange(Message):
    from_value: int = 0
    to_value: int = 0
    step: int = 0


@message
class ParameterDescriptor(Message):
    name: str = ""
    type: int = 0
    description: str = ""
    additional_constraints: str = ""
    read_only: bool = False
    dynamic_typing: bool = False
    floating_point_range: list[FloatingPointRange] = field(default_factory=list)
    integer_range: list[IntegerRange] = field(default_factory=list)


@message
class ListParametersResult(Message):
    names: list[str] = field(default_factory=list)
    prefixes: list[str] = field(default_factory=list)


@message
class SetParametersResult(Message):
    successful: bool = False
    reason: str = ""


class ListParameters(Service):
    @message
    class Request(Message):
        prefixes: list[str] = field(default_factory=list)
        depth: int = 0

    @message
    class Response(Message):
        result: ListParametersResult = field(default_factory=ListParametersResult)


class GetParameters(Service):
    @message
    class Request(Message):
        names: list[str] = field(default_factory=list)

    @message
    class Response(Message):
        values: list[ParameterValue] = field(default_factory=list)


class GetParameterTypes(Service):
    @message
    class Request(Message):
        names: list[str] = field(default_factory=list)

    @message
    class Response(Message):
        types: NDArray[np.uint8] = array(np.uint8)


class DescribeParameters(Service):
    @message
    class Request(Message):
        names: list[str] = field(default_factory=list)

    @message
    class Response(Message):
        descriptors: list[ParameterDescriptor] = field(default_factory=list)


class SetParameters(Service):
    @message
    class Request(Message):
        parameters: list[Parameter] = field(default_factory=list)

    @message
    class Response(Message):
        results: list[SetParametersResult] = field(default_factory=list)


class SetParametersAtomically(Service):
    @message
    class Request(Message):
        parameters: list[Parameter] = field(default_factory=list)

    @message
    class Response(Message):
        result: SetParametersResult = field(default_factory=SetParametersResult)
