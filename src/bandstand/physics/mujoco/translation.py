"""A layout as a MuJoCo spec. It needs no engine and no kernels."""

from collections.abc import Container
from typing import Any

import mujoco
import numpy as np

from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import IDENTITY, Array, Pose, rotate
from bandstand.physics.collision_filter import jointed_pairs
from bandstand.physics.dofs import AxisKey, Coupling, couplings, dofs_of, is_limited
from bandstand.physics.kinematic_tree import Branch, Tree
from bandstand.physics.mujoco.geoms import Geoms
from bandstand.physics.mujoco.mjcf.translation import MjcfTranslation
from bandstand.physics.mujoco.options import JOINT_IMPEDANCE, configure, joint_reference
from bandstand.physics.mujoco.soft_bodies import Flex, add_flex
from bandstand.physics.soft_bodies import PlacedSoftBody, soft_bodies
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.model import Axis
from bandstand.scene.shapes import Heightmap
from bandstand.support.errors import Findings, Impact, Source

_JOINTS = {
    "hinge": mujoco.mjtJoint.mjJNT_HINGE,
    "slide": mujoco.mjtJoint.mjJNT_SLIDE,
    "ball": mujoco.mjtJoint.mjJNT_BALL,
}
_NO_MASS = 2e-14
"""In kg. A body from MJCF with no more than this has none in its file."""
_FAR = 1e9
"""What stands for the open end of a range."""


