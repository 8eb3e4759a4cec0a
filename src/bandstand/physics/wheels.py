"""Finds the cylinders that are wheels.

A rigid cylinder stands on both rims, which must slip against each other for it to turn. A real tyre has one patch.
"""

from bandstand.geometry.pose import IDENTITY, Pose, rotate
from bandstand.physics.dofs import dofs_of, is_limited
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.layout import WORLD_INDEX
from bandstand.scene.model import Collision
from bandstand.scene.shapes import Cylinder, Ellipsoid


def is_wheel(tree: Tree, link: int, collision: Collision) -> bool:
    """Tell whether a collision is a disc that spins without end about its level axis, on a model that travels."""
    shape, layout = collision.shape, tree.layout
    if not isinstance(shape, Cylinder) or shape.length > 2 * shape.radius:
        return False
    ancestry = tree.ancestry(link)
    joints = [branch.joint for branch in ancestry if branch.joint is not None]
    axle = next((joint for joint in joints if layout.joints[joint].joint.type != "fixed"), None)
    if axle is None or not tree.is_free(ancestry[-1]):
        return False
    spin = dofs_of(layout.joints[axle])[-1]
    if spin.kind != "hinge" or is_limited(spin.axis):
        return False
    world_from_disc = layout.links[link].pose @ collision.pose
    disc_from_axle = world_from_disc.inverse() @ tree.joint_pose(axle, WORLD_INDEX)
    x, y, _ = disc_from_axle.xyz
    coaxial = (
        abs(rotate(disc_from_axle.wxyz, spin.axis.direction)[2]) > 0.999 and x * x + y * y < (shape.radius / 20) ** 2
    )
    world_from_model = layout.models[layout.links[link].model].pose
    return coaxial and any(_is_level(upright.inverse() @ world_from_disc) for upright in (world_from_model, IDENTITY))


def crowned(wheel: Cylinder) -> Ellipsoid:
    """Return the tyre that stands for a wheel: an ellipsoid of the same radius and width."""
    return Ellipsoid((wheel.radius, wheel.radius, wheel.length / 2))


def _is_level(disc: Pose) -> bool:
    return abs(rotate(disc.wxyz, (0.0, 0.0, 1.0))[2]) < 0.5
