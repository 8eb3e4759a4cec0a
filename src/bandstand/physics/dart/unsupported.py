"""Findings about what a layout asks for and DART, as far as dartpy lays it open, cannot do."""

from dataclasses import fields

from bandstand.physics.dofs import dofs_of, is_limited
from bandstand.physics.soft_bodies import soft_bodies
from bandstand.scene.dynamics import Physics, Surface
from bandstand.scene.layout import Layout, PlacedJoint
from bandstand.scene.model import LinkDescription
from bandstand.scene.shapes import Capsule, Ellipsoid
from bandstand.support.errors import Findings

_ADVICE = "The engine 'mujoco' can."
_RIGID_KP = 1e12
"""SDFormat's default."""
MOST_CONTACTS = 1000
"""DART's default, which dartpy cannot change."""
_SETTINGS_MET = {"integrator": "euler", "cone": "pyramidal"}


def report_unsupported(layout: Layout, findings: Findings) -> None:
    """Add a finding for each thing in a layout that DART does otherwise, or not at all."""
    physics, plain = layout.world.physics, Physics()
    for name in (field.name for field in fields(Physics) if field.compare and field.name != "step"):
        if getattr(physics, name) not in (getattr(plain, name), _SETTINGS_MET.get(name)):
            findings.ignored(physics.source, f"DART cannot take the solver setting {name!r}. {_ADVICE}")
    for name, soft in soft_bodies(layout, findings).items():
        findings.ignored(soft.body.source, f"DART cannot simulate the soft body {name!r}. {_ADVICE}")
    if (moving := sum(len(placed.link.collisions) for placed in layout.links if not placed.static)) > MOST_CONTACTS / 4:
        findings.approximated(
            layout.world.source,
            f"DART keeps {MOST_CONTACTS} contacts in a step, which {moving} moving shapes may pass. They would then "
            "rock or sink. The engine 'mujoco' has no such limit.",
        )
    for placed in layout.links:
        _report_link(placed.link, findings)
    for joint in layout.joints:
        _report_joint(joint, findings)


def _report_link(link: LinkDescription, findings: Findings) -> None:
    if len({collision.surface.collide_bitmask for collision in link.collisions}) > 1:
        message = f"DART filters whole links, so each collision of {link.name!r} has the bits of all their bitmasks."
        findings.approximated(link.source, message)
    for collision in link.collisions:
        surface = collision.surface
        source = surface.source if surface.source.file else collision.source
        if unmet := _unmet(surface):
            findings.ignored(source, f"DART cannot give a surface its {', '.join(unmet)}. {_ADVICE}")
        if surface.mu != surface.mu2:
            findings.approximated(source, f"dartpy has one friction for a surface, so mu2 is taken as mu. {_ADVICE}")
        if surface.restitution > 0:
            message = "DART multiplies the restitution of two surfaces, and has its own threshold of 0.1 m/s."
            findings.approximated(source, message)
        if surface.collide_without_contact:
            findings.ignored(source, f"DART cannot report contacts that have no force. {_ADVICE}")
        if isinstance(collision.shape, Ellipsoid):
            findings.approximated(collision.source, "on DART an ellipsoid is flat triangles, and may sink into a box.")
        if isinstance(collision.shape, Capsule):
            findings.approximated(collision.source, "on DART a capsule that lies on a box may sink into it.")


def _unmet(surface: Surface) -> list[str]:
    patch = surface.torsional_patch_radius if surface.torsional_use_patch_radius else surface.torsional_surface_radius
    soft = surface.kp is not None and surface.kp < _RIGID_KP
    asked = {
        "slip": surface.slip1 or surface.slip2,
        "fdir1": surface.fdir1 and any(surface.fdir1) and surface.mu != surface.mu2,
        "torsional friction": patch and surface.torsional_coefficient,
        "kp": soft,
        "kd": soft and surface.kd,
        "min_depth": soft and surface.min_depth,
        "max_vel": surface.max_correcting_velocity is not None,
        "solref": surface.solref,
        "solimp": surface.solimp,
    }
    return [name for name, value in asked.items() if value]


def _report_joint(placed: PlacedJoint, findings: Findings) -> None:
    joint = placed.joint
    follows = joint.type == "gearbox"
    for joint_dof in dofs_of(placed):
        axis = joint_dof.axis
        if joint_dof.kind != "ball":
            follows = follows or axis.mimic is not None
        elif is_limited(axis) or axis.mimic or axis.initial_position or axis.spring_reference:
            findings.ignored(joint.source, f"DART cannot limit, couple or offset the ball joint {joint.name!r}.")
    if follows:
        findings.approximated(
            joint.source,
            f"on DART, joint {joint.name!r} couples one way: a servo makes the follower track its leader, which does "
            "not feel the load. The follower takes no command.",
        )
