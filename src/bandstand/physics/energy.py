"""Energy and momentum, from what any engine reports."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bandstand.geometry.pose import Array, Pose, rotate
from bandstand.physics.dofs import dofs_of
from bandstand.physics.engine import Engine
from bandstand.scene.layout import Layout


class Totals(NamedTuple):
    """Of some links, in joules and in the world's axes. Rotors and the give of contacts do not count."""

    kinetic_energy: float
    potential_energy: float
    """Of gravity, from zero at the world's origin, and of the springs in the joints to those links."""
    linear_momentum: Array
    angular_momentum: Array
    """About the world's origin."""


def totals(engine: Engine, layout: Layout, links: Iterable[int]) -> Totals:
    """Sum the energy and momentum of some links, in SI units and the world's frame."""
    moving = [link for link in links if not layout.links[link].static]
    kinetic, potential, linear, angular = 0.0, 0.0, np.zeros(3), np.zeros(3)
    for index in moving:
        link = layout.links[index].link
        mass, centre = link.inertial.mass, engine.frame_state(index, Pose(link.inertial.center))
        velocity, spin = np.array(rotate(centre.quaternion, centre.linear_velocity)), np.array(centre.angular_velocity)
        spin_momentum = link.inertial.tensor @ spin
        kinetic += (mass * velocity @ velocity + spin @ spin_momentum) / 2
        potential -= link.gravity * mass * np.dot(layout.world.gravity, centre.position)
        linear += mass * velocity
        angular += np.cross(centre.position, mass * velocity) + rotate(centre.quaternion, tuple(spin_momentum))
    children = set(moving)
    for index, placed in enumerate(layout.joints):
        if placed.child in children:
            for number, joint_dof in enumerate(dofs_of(placed)):
                axis, parts = joint_dof.axis, range(3) if joint_dof.kind == "ball" else (number,)
                stretches = (engine.joint_position(index, part) - axis.spring_reference for part in parts)
                potential += axis.spring_stiffness * sum(stretch**2 for stretch in stretches) / 2
    return Totals(float(kinetic), float(potential), linear, angular)
