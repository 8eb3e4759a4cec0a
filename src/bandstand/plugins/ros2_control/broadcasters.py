"""The broadcasters: controllers that publish what joints and sensors measure, and command nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import nan
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np

from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.messages import (
    Float64,
    Imu,
    JointState,
    MagneticField,
    Message,
    NavSatFix,
    Range,
    Vector3,
    Wrench,
    WrenchStamped,
)
from bandstand.messages.control_msgs import DynamicJointState, Float64Values, InterfaceValue, Keys
from bandstand.plugins.ros2_control.controller import Controller, ControllerSettings
from bandstand.plugins.ros2_control.hardware import INTERFACES, MissingJointError
from bandstand.sensors.force_torque import WRENCH_CHANNELS
from bandstand.support.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class JointStateBroadcasterSettings(ControllerSettings):
    joints: tuple[str, ...] = setting((), doc="The joints to report. By default, all of the hardware's.")
    interfaces: tuple[str, ...] = setting((), doc="With `joints`, which of their states `dynamic_joint_states` has.")
    extra_joints: tuple[str, ...] = setting((), doc="Further joints. One that the model lacks reads zero.")
    use_local_topics: bool = setting(False, doc="Whether its topics are beneath its own name.")
    publish_dynamic_joint_states: bool = setting(True, doc="Whether `dynamic_joint_states` is published.")
    frame_id: str = setting("base_link", doc="For headers.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {
        "publish_rate": "update_rate",
        "use_urdf_to_filter": NoEffect("Every joint is the model's."),
    }


class JointStateBroadcaster(Controller):
    """Publishes `joint_states` and `dynamic_joint_states`."""

    Settings = JointStateBroadcasterSettings
    read_only = ("*joints", "interfaces", "use_local_topics", "use_urdf_to_filter", "frame_id", "publish_dynamic_*")
    settings: JointStateBroadcasterSettings

    def connect(self) -> None:
        manager, settings = self.manager, self.settings
        hardware, joints = manager.hardware, manager.model.joints
        own = settings.joints or (list(hardware.servos) if hardware.described else hardware.movable())
        self._states = {name: hardware.servos[name].states if name in hardware.servos else INTERFACES for name in own}
        if settings.joints and settings.interfaces:
            self._states = {
                name: [each for each in has if each in settings.interfaces] for name, has in self._states.items()
            }
        self._joints = {name: joints.get(name) for name in (*own, *settings.extra_joints)}
        self.reads = [f"{name}/{each}" for name, states in self._states.items() for each in states]
        topic = self.topic if settings.use_local_topics else lambda name: self.common_topic(manager.prefix + name)
        self.provide(topic("joint_states"), JointState, self._measure)
        if settings.publish_dynamic_joint_states:
            self.provide(topic("dynamic_joint_states"), DynamicJointState, self._measure_dynamic)

    def configure(self) -> None:
        super().configure()
        movable = self.manager.hardware.movable()
        for name in self.settings.joints:
            if name not in movable:
                message = f"{self.name!r} names no movable joint with {name!r}. {suggest(name, movable)}"
                raise MissingJointError(message, self.parameters.source_of(name))

    def _measure(self) -> JointState:
        states = [(each.position, each.velocity, each.effort) if each else (0.0,) * 3 for each in self._joints.values()]
        readings = np.array(states).reshape(-1, 3).T.copy()
        return JointState(self.manager.header(self.settings.frame_id), list(self._joints), *readings)

    def _measure_dynamic(self) -> DynamicJointState:
        values = [
            InterfaceValue(list(states), np.array([getattr(self._joints[name], each) for each in states]))
            for name, states in self._states.items()
        ]
        return DynamicJointState(self.manager.header(self.settings.frame_id), list(self._states), values)


@dataclass(frozen=True, kw_only=True)
class SensorBroadcasterSettings(ControllerSettings):
    sensor_name: str = setting("", doc="The name of a `<sensor>` of the model.")
    frame_id: str = setting("", doc="For headers. By default, the sensor's own.")


class _SensorBroadcaster(Controller):
    """Republishes what one of the model's sensors measures, with its noise."""

    kind: ClassVar[type[Message]]

    def configure(self) -> None:
        super().configure()
        name = self.settings.sensor_name
        sensors = self.manager.sensor_topics(self.kind)
        self._from = sensors.get(name, "")
        if not self._from:
            self.unusable_because = (
                f"the model has no sensor {name!r} of that kind. {suggest(name, sensors).rstrip('.')}"
            )
        components = self.manager.hardware.components
        self.reads = [
            each for component in components for each in component.sensor_states if each.startswith(f"{name}/")
        ]

    def _covariance(self, name: str) -> tuple[float, ...]:
        numbers: tuple[float, ...] = getattr(self.settings, name)
        if len(numbers) not in (0, 9):
            raise InputError(f"{name!r} of {self.name!r} needs nine numbers.", self.source)
        return numbers

    def _reading(self) -> Any:
        message = self.sim.read(self._from)
        return message and replace(
            message, header=self.manager.header(self.settings.frame_id or message.header.frame_id)
        )


