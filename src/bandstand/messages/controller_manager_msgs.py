"""The services of the controller manager, as in ROS 2 Jazzy."""

from dataclasses import field
from typing import ClassVar

from bandstand.messages.base import Message, Service, message
from bandstand.messages.builtin_interfaces import Duration
from bandstand.messages.lifecycle_msgs import State
from bandstand.messages.std_msgs import Header

LIST_REQUESTED = "list_requested_controllers"
"""A manager's service that is not in ROS. It is `ListControllers` without those that were loaded unasked."""


@message
class ChainConnection(Message):
    name: str = ""
    reference_interfaces: list[str] = field(default_factory=list)


@message
class ControllerState(Message):
    name: str = ""
    state: str = ""
    type: str = ""
    is_async: bool = False
    update_rate: int = 0
    claimed_interfaces: list[str] = field(default_factory=list)
    required_command_interfaces: list[str] = field(default_factory=list)
    required_state_interfaces: list[str] = field(default_factory=list)
    is_chainable: bool = False
    is_chained: bool = False
    exported_state_interfaces: list[str] = field(default_factory=list)
    reference_interfaces: list[str] = field(default_factory=list)
    chain_connections: list[ChainConnection] = field(default_factory=list)


@message
class HardwareInterface(Message):
    name: str = ""
    data_type: str = ""
    is_available: bool = False
    is_claimed: bool = False


@message
class HardwareComponentState(Message):
    name: str = ""
    type: str = ""
    is_async: bool = False
    rw_rate: int = 0
    class_type: str = ""
    plugin_name: str = ""
    state: State = field(default_factory=State)
    command_interfaces: list[HardwareInterface] = field(default_factory=list)
    state_interfaces: list[HardwareInterface] = field(default_factory=list)


class ListControllers(Service):
    @message
    class Request(Message):
        """It has no fields."""

    @message
    class Response(Message):
        controller: list[ControllerState] = field(default_factory=list)


class ListControllerTypes(Service):
    @message
    class Request(Message):
        """It has no fields."""

    @message
    class Response(Message):
        types: list[str] = field(default_factory=list)
        base_classes: list[str] = field(default_factory=list)


class ListHardwareInterfaces(Service):
    @message
    class Request(Message):
        """It has no fields."""

    @message
    class Response(Message):
        command_interfaces: list[HardwareInterface] = field(default_factory=list)
        state_interfaces: list[HardwareInterface] = field(default_factory=list)


class ListHardwareComponents(Service):
    @message
    class Request(Message):
        """It has no fields."""

    @message
    class Response(Message):
        component: list[HardwareComponentState] = field(default_factory=list)


class LoadController(Service):
    @message
    class Request(Message):
        name: str = ""

    @message
    class Response(Message):
        ok: bool = False


class ConfigureController(Service):
    @message
    class Request(Message):
        name: str = ""

    @message
    class Response(Message):
        ok: bool = False


class UnloadController(Service):
    @message
    class Request(Message):
        name: str = ""

    @message
    class Response(Message):
        ok: bool = False


class SwitchController(Service):
    @message
    class Request(Message):
        BEST_EFFORT: ClassVar[int] = 1
        STRICT: ClassVar[int] = 2
        AUTO: ClassVar[int] = 3
        FORCE_AUTO: ClassVar[int] = 4
        activate_controllers: list[str] = field(default_factory=list)
        deactivate_controllers: list[str] = field(default_factory=list)
        strictness: int = 0
        activate_asap: bool = False
        timeout: Duration = field(default_factory=Duration)

    @message
    class Response(Message):
        ok: bool = False
        message: str = ""


class CleanupController(Service):
    @message
    class Request(Message):
        name: str = ""

    @message
    class Response(Message):
        ok: bool = False


class ReloadControllerLibraries(Service):
    @message
    class Request(Message):
        force_kill: bool = False

    @message
    class Response(Message):
        ok: bool = False


class SetHardwareComponentState(Service):
    @message
    class Request(Message):
        name: str = ""
        target_state: State = field(default_factory=State)

    @message
    class Response(Message):
        ok: bool = False
        state: State = field(default_factory=State)


@message
class NamedLifecycleState(Message):
    name: str = ""
    state: State = field(default_factory=State)


@message
class ControllerManagerActivity(Message):
    header: Header = field(default_factory=Header)
    controllers: list[NamedLifecycleState] = field(default_factory=list)
    hardware_components: list[NamedLifecycleState] = field(default_factory=list)
