"""Soft bodies as MuJoCo's flexes. Each edge is an equality, which `constraint_rows` makes into a spring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from bandstand.geometry.pose import Pose
from bandstand.physics.mujoco.options import CONTACT_IMPEDANCE, contact_reference
from bandstand.physics.soft_bodies import PlacedSoftBody
from bandstand.physics.soft_contacts import SoftContact
from bandstand.scene.dynamics import Physics
from bandstand.scene.layout import Layout

_FLEX_BIT, _GEOM_BIT = 2, 1


@dataclass(frozen=True, slots=True)
class Flex:
    """The elements of a spec that stand for one soft body."""

    placed: PlacedSoftBody
    bodies: list[Any]
    """One for each point. Those of points that are not pinned slide along x, y and z."""
    equality: Any


def add_flex(spec: Any, name: str, placed: PlacedSoftBody, holder: Any, holder_pose: Pose, physics: Physics) -> Flex:
    """Add a soft body, whose pinned points hang on the body `holder`, which is described at `holder_pose`."""
    soft, bodies = placed.body, []
    points = placed.pose.apply(soft.points())
    for index, point in enumerate(points):
        if index in soft.pinned:
            bodies.append(holder.add_body(name=f"{name}#{index}", pos=holder_pose.inverse().apply(point)))
            continue
        mass = soft.mass / len(points)
        body = spec.worldbody.add_body(name=f"{name}#{index}", pos=point, sleep=mujoco.mjtSleepPolicy.mjSLEEP_NEVER)
        body.explicitinertial, body.mass, body.ipos, body.inertia = True, mass, np.zeros(3), np.full(3, mass * 1e-5)
        for axis in np.eye(3):
            body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
        bodies.append(body)
    flex = spec.add_flex(name=name, dim=len(soft.size), radius=soft.radius)
    flex.vertbody, flex.elem = [body.name for body in bodies], soft.cells().ravel().tolist()
    flex.friction, flex.solref, flex.solimp = (soft.mu, 0.0, 0.0), contact_reference(physics), CONTACT_IMPEDANCE
    flex.contype, flex.conaffinity = _FLEX_BIT, _FLEX_BIT | _GEOM_BIT
    if len(soft.size) == 3:
        flex.selfcollide = mujoco.mjtFlexSelf.mjFLEXSELF_NONE
    equality = spec.add_equality(type=mujoco.mjtEq.mjEQ_FLEX, objtype=mujoco.mjtObj.mjOBJ_FLEX, name1=name)
    return Flex(placed, bodies, equality)


def flex_contacts(model: Any, data: Any, geoms: Any, layout: Layout, names: Sequence[str]) -> Iterator[SoftContact]:
    """Yield the contacts of geoms with flexes. `geoms` are the `GEOM` records, and `names` those of the flexes."""
    contacts, local = data.contact, np.zeros(6)
    sides, flexes, frames, places, gaps = contacts.geom, contacts.flex, contacts.frame, contacts.pos, contacts.dist
    # MuJoCo puts the geom first, so its normal and its force point at the flex.
    for index in np.flatnonzero((sides[:, 0] >= 0) & (flexes[:, 1] >= 0)).tolist():
        mujoco.mj_contactForce(model, data, index, local)
        if gaps[index] <= 0 or local[0] > 0:
            geom, frame = geoms[sides[index, 0]], -frames[index].reshape(3, 3)
            yield SoftContact(
                link=layout.links[geom["link"]].name,
                collision=int(geom["collision"]),
                soft_body=names[flexes[index, 1]],
                position=tuple(places[index].tolist()),
                normal=tuple(frame[0].tolist()),
                depth=max(-float(gaps[index]), 0.0),
                force=tuple((local[:3] @ frame).tolist()),
            )
