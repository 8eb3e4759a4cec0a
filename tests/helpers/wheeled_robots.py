"""Seeded, plausible differential drives, each with an arc to follow, and the statics that say whether it can.

A robot's frame is on the ground under the middle of its axle, with x forward.
"""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import bandstand
from bandstand import build

LAYOUTS = ("one ball", "level balls", "clear balls", "one swivel", "two swivels")
"""A pair of balls is before and behind the axle, level with the wheels or a millimetre clear. Swivels are abreast."""
MOST_GRIP = 0.5
"""The margin: an arc is allowed if it takes at most this share of each drive wheel's friction."""
TOLERANCE = 0.03
"""Of the steady speed and turn rate, as a share of the command."""
GRAVITY = 9.8
RAMP, SETTLED, END = 0.8, 1.5, 2.0
"""In seconds: the command rises until the first, and the motion is measured between the other two."""
WHEEL_SHARE, CASTER_SHARE = 0.04, 0.02
"""Of the whole mass, for each one."""


@dataclass(frozen=True)
class WheeledRobot:
    """A robot and its command, in SI units."""

    seed: int
    layout: str
    wheel_shape: str
    mass: float
    track: float
    wheel_radius: float
    wheel_width: float
    reach: float
    """The x of the casters. Where there are two balls, the other is at minus this."""
    chassis_centre: tuple[float, float]
    """Its x and z."""
    wheel_friction: float
    caster_friction: float
    """Of a fixed ball. A swivel's wheel rolls, and grips as the drive wheels do."""
    speed: float
    turn_rate: float

    @classmethod
    def drawn(cls, seed: int) -> "WheeledRobot":
        """Draw one, whose size goes with its mass: a track of about 16 cm at 1 kg, and 60 cm at 100 kg."""
        chance = random.Random(seed)

        def spread(low: float, high: float) -> float:
            return math.exp(chance.uniform(math.log(low), math.log(high)))

        layout, mass = chance.choice(LAYOUTS), spread(0.5, 100)
        track = 0.16 * mass**0.29 * chance.uniform(0.85, 1.25)
        radius, reach = track * chance.uniform(0.15, 0.28), track * chance.uniform(0.4, 0.8) * chance.choice((-1, 1))
        towards_caster = chance.uniform(0, 0.25) if layout == "level balls" else chance.uniform(0.1, 0.45)
        return cls(
            seed=seed,
            layout=layout,
            wheel_shape=chance.choice(("cylinder", "cylinder", "sphere")),
            mass=mass,
            track=track,
            wheel_radius=radius,
            wheel_width=track * chance.uniform(0.06, 0.14),
            reach=reach,
            chassis_centre=(reach * towards_caster, radius * chance.uniform(1.2, 2.2)),
            wheel_friction=chance.choice((chance.uniform(0.5, 1.5), spread(1, 100))),
            caster_friction=chance.choice((0.0, spread(0.005, 0.05), chance.uniform(0.05, 0.3))),
            speed=spread(0.1, min(1.5, 4 * track)),
            turn_rate=spread(0.2, 2.0) * chance.choice((-1, 1)),
        )

    def __str__(self) -> str:
        drag = "" if self.swivels else f" at mu {self.caster_friction:.2g}"
        return (
            f"{self.mass:.3g} kg, {self.wheel_shape} wheels at mu {self.wheel_friction:.3g}, {self.layout}{drag}, "
            f"{self.speed:.2f} m/s, {self.turn_rate:.2f} rad/s"
        )

    @property
    def swivels(self) -> bool:
        return "swivel" in self.layout

    @property
    def casters(self) -> list[tuple[float, float]]:
        """The x and y of each ball, or of each swivel's pivot."""
        if self.layout == "two swivels":
            return [(self.reach, side * 0.3 * self.track) for side in (1, -1)]
        return [(self.reach, 0.0), (-self.reach, 0.0)] if self.layout.endswith("balls") else [(self.reach, 0.0)]

    @property
    def caster_radius(self) -> float:
        return 0.4 * self.wheel_radius

    @property
    def trail(self) -> float:
        """How far a swivel's wheel runs behind its pivot."""
        return 0.7 * self.caster_radius if self.swivels else 0.0

    @property
    def chassis_share(self) -> float:
        return 1 - 2 * WHEEL_SHARE - CASTER_SHARE * len(self.casters)

    @property
    def centre_of_mass(self) -> np.ndarray:
        """The x and z of the whole robot's."""
        casters = sum(np.array([x, self.caster_radius]) for x, _ in self.casters)
        wheels = np.array([0, 2 * self.wheel_radius])
        return self.chassis_share * np.array(self.chassis_centre) + CASTER_SHARE * casters + WHEEL_SHARE * wheels

    def grip_needed(self) -> float:
        """Return the larger share of its friction that a drive wheel needs on the arc, or infinity if the robot tips.

        The wheels must supply the centripetal force, and overcome the drag of fixed balls and its moment. They share
        the sideways force as they share the load.
        """
        ahead, _ = self.centre_of_mass
        acceleration = np.array([-(self.turn_rate**2) * ahead, self.speed * self.turn_rate])
        pivots = np.array(self.casters)
        headings = [self.speed, 0] + self.turn_rate * pivots[:, ::-1] * [-1, 1]
        headings /= np.linalg.norm(headings, axis=1, keepdims=True)
        casters = pivots - self.trail * headings
        starting = acceleration + np.array([self.speed, self.turn_rate * ahead]) / RAMP
        loads = self._loads(casters, acceleration)
        if loads is None or self._loads(casters, starting) is None:
            return math.inf
        drags = -(0 if self.swivels else self.caster_friction) * loads[2:, None] * headings
        forward, sideways = self.mass * acceleration - drags.sum(axis=0)
        drag_moment = np.sum(casters[:, 0] * drags[:, 1] - casters[:, 1] * drags[:, 0])
        moment = self.mass * ahead * acceleration[1] - drag_moment
        along = forward / 2 + np.array([-1, 1]) * moment / self.track
        return float(np.max(np.hypot(along / loads[:2], sideways / loads[:2].sum())) / self.wheel_friction)

    def _loads(self, casters: np.ndarray, acceleration: np.ndarray) -> np.ndarray | None:
        """Return the normal forces at the left wheel, the right wheel and the casters, or None if the robot tips.

        Statics does not settle four level contacts. They are taken as equal springs, which is the least-norm answer.
        """
        ahead, height = self.centre_of_mass
        points = np.array([(0, self.track / 2), (0, -self.track / 2), *casters])
        pressure_centre = np.array([ahead, 0]) - acceleration * height / GRAVITY
        balance = np.vstack([np.ones(len(points)), points.T])
        if self.layout == "clear balls":
            balance[:, points[:, 0] * pressure_centre[0] < 0] = 0  # it rocks away from this ball
        for _ in casters:
            shares = np.linalg.pinv(balance) @ [1, *pressure_centre]
            if shares.min() > -1e-9:
                stands = np.allclose(balance @ shares, [1, *pressure_centre]) and shares[:2].min() > 0.05
                return self.mass * GRAVITY * shares if stands else None
            balance[:, shares.argmin()] = 0  # a contact cannot pull
        return None

    def model(self) -> build.Model:
        """Build it, with a drive that listens on /cmd_vel and reaches the command in `RAMP`."""
        (x, z), radius = self.chassis_centre, self.wheel_radius
        size = (2 * abs(self.reach), 0.8 * self.track, radius)
        shapes = [build.box(*size, pose=(x, 0, z), mass=self.chassis_share * self.mass)]
        parts = []
        for number, (x, y) in enumerate(self.casters):
            if self.swivels:
                parts += self._swivel(f"caster{number}", x, y)
            else:
                pose = (x, y, self.caster_radius + (0.001 if self.layout == "clear balls" else 0))
                surface = {"mass": CASTER_SHARE * self.mass, "friction": self.caster_friction}
                shapes.append(build.sphere(self.caster_radius, pose=pose, name=f"caster{number}", **surface))
        for side, y in ("left", self.track / 2), ("right", -self.track / 2):
            parts += self._wheel(side, "chassis", (0, y, radius), self.wheel_width, WHEEL_SHARE)
        drive = build.plugin(
            "gz-sim-diff-drive-system",
            topic="cmd_vel",
            left_joint="left_axle",
            right_joint="right_axle",
            wheel_separation=self.track,
            wheel_radius=radius,
            max_linear_acceleration=self.speed / RAMP,
            min_angular_acceleration=-abs(self.turn_rate) / RAMP,
            max_angular_acceleration=abs(self.turn_rate) / RAMP,
        )
        return build.model("robot", build.link("chassis", shapes), parts, drive)

    def _wheel(self, name: str, parent: str, centre: tuple[float, float, float], width: float, share: float) -> list:
        radius, surface = centre[2], {"mass": share * self.mass, "friction": self.wheel_friction}
        if self.wheel_shape == "sphere":
            shape = build.sphere(radius, **surface)
        else:
            shape = build.cylinder(radius, width, **surface)
        link = build.link(name, shape, pose=(*centre, -math.pi / 2, 0, 0))
        return [link, build.joint(f"{name}_axle", "continuous", parent, link)]

    def _swivel(self, name: str, x: float, y: float) -> list:
        radius, share = self.caster_radius, CASTER_SHARE / 2
        bracket = build.box(radius, radius, radius, mass=share * self.mass, collides=False)
        fork = build.link(f"{name}_fork", bracket, pose=(x, y, radius))
        wheel = self._wheel(name, fork.name, (x - self.trail, y, radius), self.wheel_width / 2, share)
        return [fork, build.joint(f"{name}_pivot", "continuous", "chassis", fork), *wheel]

    def errors(self, engine: str = "mujoco") -> tuple[float, float]:
        """Drive the arc, and return the errors of the steady speed and turn rate, as shares of the command."""
        world = build.world("floor", self.model(), gravity=(0, 0, -GRAVITY), step=0.001)
        with bandstand.load(world, engine=engine) as sim:
            sim.publish("/cmd_vel", {"linear": {"x": self.speed}, "angular": {"z": self.turn_rate}})
            sim.run(SETTLED)
            world_from_start = sim.model("robot").pose
            sim.run(END - SETTLED)
            start_from_end = world_from_start.inverse() @ sim.model("robot").pose
        # The chord of an arc points halfway through the turn, and is shorter than the arc by a sinc.
        turn, (x, y, _) = start_from_end.rpy[2], start_from_end.position
        distance = (x * math.cos(turn / 2) + y * math.sin(turn / 2)) / np.sinc(turn / 2 / math.pi)
        seconds = END - SETTLED
        return float(distance / seconds / self.speed - 1), float(turn / seconds / self.turn_rate - 1)


def able_robots(first_seed: int = 0) -> Iterator[WheeledRobot]:
    """Yield the robots, from this seed on, whose friction allows their arc."""
    robots = map(WheeledRobot.drawn, itertools.count(first_seed))
    return (robot for robot in robots if robot.grip_needed() <= MOST_GRIP)
