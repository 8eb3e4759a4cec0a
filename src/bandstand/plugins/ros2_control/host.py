"""The part of the controller manager that controllers use: its settings, its state and the hardware."""

from dataclasses import dataclass, field
from typing import Any

from bandstand.core.plugin import Plugin
from bandstand.formats.settings import setting
from bandstand.plugins.ros2_control.hardware import Hardware
from bandstand.plugins.ros2_control.parameters import MANAGER


@dataclass(frozen=True, kw_only=True)
class ManagerSettings:
    parameters: tuple[str, ...] = setting((), doc="A YAML file of controllers. It may repeat.")
    controller_manager_name: str = setting(MANAGER, doc="Its services are beneath this name.")
    hold_joints: bool = setting(True, doc="Whether joints that no controller commands are held still.")
    allow_moving_end: bool = setting(False, doc="The default of `allow_nonzero_velocity_at_trajectory_end`.")


@dataclass(slots=True)
class ManagerState:
    """The lifecycle and the state of every controller, as a snapshot carries them."""

    loaded: dict[str, bool] = field(default_factory=dict)
    """Whether each loaded controller is configured."""
    active: dict[str, Any] = field(default_factory=dict)
    """The state of each active controller."""
    wanted: set[str] = field(default_factory=set)
    """The controllers that someone has asked for or commanded, unlike those that merely started by themselves."""
    announced: set[str] = field(default_factory=set)
    """Those that someone has configured, as a spawner does before it activates one."""


class ControllerHost(Plugin):
    """The plugin that controllers run in. They open their topics and timers through it, and keep their state in it."""

    settings: ManagerSettings
    state: ManagerState
    hardware: Hardware
    rate: float
    """The manager's ``update_rate``, in Hz."""
    namespace: str
    """The manager's ROS namespace, or empty for the root."""
    prefix: str
    """What a ROS 1 file puts before its controllers' names, where nothing else gives a namespace."""
    ros_1: bool
    """Whether the parameter files have ROS 1's layout, and so the topics have ROS 1's names."""

    def at_most_each_step(self, rate: float) -> float:
        """Return a rate in Hz, lowered to that of the physics if it is higher."""
        return min(rate, 1 / self.sim.step_size)
