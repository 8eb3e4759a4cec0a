"""Cases with closed-form answers, for the tests and for `make validate`. Each returns an engine's error."""

from math import acos, atan2, cos, exp, hypot, pi, radians, sin, sqrt

import numpy as np
from physics.rigs import (
    PENDULUM_INERTIA,
    G,
    Rig,
    Y,
    Z,
    at,
    ball,
    body,
    cube,
    flywheel,
    ground,
    joint,
    link,
    pendulum,
    surface,
)

from bandstand.physics.commands import Actuator, DcMotor, Effort, Velocity, Voltage
from bandstand.physics.energy import totals
from bandstand.scene.model import ModelDescription
from bandstand.scene.shapes import Box, Sphere

ZERO = (0.0, 0.0, 0.0)
FREQUENCY = sqrt(G * 0.5 / PENDULUM_INERTIA)
HEADINGS = (0.0, 0.5, pi / 4, 2.0)
MOTOR = {"resistance": 2.0, "torque_constant": 0.05, "supply_voltage": 12.0, "gear_ratio": 10.0}
STALL_TORQUE, FREE_SPEED = 0.5 * 12 / 2, 12 / 0.5


def relative(measured, exact):
    return float(np.linalg.norm(np.subtract(measured, exact)) / np.linalg.norm(exact))


def slope(degrees, heading=0.0):
    """Gravity as it is felt on an incline."""
    down = G * sin(radians(degrees))
    return down * cos(heading), down * sin(heading), -G * cos(radians(degrees))


def load_on(rig, name):
    return np.sum([ZERO] + [contact.force for contact in rig.engine.contacts([rig.link(name)])], axis=0)


def free_flight(engine_class, **physics):
    """A ball is thrown, spinning, for a second."""
    rig = Rig(engine_class, ball(pose=at()), **physics)
    rig.engine.set_velocity([0], (3.0, 0.0, 4.0), (1.0, 2.0, 3.0), ZERO)
    rig.run(1.0)
    return float(np.linalg.norm(rig.position("ball") - (3, 0, 4 - G / 2)))


def pendulum_period(engine_class):
    """Times a swing of 1 rad from one crossing of the middle to the next but one, against the elliptic integral."""
    rig = Rig(engine_class, pendulum(initial_position=1.0))
    angles = rig.trace(2.5, rig.angle)
    before = np.flatnonzero(angles[:-1] * angles[1:] < 0)
    crossings = 0.001 * (before + angles[before] / (angles[before] - angles[before + 1]))
    arithmetic, geometric = 1.0, cos(0.5)
    for _ in range(5):
        arithmetic, geometric = (arithmetic + geometric) / 2, sqrt(arithmetic * geometric)
    return relative(crossings[2] - crossings[0], 2 * pi / FREQUENCY / arithmetic)


def pendulum_damping(engine_class):
    rig = Rig(engine_class, pendulum(initial_position=0.01, damping=0.05))
    decay = 0.05 / (2 * PENDULUM_INERTIA)
    period = 2 * pi / sqrt(FREQUENCY**2 - decay**2)
    rig.run(5 * period)
    return relative(rig.angle(), 0.01 * exp(-5 * period * decay))


def pendulum_friction(engine_class):
    """Dry friction takes a fixed angle off each swing."""
    rig = Rig(engine_class, pendulum(initial_position=0.05, friction=0.02))
    rig.run(2 * pi / FREQUENCY)
    return relative(rig.angle(), 0.05 - 4 * 0.02 / (G * 0.5))


def sliding(engine_class, headings=HEADINGS):
    """The slipperier surface decides."""
    speed, errors = G * (sin(radians(20)) - 0.2 * cos(radians(20))), []
    for heading in headings:
        rig = Rig(engine_class, ground(mu=0.5), cube(touch=surface(0.2)), gravity=slope(20, heading))
        rig.run(1.0)
        errors.append(relative(rig.velocity("cube")[:2], (speed * cos(heading), speed * sin(heading))))
    return max(errors)


