"""The multicopter motor plugin, which drives one rotor."""

from dataclasses import dataclass
from math import isfinite
from typing import TYPE_CHECKING, Literal

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Meaning, NoEffect, setting
from bandstand.geometry.pose import rotate
from bandstand.messages.actuator_msgs import Actuators
from bandstand.plugins.environment.wind import InWind
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.plugins.environment.air_kernels import Rotor


@dataclass(frozen=True, kw_only=True)
class RotorSettings:
    joint: str = setting(doc="The joint that turns the rotor.")
    link: str = setting(doc="The rotor. It thrusts along its own z.")
    direction: Literal["cw", "ccw"] = setting("cw", doc="How it turns for an upward thrust, seen from above.")
    namespace: str = setting("", doc="What its topic goes beneath. By default, the model's name.")
    command: str = setting("", doc="Where, beneath that, it takes `Actuators` with a `velocity` for each rotor.")
    number: int = setting(0, at_least=0, doc="Which of those velocities is its own.")
    max_speed: float = setting(838.0, unit="rad/s", at_least=0, doc="The most that it can be told.")
    lag_up: float = setting(1 / 80, unit="s", at_least=0, doc="The time constant of speeding up.")
    lag_down: float = setting(1 / 40, unit="s", at_least=0, doc="The time constant of slowing down.")
    thrust: float = setting(8.54858e-6, unit="N s²", doc="The thrust is this times ω².")
    moment: float = setting(0.016, unit="m", doc="The torque against its turning is this times the thrust.")
    drag: float = setting(1e-4, unit="kg", doc="The drag is this times ω and the airspeed across its axis.")
    rolling: float = setting(1e-6, unit="kg m", doc="The rolling moment is this times the same.")
    slowdown: float = setting(
        10.0, above=0, doc="The joint turns so many times slower than the rotor that it stands for."
    )


_PARAMETERS: dict[str, Meaning] = {
    "jointName": "joint",
    "linkName": "link",
    "turningDirection": "direction",
    "robotNamespace": "namespace",
    "commandSubTopic": "command",
    "motorNumber": "number",
    "actuator_number": "number",
    "maxRotVelocity": "max_speed",
    "timeConstantUp": "lag_up",
    "timeConstantDown": "lag_down",
    "motorConstant": "thrust",
    "momentConstant": "moment",
    "rotorDragCoefficient": "drag",
    "rollingMomentCoefficient": "rolling",
    "rotorVelocitySlowdownSim": "slowdown",
    "motorType": NoEffect("gz-sim has no other that works.", only=("velocity",)),
}


class MulticopterMotor(InWind):
    """One rotor. Its speed ω lags behind the command, and gives a thrust, a torque, and drag in a crosswind."""

    Settings = RotorSettings
    spellings = (
        Spelling(
            "gz-sim",
            "gz-sim-multicopter-motor-model-system",
            {**_PARAMETERS, "motorSpeedPubTopic": NoEffect("gz-sim publishes nothing there.")},
            name="MulticopterMotorModel",
        ),
        Spelling("Classic", "libgazebo_motor_model.so", _PARAMETERS, {"command": "gazebo/command/motor_speed"}),
    )
    settings: RotorSettings
    controller = ""
    """The name of the plugin that sets its speed and runs it, if one does."""

    def setup(self) -> None:
        settings = self.settings
        self.joint, self.link = self.model.joint(settings.joint), self.model.link(settings.link)
        if self.joint.type not in ("revolute", "continuous"):
            raise InputError(f"a rotor needs a joint that turns, and {settings.joint!r} is {self.joint.type}.")
        topic = settings.command.strip("/")
        self.subscribe(topic if settings.namespace else f"/{{model}}/{topic}".rstrip("/"), Actuators, self._on_command)

    def start(self) -> None:
        from bandstand.physics.effect_records import packed
        from bandstand.plugins.environment.air_kernels import spin_rotor

        joint = self.joint
        joint.command(velocity=0.0)
        if not self.controller:
            links = [self.link, joint.parent] if joint.parent else [self.link]
            self.set_effect("air", spin_rotor, links=links, joints=[joint], values=packed(self.rotor()))

    def hand_over(self, controller: str) -> None:
        """Leave the rotor to the effect of the plugin with this name."""
        self.controller = controller
        self.set_effect("air", None)

    def rotor(self) -> "Rotor":
        """Return the rotor at rest, as the kernels read it."""
        from bandstand.plugins.environment.air_kernels import Rotor

        settings, joint, link = self.settings, self.joint, self.link
        link_from_joint = link.pose.inverse() @ joint.pose
        return Rotor(
            wind=self.wind_model(),
            lag_up=settings.lag_up,
            lag_down=settings.lag_down,
            sense=1 if settings.direction == "ccw" else -1,
            slowdown=settings.slowdown,
            thrust_constant=settings.thrust,
            moment_constant=settings.moment,
            drag_constant=settings.drag,
            rolling_constant=settings.rolling,
            centre_of_mass=link.description.inertial.center,
            axis=rotate(link_from_joint.wxyz, joint.description.axes[0].direction),
        )

    def _on_command(self, message: Actuators) -> None:
        from bandstand.plugins.environment.air_kernels import COMMANDED_SPEED

        if self.controller:
            raise InputError(f"{self.controller} sets this rotor's speed. Send it a twist, or remove it.")
        speed = actuator_command(message, "velocity", "rotor", self.settings.number)
        self.effect_values("air")[COMMANDED_SPEED] = min(speed, self.settings.max_speed)


def actuator_command(message: Actuators, field: str, kind: str, number: int) -> float:
    """Return one actuator's entry in a field of a message, or refuse the message. `kind` names it in the error."""
    entries = getattr(message, field)
    if number >= len(entries) or not isfinite(entries[number]):
        raise InputError(f"{kind} {number} needs a finite {field}[{number}], and was sent {list(map(float, entries))}.")
    return float(entries[number])