class MujocoTranslation:
    """Builds `spec`, and tells which of its elements stands for what. Elements have their ``id`` once it is compiled.

    The geoms of a link in `fused`, which must be grounded, go straight onto the world's body, where they cost nothing
    in a step. Other grounded links are mocap bodies if they are in `movable`, and plain ones if not.
    """

    def __init__(
        self, layout: Layout, findings: Findings, *, fused: Container[int] = (), movable: Container[int] = ()
    ) -> None:
        self.spec = mujoco.MjSpec()
        self.mjcf = MjcfTranslation(layout, self.spec)
        self.layout, self.tree, self._findings = layout, Tree(layout, self.mjcf.omitted), findings
        branches = self.mjcf.in_order(self.tree)
        self.spec.modelname = layout.world.name
        self.spec.compiler.degree = False
        self.spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
        self.configure(self.spec.option, layout, findings)
        self._stiff = joint_reference(layout.world.physics)
        self.bodies: dict[Branch, Any] = {}
        """A fused link has none."""
        self.link_bodies: dict[int, Any] = {}
        self.axis_joints: dict[AxisKey, Any] = {}
        """MuJoCo's joint for each of `dofs_of`. Its position is the axis's."""
        self.couplings = couplings(self.tree, findings)
        self.curved: list[tuple[Coupling, Any]] = []
        """The couplings that follow a curve, each with its equality, which starts as the curve's tangent."""

        geoms = Geoms(self.spec, self.tree, findings, self.mjcf.add_geom)
        for branch in branches:
            if branch.link in fused and not self.mjcf.needs_body(branch.link):
                geoms.add(branch.link, self.spec.worldbody, layout.links[branch.link].pose)
            elif branch.stand_in:
                self._weld_stand_in(branch, self._add_body(branch, mocap=False))
            else:
                self.link_bodies[branch.link] = body = self._add_body(
                    branch, mocap=branch.link in movable or branch.link in fused
                )
                geoms.add(branch.link, body, IDENTITY)
        self.geoms, self.groups, self.add_parts = geoms.placed, geoms.groups, geoms.add_parts
        self.jointed_pairs = jointed_pairs(self.tree, geoms.groups)
        for pair in self.jointed_pairs:
            if all(link in self.link_bodies for link in pair) and not all(link in self.mjcf.bodies for link in pair):
                self.spec.add_exclude(bodyname1=layout.links[pair[0]].name, bodyname2=layout.links[pair[1]].name)
        for coupling in self.couplings:
            if len(coupling.factors) == 1 or not all(joint in self.mjcf.joints for joint, _ in coupling.factors):
                self._add_coupling(coupling)
        self.mjcf.add_rest(layout, self.link_bodies, findings)
        self.flexes = {name: self._add_flex(name, placed) for name, placed in soft_bodies(layout, findings).items()}
        if self.flexes:
            self._report_hulls("soft bodies meet", "behaviour", findings)
        if self.mjcf.shares:
            self._report_hulls("bodies from MJCF meet", "minor", findings)
        if any(isinstance(each.shape, Heightmap) for placed in layout.links for each in placed.link.collisions):
            self._report_hulls("terrain meets", "minor", findings)

    def _report_hulls(self, what_meets: str, impact: Impact, findings: Findings) -> None:
        """Say, once for each model, that something does not feel the hollows of its meshes."""
        sources: dict[str, list[Source]] = {}
        for placed in self.geoms:
            if placed.hollow:
                sources.setdefault(self.layout.links[placed.link].model, []).append(placed.hollow.source)
        for model, (first, *others) in sources.items():
            meshes = f"hulls of the {len(others) + 1} concave meshes" if others else "hull of the concave mesh"
            findings.approximated(first, f"{what_meets} the convex {meshes} of {model!r}.", impact)

    def configure(self, option: Any, layout: Layout, findings: Findings) -> None:
        """Fill an ``MjOption`` from a layout's settings. Bodies from MJCF have their own, which MuJoCo always meets."""
        configure(option, layout.world, Findings() if self.only_mjcf_moves() else findings)
        self.mjcf.report_steps(layout.world.physics.step, findings)

    def only_mjcf_moves(self) -> bool:
        """Tell whether the world has bodies from MJCF, and no other link that a force can move."""
        moving = (link for link in range(len(self.layout.links)) if link not in self.tree.grounded)
        return bool(self.mjcf.shares) and all(self.mjcf.link_of_body(link) in self.mjcf.bodies for link in moving)

    def mass_form(self, link: int, inertial: Inertial, share: float = 1.0) -> tuple[float, Array, Array, Array]:
        """Return the `principal_form` of a link's inertia. One from MJCF keeps its file's axes while they fit it."""
        if link not in self.mjcf.bodies:
            return principal_form(inertial, share)
        axes = Pose(quaternion=self.mjcf.bodies[link][1].get("iquat"))
        return principal_form(inertial, share if inertial.mass > _NO_MASS else 0.0, axes)

    def placement(self, branch: Branch) -> Pose:
        """Return a body's pose in its parent's frame."""
        parent = branch.parent if branch.parent in self.link_bodies else WORLD_INDEX
        return self.tree.described_pose(parent).inverse() @ self.layout.links[branch.link].pose

    def _add_flex(self, name: str, placed: PlacedSoftBody) -> Flex:
        link = placed.holder if placed.holder is not None and placed.holder in self.link_bodies else WORLD_INDEX
        holder, pose = self.link_bodies.get(link, self.spec.worldbody), self.tree.described_pose(link)
        return add_flex(self.spec, name, placed, holder, pose, self.layout.world.physics)

    def _add_body(self, branch: Branch, *, mocap: bool) -> Any:
        link = self.mjcf.link_of_body(branch.link)
        if branch.joint is not None and link == self.mjcf.link_of_body(branch.parent) != branch.parent:
            self.bodies[branch] = body = self.link_bodies[branch.parent]
            self._add_joints(body, branch, branch.joint)
            return body
        placed = self.layout.links[link]
        parent = branch.parent if branch.parent in self.link_bodies else WORLD_INDEX
        pose, name = self.placement(branch), placed.name
        if branch.stand_in and branch.joint is not None:
            name += f"#{self.layout.joints[branch.joint].name}"
        body = self.link_bodies.get(parent, self.spec.worldbody).add_body(
            name=name, pos=pose.xyz, quat=pose.wxyz, mocap=mocap, gravcomp=0.0 if placed.link.gravity else 1.0
        )
        self.bodies[branch] = body
        if not branch.stand_in:
            self.mjcf.fit_body(link, body)
        if branch.link not in self.tree.grounded:
            body.explicitinertial = True
            body.mass, body.ipos, body.iquat, body.inertia = self.mass_form(
                link, placed.link.inertial, self.tree.mass_share(link)
            )
        if self.tree.is_free(branch):
            self.mjcf.add_free_joint(link, body)
        elif branch.joint is not None:
            self._add_joints(body, branch, branch.joint)
        if body.joints and (branch.parent == WORLD_INDEX or self.tree.rigid[branch.parent] == WORLD_INDEX):
            body.sleep = mujoco.mjtSleepPolicy.mjSLEEP_NEVER
        return body

    def _add_joints(self, body: Any, branch: Branch, joint: int) -> None:
        placed, frame = self.layout.joints[joint], self.tree.joint_pose(joint, branch.link)
        numbered = list(enumerate(dofs_of(placed)))
        for number, joint_dof in reversed(numbered) if branch.reversed else numbered:
            axis, direction = joint_dof.axis, np.array(rotate(frame.wxyz, joint_dof.axis.direction))
            element = body.add_joint(
                name=f"{placed.name}#{number}" if number else placed.name,
                type=_JOINTS[joint_dof.kind],
                pos=frame.xyz,
                axis=-direction if branch.reversed else direction,
                damping=axis.damping,
                frictionloss=axis.friction,
                stiffness=axis.spring_stiffness,
                springref=axis.spring_reference,
                solref_limit=self._stiff,
                solimp_limit=JOINT_IMPEDANCE,
                solref_friction=self._stiff,
                solimp_friction=JOINT_IMPEDANCE,
            )
            self.axis_joints[joint, number] = element
            self.mjcf.fit_joint(joint, body, element)
            if joint_dof.kind == "ball":
                if is_limited(axis) or axis.mimic or axis.initial_position or axis.spring_reference:
                    message = f"ball joint {placed.joint.name!r} turns freely from zero. Use three revolute joints "
                    self._findings.ignored(placed.joint.source, message + "for limits, a mimic or another start.")
            elif is_limited(axis) and axis.lower < axis.upper:
                element.range = joint_range(axis)
                element.limited = mujoco.mjtLimited.mjLIMITED_TRUE
            body.simple = False  # a simple body's inertia is fixed at compile time

    def _weld_stand_in(self, branch: Branch, body: Any) -> None:
        assert branch.joint is not None
        anchor = self.tree.joint_pose(branch.joint, branch.link).xyz
        self.spec.add_equality(
            type=mujoco.mjtEq.mjEQ_WELD,
            objtype=mujoco.mjtObj.mjOBJ_BODY,
            name1=self.layout.links[branch.link].name,
            name2=body.name,
            data=(*anchor, *anchor, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0),
            solref=self._stiff,
            solimp=JOINT_IMPEDANCE,
        )

    def _add_coupling(self, coupling: Coupling) -> None:
        names, factors = [self.axis_joints[key].name for key in coupling.factors], list(coupling.factors.values())
        equality = self.spec.add_equality(solref=self._stiff, solimp=JOINT_IMPEDANCE)
        if coupling.curve:
            self.curved.append((coupling, equality))
        if len(names) <= 2:
            equality.type, equality.objtype = mujoco.mjtEq.mjEQ_JOINT, mujoco.mjtObj.mjOBJ_JOINT
            equality.name1, equality.name2 = (*names, "")[:2]
            equality.data[:2] = coupling.total / factors[0], -sum(factors[1:]) / factors[0]
            return
        tendon = self.spec.add_tendon(name=f"coupling{len(self.spec.tendons)}")
        for name, factor in zip(names, factors, strict=True):
            tendon.wrap_joint(name, factor)
        equality.type, equality.objtype = mujoco.mjtEq.mjEQ_TENDON, mujoco.mjtObj.mjOBJ_TENDON
        equality.name1 = tendon.name
        equality.data[:2] = coupling.total, 0.0


