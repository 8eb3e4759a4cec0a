"""The kinematics of wheeled vehicles: from a motion in the plane to wheels and steering, and back.

Wheels turn forwards at positive rates, and steering is positive to the left. Each `motion` is linear in the wheels, so
it takes their velocities to the vehicle's, and the angles that they turned through to the vehicle's displacement.
"""

from dataclasses import dataclass
from math import atan, atan2, copysign, cos, hypot, inf, sin, tan
from typing import NamedTuple


class Planar(NamedTuple):
    """A pose, a displacement or a velocity in the plane."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def moved(self, forward: float, sideways: float, turn: float) -> "Planar":
        """Follow the arc on which the vehicle covers these distances in its own frame while it turns steadily."""
        half = turn / 2
        chord, heading = sin(half) / half if half else 1.0, self.yaw + half
        along, across = chord * cos(heading), chord * sin(heading)
        return Planar(
            self.x + forward * along - sideways * across, self.y + forward * across + sideways * along, self.yaw + turn
        )


@dataclass(frozen=True, slots=True)
class Differential:
    """Two wheels on one axle: rim speed = v ∓ ω × separation / 2."""

    separation: float
    left_radius: float
    right_radius: float

    def wheels(self, speed: float, turn_rate: float) -> tuple[float, float]:
        """Return the left and right wheels' rates in rad/s, for a speed in m/s and a turn rate in rad/s."""
        difference = turn_rate * self.separation / 2
        return (speed - difference) / self.left_radius, (speed + difference) / self.right_radius

    def motion(self, left: float, right: float) -> Planar:
        """Return the motion of the axle's middle, from that of the wheels."""
        left, right = left * self.left_radius, right * self.right_radius
        return Planar((left + right) / 2, 0.0, (right - left) / self.separation)


@dataclass(frozen=True, slots=True)
class Mecanum:
    """Four wheels with rollers at 45°, in the order front left, front right, rear left, rear right."""

    reach: float
    """Half the wheelbase plus half the separation."""
    radius: float

    def wheels(self, forward: float, sideways: float, turn_rate: float) -> tuple[float, float, float, float]:
        """Return the four wheels' rates in rad/s, for a velocity in m/s and a turn rate in rad/s."""
        x, y, turn = forward / self.radius, sideways / self.radius, turn_rate * self.reach / self.radius
        return x - y - turn, x + y + turn, x + y - turn, x - y + turn

    def motion(self, front_left: float, front_right: float, rear_left: float, rear_right: float) -> Planar:
        """Return the motion of the vehicle's middle that best fits that of the wheels."""
        quarter = self.radius / 4
        return Planar(
            quarter * (front_left + front_right + rear_left + rear_right),
            quarter * (front_right - front_left + rear_left - rear_right),
            quarter * (front_right - front_left + rear_right - rear_left) / self.reach,
        )


@dataclass(frozen=True, slots=True)
class Ackermann:
    """A car, measured at the middle of its rear axle. Its path has a curvature, 1 / radius, positive to the left.

    With a `kingpin_width` of zero it is a tricycle that is driven from behind, and with no `separation` a bicycle.
    """

    wheelbase: float
    separation: float
    """Between the rear wheels."""
    kingpin_width: float
    """Between the axes about which the front wheels steer."""
    radius: float

    def curvature(self, angle: float) -> float:
        """Return that of the path when a wheel in the middle of the front axle would be steered by an angle."""
        return tan(angle) / self.wheelbase

    def steering(self, curvature: float) -> tuple[float, float]:
        """Return the left and right angles at which both front wheels roll about the same centre."""
        along, offset = curvature * self.wheelbase, curvature * self.kingpin_width / 2
        return atan2(along, 1 - offset), atan2(along, 1 + offset)

    def steered_curvature(self, left: float, right: float) -> float:
        """Undo `steering`. Where the two wheels disagree, it is the mean of what they say."""
        half = self.kingpin_width / 2
        from_left = sin(left) / (self.wheelbase * cos(left) + half * sin(left))
        return (from_left + sin(right) / (self.wheelbase * cos(right) - half * sin(right))) / 2

    def rear_wheels(self, speed: float, curvature: float) -> tuple[float, float]:
        """Return the left and right rear wheels' rates in rad/s, for a speed in m/s and a curvature in 1/m."""
        return Differential(self.separation, self.radius, self.radius).wheels(speed, speed * curvature)

    def front_wheels(self, speed: float, curvature: float) -> tuple[float, float]:
        """Return the same for the front wheels, when they are steered as `steering` says."""
        along, offset, spin = curvature * self.wheelbase, curvature * self.kingpin_width / 2, speed / self.radius
        return spin * hypot(along, 1 - offset), spin * hypot(along, 1 + offset)

    def motion(self, left: float, right: float, curvature: float, *, front: bool = False) -> Planar:
        """Return the motion along a curvature, from that of the rear wheels or else the front ones."""
        forward = (left + right) / sum((self.front_wheels if front else self.rear_wheels)(1.0, curvature))
        return Planar(forward, 0.0, forward * curvature)


@dataclass(frozen=True, slots=True)
class Tricycle:
    """One wheel that both steers and drives, ahead of a free axle, at whose middle the vehicle is measured."""

    wheelbase: float
    radius: float

    def command(self, speed: float, turn_rate: float) -> tuple[float, float]:
        """Return the wheel's spin, and its steering angle within ±90°. It turns on the spot with the wheel across."""
        sideways = turn_rate * self.wheelbase
        if speed == 0:
            return abs(sideways) / self.radius, atan2(sideways, 0.0)
        return copysign(hypot(speed, sideways), speed) / self.radius, atan(sideways / speed)

    def motion(self, wheel: float, angle: float) -> Planar:
        """Return the motion from that of the wheel, while it is steered by an angle."""
        return Planar(wheel * self.radius * cos(angle), 0.0, wheel * self.radius * sin(angle) / self.wheelbase)


def path_curvature(speed: float, turn_rate: float, most: float = inf) -> float:
    """Return ω / v, within ±`most`. Asked to turn while it stands, a car steers as far as it can."""
    if turn_rate == 0:
        return 0.0
    return min(max(turn_rate / speed, -most), most) if speed else copysign(most, turn_rate)