@dataclass(frozen=True, kw_only=True)
class ImuBroadcasterSettings(SensorBroadcasterSettings):
    static_covariance_orientation: tuple[float, ...] = setting((), doc="Nine numbers, in place of the sensor's.")
    static_covariance_angular_velocity: tuple[float, ...] = setting((), doc="Likewise.")
    static_covariance_linear_acceleration: tuple[float, ...] = setting((), doc="Likewise.")


class ImuBroadcaster(_SensorBroadcaster):
    """Publishes `~/imu`."""

    Settings, kind = ImuBroadcasterSettings, Imu

    def configure(self) -> None:
        super().configure()
        self._covariances = {}
        for part in ("orientation", "angular_velocity", "linear_acceleration"):
            if numbers := self._covariance(f"static_covariance_{part}"):
                self._covariances[f"{part}_covariance"] = numbers

    def connect(self) -> None:
        self.provide(self.topic("imu"), Imu, self._measure)

    def _measure(self) -> Any:
        message = self._reading()
        return message and replace(message, **{name: np.array(each) for name, each in self._covariances.items()})


@dataclass(frozen=True, kw_only=True)
class ForceTorqueBroadcasterSettings(SensorBroadcasterSettings):
    topic_name: str = setting("wrench", doc="A second topic beneath its name.")
    extra_parameters: ClassVar[Mapping[str, Meaning]] = {"state_interface_names": NoEffect("All six are published.")}


@dataclass(frozen=True, kw_only=True)
class _Correction:
    """How one component of the wrench is adjusted."""

    offset: float = setting(0.0, doc="Added to the reading.")
    multiplier: float = setting(1.0, doc="The sum is multiplied by it.")
    interface_names: str = setting("", doc="The sensor, a slash and the component, in place of `sensor_name`.")


class ForceTorqueBroadcaster(_SensorBroadcaster):
    """Publishes `~/wrench`."""

    Settings, kind = ForceTorqueBroadcasterSettings, WrenchStamped
    chainable, live = True, ("offset.*", "multiplier.*")

    def configure(self) -> None:
        parts = [self.parameters.take(suffix=component) for component in WRENCH_CHANNELS]
        self._corrections = [each.read(_Correction, self.findings) for each in parts]
        named = [each.interface_names.rpartition("/")[0] for each in self._corrections if each.interface_names]
        self._defaults = {**self._defaults, "sensor_name": named[0] if named else ""}
        super().configure()
        self.exported_states = {
            f"{self.settings.sensor_name}/{component}": partial(self._component, component)
            for component in WRENCH_CHANNELS
        }

    def connect(self) -> None:
        for name in dict.fromkeys(("wrench", self.settings.topic_name)):
            self.provide(self.topic(name), WrenchStamped, self._measure)

    def _component(self, name: str) -> float:
        message = self._measure()
        return float(attrgetter(name)(message.wrench)) if message else nan

    def _measure(self) -> WrenchStamped | None:
        if (message := self._reading()) is None:
            return None
        readings = [getattr(part, axis) for part in (message.wrench.force, message.wrench.torque) for axis in "xyz"]
        values = [
            (value + each.offset) * each.multiplier for value, each in zip(readings, self._corrections, strict=True)
        ]
        return WrenchStamped(message.header, Wrench(Vector3(*values[:3]), Vector3(*values[3:])))


@dataclass(frozen=True, kw_only=True)
class RangeBroadcasterSettings(SensorBroadcasterSettings):
    radiation_type: int = setting(0, at_least=0, at_most=1, doc="0 is ultrasound, and 1 infrared.")
    field_of_view: float = setting(0.52, unit="rad", at_least=0, doc="Reported with each reading.")
    min_range: float = setting(0.52, unit="m", doc="Likewise.")
    max_range: float = setting(4.0, unit="m", doc="Likewise.")
    variance: float = setting(0.0, unit="m²", at_least=0, doc="Likewise.")