def joint_range(axis: Axis) -> tuple[float, float]:
    """Return an axis's limits, with a far but finite number for an open end."""
    return max(axis.lower, -_FAR), min(axis.upper, _FAR)


def principal_form(inertial: Inertial, share: float, known: Pose | None = None) -> tuple[float, Array, Array, Array]:
    """Return a share of a body's mass, its centre, its principal axes as a quaternion, and its moments about them.

    The axes are those that are `known`, if they are indeed principal.
    """
    moments, orientation = np.array(inertial.moments, float), IDENTITY
    in_known = known.rotation.T @ inertial.tensor @ known.rotation if known else None
    if known and in_known is not None and np.abs(np.triu(in_known, 1)).max() <= 1e-12 * in_known.trace():
        moments, orientation = np.diag(in_known), known
    elif any(inertial.products):
        # Rounding gives a body the very same axes when only its density changes.
        _, axes = np.linalg.eigh(np.round(inertial.tensor / np.abs(inertial.tensor).max(), 12))
        moments = np.diag(axes.T @ inertial.tensor @ axes)
        orientation = Pose.from_matrix(axes * np.linalg.det(axes))
    # A flat plate meets the triangle inequality only to within rounding, and MuJoCo allows none.
    x, y, z = (max(moment, 0.0) for moment in moments.tolist())
    moments = np.array([min(moment, rest * (1 - 1e-14)) for moment, rest in ((x, y + z), (y, x + z), (z, x + y))])
    return inertial.mass * share, np.array(inertial.center, float), orientation.quaternion, moments * share
