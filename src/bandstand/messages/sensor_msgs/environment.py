"""ROS's messages for air pressure, the magnetic field and satellite navigation."""

from dataclasses import field
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, array, message
from bandstand.messages.geometry_msgs import Vector3
from bandstand.messages.std_msgs import Header


@message
class FluidPressure(Message):
    header: Header = field(default_factory=Header)
    fluid_pressure: float = 0.0
    variance: float = 0.0


@message
class MagneticField(Message):
    header: Header = field(default_factory=Header)
    magnetic_field: Vector3 = field(default_factory=Vector3)
    magnetic_field_covariance: NDArray[np.float64] = array(np.float64, 9)


@message
class NavSatStatus(Message):
    STATUS_NO_FIX: ClassVar[int] = -1
    STATUS_FIX: ClassVar[int] = 0
    STATUS_SBAS_FIX: ClassVar[int] = 1
    STATUS_GBAS_FIX: ClassVar[int] = 2
    SERVICE_GPS: ClassVar[int] = 1
    SERVICE_GLONASS: ClassVar[int] = 2
    SERVICE_COMPASS: ClassVar[int] = 4
    SERVICE_GALILEO: ClassVar[int] = 8

    status: int = 0
    service: int = 0


@message
class NavSatFix(Message):
    COVARIANCE_TYPE_UNKNOWN: ClassVar[int] = 0
    COVARIANCE_TYPE_APPROXIMATED: ClassVar[int] = 1
    COVARIANCE_TYPE_DIAGONAL_KNOWN: ClassVar[int] = 2
    COVARIANCE_TYPE_KNOWN: ClassVar[int] = 3

    header: Header = field(default_factory=Header)
    status: NavSatStatus = field(default_factory=NavSatStatus)
    latitude: float = 0.0
    longitude: float = 0.0
    altitude: float = 0.0
    position_covariance: NDArray[np.float64] = array(np.float64, 9)
    position_covariance_type: int = 0
