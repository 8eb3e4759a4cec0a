"""The services of Gazebo Classic's properties plugin."""

from dataclasses import field
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from bandstand.messages.base import Message, Service, array, message
from bandstand.messages.geometry_msgs import Pose
from bandstand.messages.std_msgs import ColorRGBA


@message
class ODEJointProperties(Message):
    damping: NDArray[np.float64] = array(np.float64)
    hi_stop: NDArray[np.float64] = array(np.float64)
    lo_stop: NDArray[np.float64] = array(np.float64)
    erp: NDArray[np.float64] = array(np.float64)
    cfm: NDArray[np.float64] = array(np.float64)
    stop_erp: NDArray[np.float64] = array(np.float64)
    stop_cfm: NDArray[np.float64] = array(np.float64)
    fudge_factor: NDArray[np.float64] = array(np.float64)
    fmax: NDArray[np.float64] = array(np.float64)
    vel: NDArray[np.float64] = array(np.float64)


class GetModelProperties(Service):
    @message
    class Request(Message):
        model_name: str = ""

    @message
    class Response(Message):
        parent_model_name: str = ""
        canonical_body_name: str = ""
        body_names: list[str] = field(default_factory=list)
        geom_names: list[str] = field(default_factory=list)
        joint_names: list[str] = field(default_factory=list)
        child_model_names: list[str] = field(default_factory=list)
        is_static: bool = False
        success: bool = False
        status_message: str = ""


class GetJointProperties(Service):
    @message
    class Request(Message):
        joint_name: str = ""

    @message
    class Response(Message):
        REVOLUTE: ClassVar[int] = 0
        CONTINUOUS: ClassVar[int] = 1
        PRISMATIC: ClassVar[int] = 2
        FIXED: ClassVar[int] = 3
        BALL: ClassVar[int] = 4
        UNIVERSAL: ClassVar[int] = 5
        type: int = 0
        damping: NDArray[np.float64] = array(np.float64)
        position: NDArray[np.float64] = array(np.float64)
        rate: NDArray[np.float64] = array(np.float64)
        success: bool = False
        status_message: str = ""


class SetJointProperties(Service):
    @message
    class Request(Message):
        joint_name: str = ""
        ode_joint_config: ODEJointProperties = field(default_factory=ODEJointProperties)

    @message
    class Response(Message):
        success: bool = False
        status_message: str = ""


class GetLinkProperties(Service):
    @message
    class Request(Message):
        link_name: str = ""

    @message
    class Response(Message):
        com: Pose = field(default_factory=Pose)
        gravity_mode: bool = False
        mass: float = 0.0
        ixx: float = 0.0
        ixy: float = 0.0
        ixz: float = 0.0
        iyy: float = 0.0
        iyz: float = 0.0
        izz: float = 0.0
        success: bool = False
        status_message: str = ""


class SetLinkProperties(Service):
    @message
    class Request(Message):
        link_name: str = ""
        com: Pose = field(default_factory=Pose)
        gravity_mode: bool = False
        mass: float = 0.0
        ixx: float = 0.0
        ixy: float = 0.0
        ixz: float = 0.0
        iyy: float = 0.0
        iyz: float = 0.0
        izz: float = 0.0

    @message
    class Response(Message):
        success: bool = False
        status_message: str = ""


class GetLightProperties(Service):
    @message
    class Request(Message):
        light_name: str = ""

    @message
    class Response(Message):
        diffuse: ColorRGBA = field(default_factory=ColorRGBA)
        attenuation_constant: float = 0.0
        attenuation_linear: float = 0.0
        attenuation_quadratic: float = 0.0
        success: bool = False
        status_message: str = ""


class SetLightProperties(Service):
    @message
    class Request(Message):
        light_name: str = ""
        diffuse: ColorRGBA = field(default_factory=ColorRGBA)
        attenuation_constant: float = 0.0
        attenuation_linear: float = 0.0
        attenuation_quadratic: float = 0.0

    @message
    class Response(Message):
        success: bool = False
        status_message: str = ""
