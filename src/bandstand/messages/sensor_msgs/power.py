"""ROS's message for the state of a battery."""

from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.std_msgs import Header


@message
class BatteryState(Message):
    POWER_SUPPLY_STATUS_UNKNOWN = 0
    POWER_SUPPLY_STATUS_CHARGING = 1
    POWER_SUPPLY_STATUS_DISCHARGING = 2
    POWER_SUPPLY_STATUS_NOT_CHARGING = 3
    POWER_SUPPLY_STATUS_FULL = 4

    header: Header = field(default_factory=Header)
    voltage: float = 0.0
    temperature: float = 0.0
    current: float = 0.0
    charge: float = 0.0
    capacity: float = 0.0
    design_capacity: float = 0.0
    percentage: float = 0.0
    power_supply_status: int = 0
    power_supply_health: int = 0
    power_supply_technology: int = 0
    present: bool = False
    cell_voltage: NDArray[np.float32] = array(np.float32)
    cell_temperature: NDArray[np.float32] = array(np.float32)
    location: str = ""
    serial_number: str = ""