class RangeBroadcaster(_SensorBroadcaster):
    """Publishes `~/range`."""

    Settings, kind = RangeBroadcasterSettings, Range

    def connect(self) -> None:
        self.provide(self.topic("range"), Range, self._measure)

    def _measure(self) -> Any:
        message, names = self._reading(), ("radiation_type", "field_of_view", "min_range", "max_range", "variance")
        return message and replace(message, **{name: getattr(self.settings, name) for name in names})


@dataclass(frozen=True, kw_only=True)
class GpsBroadcasterSettings(SensorBroadcasterSettings):
    static_position_covariance: tuple[float, ...] = setting((0.0,) * 9, doc="Nine numbers, reported with each fix.")
    read_covariance_from_interface: bool = setting(False, doc="Whether the sensor's own are reported instead.")


class GpsBroadcaster(_SensorBroadcaster):
    """Publishes `~/gps/fix`."""

    Settings, kind = GpsBroadcasterSettings, NavSatFix

    def configure(self) -> None:
        super().configure()
        self._static = self._covariance("static_position_covariance")

    def connect(self) -> None:
        self.provide(self.topic("gps/fix"), NavSatFix, self._measure)

    def _measure(self) -> Any:
        if (fix := self._reading()) is None or self.settings.read_covariance_from_interface:
            return fix
        known = NavSatFix.COVARIANCE_TYPE_KNOWN
        return replace(fix, position_covariance=np.array(self._static), position_covariance_type=known)


@dataclass(frozen=True, kw_only=True)
class MagnetometerBroadcasterSettings(SensorBroadcasterSettings):
    static_covariance: tuple[float, ...] = setting((0.0,) * 9, doc="Nine numbers, reported with each reading.")


class MagnetometerBroadcaster(_SensorBroadcaster):
    """Publishes `~/magnetic_field`."""

    Settings, kind = MagnetometerBroadcasterSettings, MagneticField
    read_only = ("sensor_name", "frame_id", "static_covariance")

    def configure(self) -> None:
        super().configure()
        self._static = self._covariance("static_covariance")

    def connect(self) -> None:
        self.provide(self.topic("magnetic_field"), MagneticField, self._measure)

    def _measure(self) -> Any:
        message = self._reading()
        return message and replace(message, magnetic_field_covariance=np.array(self._static))


@dataclass(frozen=True, kw_only=True)
class StateInterfacesSettings(ControllerSettings):
    interfaces: tuple[str, ...] = setting(doc="The full names of state interfaces, such as `elbow/position`.")


class StateInterfacesBroadcaster(Controller):
    """Publishes any state interfaces on `~/values`, and their names on `~/names`, which ROS gets latched."""

    Settings = StateInterfacesSettings
    read_only = ("interfaces",)

    def configure(self) -> None:
        super().configure()
        self.need_states(list(self.settings.interfaces))

    def connect(self) -> None:
        manager, names = self.manager, self.settings.interfaces
        manager.provide(self.topic("names"), Keys, lambda: Keys(manager.header(), list(names)), rate=1.0)
        self.provide(self.topic("values"), Float64Values, self._measure)

    def _measure(self) -> Float64Values:
        return Float64Values(self.manager.header(), np.array([*map(self.manager.read, self.settings.interfaces)]))


@dataclass(frozen=True, kw_only=True)
class SpeedScalingSettings(ControllerSettings):
    state_publish_rate: float = setting(100.0, unit="Hz", at_least=0, doc="Of `~/speed_scaling`.")
    tf_prefix: str = setting("", doc="Before the name of the `speed_scaling` sensor.")


class SpeedScalingBroadcaster(Controller):
    """Publishes `~/speed_scaling` of a UR arm, in per cent. A simulated arm runs at full speed."""

    Settings = SpeedScalingSettings

    def configure(self) -> None:
        super().configure()
        self.need_states([f"{self.settings.tf_prefix}speed_scaling/speed_scaling_factor"])

    def connect(self) -> None:
        self.provide(self.topic("speed_scaling"), Float64, lambda: Float64(100.0), self.settings.state_publish_rate)