def sticking(engine_class):
    errors = []
    for heading in HEADINGS:
        rig = Rig(engine_class, ground(mu=0.5), cube(touch=surface(9)), gravity=slope(20, heading))
        rig.run(1.0)
        errors.append(hypot(*rig.position("cube")[:2]))
    return max(errors)


def rolling(engine_class, touch=None):
    rig = Rig(engine_class, ground(), ball(touch=touch), gravity=slope(15, 1.0))
    rig.run(2.0)
    return relative(hypot(*rig.velocity("ball")[:2]), 2 * 5 / 7 * G * sin(radians(15)))


def bounce(engine_class):
    """A ball falls 1 m, and rises to the square of its restitution."""
    errors = []
    for restitution in (0.3, 0.8, 1.0):
        bouncy = surface(restitution=restitution, bounce_threshold=0.1)
        rig = Rig(engine_class, ground(restitution=1.0), ball(pose=at(z=1.05), touch=bouncy))
        rig.run(0.47)
        errors.append(abs(rig.trace(0.6, lambda rig=rig: rig.position("ball")[2]).max() - 0.05 - restitution**2))
    return max(errors)


def rest_depth(engine_class):
    errors = []
    for kp, mass in ((1e3, 1.0), (1e5, 20.0), (1e7, 1.0), (1e5, 0.01)):
        rig = Rig(engine_class, ground(), ball(mass=mass, touch=surface(kp=kp, kd=sqrt(kp * mass))))
        rig.run(2.0)
        errors.append(relative(0.05 - rig.position("ball")[2], mass * G / kp))
    return max(errors)


def stack(engine_class, seconds=60.0):
    """Ten boxes, a little out of line. Returns how far the top one moves, and the error of the load on the ground."""
    rig = Rig(engine_class, ground(), *(cube(f"box{i}", at(0.002 * (i % 3), 0, 0.05 + 0.1 * i)) for i in range(10)))
    rig.run(seconds)
    return float(np.linalg.norm(rig.position("box9") - (0, 0, 0.95))), relative(load_on(rig, "ground"), (0, 0, 10 * G))


def caster(engine_class, swivel):
    """A cart rolls down 5° on two wheels, behind a caster: a frictionless ball, or a wheel that trails a swivel.

    Each wheel that rolls adds two fifths of its mass to the inertia. The swivel starts 0.3 rad out of line, and the
    acceleration is taken once it has swung in.
    """
    wheels = [link(side, Sphere(0.05), at(0, y, 0.05), 0.5) for side, y in (("left", 0.15), ("right", -0.15))]
    links = [link("base", Box((0.3, 0.2, 0.1)), at(0.1, 0, 0.15), 4.0), *wheels]
    joints = [joint(wheel.name, "base", wheel.name) for wheel in wheels]
    if swivel:
        links += [link("fork", None, at(0.28, 0, 0.08), 0.1), link("caster", Sphere(0.03), at(0.25, 0, 0.03), 0.4)]
        joints += [joint("swivel", "base", "fork", direction=Z, initial_position=0.3), joint("axle", "fork", "caster")]
    else:
        links.append(link("caster", Sphere(0.03), at(0.25, 0, 0.03), 0.5, surface(0)))
        joints.append(joint("mount", "base", "caster", "fixed"))
    rig = Rig(
        engine_class,
        ground(),
        ModelDescription(name="cart", links=tuple(links), joints=tuple(joints)),
        gravity=slope(5),
    )
    rig.run(1.5)
    before = rig.velocity("base")[0]
    rig.run(0.5)
    inertia = 5.5 + 0.4 * (1.4 if swivel else 1.0)
    return relative((rig.velocity("base")[0] - before) / 0.5, G * sin(radians(5)) * 5.5 / inertia)


