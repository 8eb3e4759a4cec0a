"""Finds the joints that each of MuJoCo's actuators drives."""

from typing import Any

import mujoco
import numpy as np

_TRANSMISSION = mujoco.mjtTrn


def driven_slots(model: Any, dofs: Any) -> Any:
    """Return pairs of an actuator and the slot of a drive that it acts on, given each drive's dof."""
    slots = {dof: slot for slot, dof in enumerate(dofs.tolist())}
    pairs = [
        (actuator, slots[dof])
        for actuator in range(model.nactuator)
        for dof in sorted(_driven(model, actuator))
        if dof in slots
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _driven(model: Any, actuator: int) -> set[int]:
    """Return the dofs that change an actuator's length. A thruster or a sucker has none."""
    kind, (target, other) = model.actuator_trntype[actuator], model.actuator_trnid[actuator]
    if kind in (int(_TRANSMISSION.mjTRN_JOINT), int(_TRANSMISSION.mjTRN_JOINTINPARENT)):
        return {int(model.jnt_dofadr[target])}
    if kind != _TRANSMISSION.mjTRN_TENDON:
        return _between(model, (target, other)) if other >= 0 else set()
    path = slice(model.tendon_adr[target], model.tendon_adr[target] + model.tendon_num[target])
    sites = model.wrap_objid[path][model.wrap_type[path] == mujoco.mjtWrap.mjWRAP_SITE]
    return _between(model, sites) if len(sites) else set(model.jnt_dofadr[model.wrap_objid[path]].tolist())


def _between(model: Any, sites: Any) -> set[int]:
    """Return the dofs that move some of these sites, but not all."""
    moving = []
    for body in model.site_bodyid[list(sites)]:
        moving.append(dofs := set[int]())
        while body:
            dofs.update(range(model.body_dofadr[body], model.body_dofadr[body] + model.body_dofnum[body]))
            body = model.body_parentid[body]
    return set.union(*moving) - set.intersection(*moving)