def four_bar(engine_class, closing="revolute"):
    """A crank of 0.1 m at the origin, a coupler of 0.4 m, and a rocker of 0.3 m at x = 0.35 m."""

    def rocker_angle(crank):
        dx, dy = 0.1 * cos(crank) - 0.35, 0.1 * sin(crank)
        return atan2(dy, dx) % (2 * pi) - acos((dx * dx + dy * dy + 0.3**2 - 0.4**2) / (2 * 0.3 * hypot(dx, dy)))

    start = rocker_angle(0)
    links = (
        link("crank"),
        link("coupler", pose=at(x=0.1), center=(0.2, 0, 0)),
        link("rocker", pose=at(x=0.35, yaw=start)),
    )
    joints = (
        joint("drive", "world", "crank", direction=Z),
        joint("knee", "crank", "coupler", direction=Z),
        joint("swing", "world", "rocker", direction=Z),
        joint("close", "coupler", "rocker", closing, Z, pose=at(x=0.3)),
    )
    rig = Rig(engine_class, ModelDescription(name="linkage", links=links, joints=joints), gravity=(0.0, -G, 0.0))
    rig.command("drive", Velocity(3.0))
    errors = rig.trace(2.5, lambda: start + rig.angle("swing") - rocker_angle(3.0 * rig.engine.steps / 1000))
    return float(np.abs(errors).max())


def motor_at_full_voltage(engine_class, wheel, **motor):
    rig = Rig(engine_class, wheel)
    rig.engine.set_actuator(0, Actuator(motor=DcMotor(**MOTOR, **motor)))
    rig.command("pivot", Voltage(100.0))
    return rig


def stall_torque(engine_class):
    """The torque is read from the twist of a spring that holds the wheel."""
    rig = motor_at_full_voltage(engine_class, flywheel(spring_stiffness=100.0, damping=1.0), inductance=0.2)
    rig.run(2.0)
    return relative(100.0 * rig.angle(), STALL_TORQUE)


def free_speed(engine_class):
    rig = motor_at_full_voltage(engine_class, flywheel(), rotor_inertia=1e-4)
    rig.run(3.0)
    return relative(rig.rate(), FREE_SPEED)


def tumble(engine_class, **physics):
    """The tumbling box of Gazebo's benchmark. Return its totals before and after."""
    rig = Rig(engine_class, body("box", Box((0.1, 0.4, 0.9)), mass=10.0), gravity=ZERO, **physics)
    rig.engine.set_velocity([0], ZERO, (0.1, 5.0, 0.1), ZERO)
    before = totals(rig.engine, rig.layout, [0])
    rig.run(10.0)
    return before, totals(rig.engine, rig.layout, [0])


def tumbling(engine_class, **physics):
    before, after = tumble(engine_class, **physics)
    return relative(after.angular_momentum, before.angular_momentum)


def pinch(engine_class, force):
    """A bar of 0.61 kg between two pads."""
    rough = surface(0.61)
    pads = [link(name, Box((0.02, 0.01, 0.03)), at(y=0.03 * side), 0.02, rough) for name, side in (("a", 1), ("b", -1))]
    slides = joint("a", "world", "a", "prismatic", (0.0, -1.0, 0.0)), joint("b", "world", "b", "prismatic", Y)
    bar = body("bar", Box((0.225, 0.05, 0.02)), mass=0.61, touch=rough)
    rig = Rig(engine_class, ModelDescription(name="hand", links=tuple(pads), joints=slides), bar)
    squeeze(rig, force)
    return rig


def squeeze(rig, force):
    rig.command("a", Effort(force))
    rig.command("b", Effort(force))
    rig.run(0.2)


def creep(engine_class, seconds=15.0):
    rig = pinch(engine_class, 40.0)
    held = rig.position("bar")[2]
    rig.run(seconds)
    return abs(held - rig.position("bar")[2])


def dropping_force(engine_class):
    """Bisects for the grip at which the bar falls 1 mm in 0.2 s, between half and twice m g / 2 mu."""
    rig, exact = pinch(engine_class, 40.0), 0.61 * G / (2 * 0.61)
    saved, held, weak, strong = rig.engine.save(), rig.position("bar")[2], exact / 2, 2 * exact
    for _ in range(10):
        rig.engine.load(saved)
        squeeze(rig, force := (weak + strong) / 2)
        weak, strong = (force, strong) if held - rig.position("bar")[2] > 0.001 else (weak, force)
    return relative((weak + strong) / 2, exact)
