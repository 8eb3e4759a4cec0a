"""The arrays in which the kernels find contacts and solve piles."""

from typing import Any

import mujoco
import numba
import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.mujoco import kernel_records
from bandstand.physics.mujoco.c_api import CONTACT, PRE_CONTACT
from bandstand.physics.mujoco.compiled_model import CompiledModel
from bandstand.physics.mujoco.pile_solver import claim_piles, solve_piles
from bandstand.physics.mujoco.pile_threads import PileThreads
from bandstand.physics.native import address_of, entry_point
from bandstand.scene.dynamics import Physics

PILE_SIZE = 32
"""How many loose bodies a world needs before piles of them are solved by sweeps."""
_PAIRS_PER_GEOM, _LEAST_PAIRS, _CONTACTS_PER_BODY = 1000, 2**20, 64
"""Room costs nothing until it is used."""


class Workspace:
    """Makes room for the broad phase, and for the pile solver if the world has enough loose bodies."""

    def __init__(self, compiled: CompiledModel) -> None:
        model, self._record = compiled.model, compiled.record
        fixed = int(model.body_geomnum[0])
        pair_room = _LEAST_PAIRS + _PAIRS_PER_GEOM * (model.ngeom - fixed)
        contact = np.zeros(1, CONTACT)
        contact["efc_address"] = -1
        for name in ("flex", "elem", "vert"):
            contact[name] = -1
        jointed = np.array(compiled.translation.jointed_pairs, np.int64)
        self._arrays: dict[str, Any] = {
            "tight_boxes": np.zeros(model.ngeom, kernel_records.BOX),
            "loose_boxes": np.zeros(model.ngeom, kernel_records.BOX),
            "block_boxes": np.zeros(model.ngeom // kernel_records.BLOCK + 1, kernel_records.BOX),
            "pairs": np.empty((pair_room, 2), np.int32),
            "touches": np.zeros(kernel_records.MOST_TOUCHES, PRE_CONTACT),
            "contact": contact,
            "jointed": jointed,
            "impulses": np.zeros(0, kernel_records.IMPULSE),
        }
        values = {"fixed_geoms": fixed, "pair_count": -1, "pair_room": pair_room, "jointed_count": len(jointed)}
        loose = _loose_bodies(model)
        if loose.sum() >= PILE_SIZE and _leaves_the_solver_open(compiled.layout.world.physics) and not model.nflex:
            values |= self._add_piles(loose)
        for name, value in (values | {name: address_of(array) for name, array in self._arrays.items()}).items():
            self._record[name] = value
        self.pile_threads = (
            PileThreads(compiled.address, compiled.record, compiled.data) if "pile_room" in values else None
        )
        # MuJoCo is left to find only the contacts of soft bodies.
        model.geom_contype, model.geom_conaffinity = 1, 0
        model.body_contype, model.body_conaffinity = model.body_geomnum > 0, 0

    def save(self) -> Array:
        """Return the impulses from which the next step's sweeps start."""
        return np.array(self._arrays["impulses"][: self._record["impulse_count"]])

    def load(self, impulses: Array) -> None:
        self._arrays["impulses"][: len(impulses)] = impulses
        self._record["impulse_count"] = len(impulses)

    def _add_piles(self, loose: Any) -> dict[str, int]:
        room = _CONTACTS_PER_BODY * int(loose.sum())
        self._arrays["pile_bodies"] = np.zeros(len(loose), kernel_records.PILE_BODY)
        self._arrays["pile_bodies"]["loose"] = loose
        self._arrays["pile_contacts"] = np.zeros(room, kernel_records.PILE_CONTACT)
        self._arrays["impulses"] = np.zeros(room, kernel_records.IMPULSE)
        claim, solve = (entry_point(kernel, (numba.int64,)) for kernel in (claim_piles, solve_piles))
        return {"claim_piles": claim, "solve_piles": solve, "pile_room": room}


def _loose_bodies(model: Any) -> Any:
    alone = np.bincount(model.body_rootid, minlength=model.nbody) == 1
    free = np.isin(np.arange(model.nbody), model.jnt_bodyid[model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)])
    return alone & free & ~model.body_ipos.any(axis=1) & (model.body_iquat[:, 0] == 1)


def _leaves_the_solver_open(physics: Physics) -> bool:
    settings = (
        physics.solver,
        physics.iterations,
        physics.tolerance,
        physics.impratio,
        physics.noslip_iterations,
        physics.solref,
        physics.solimp,
    )
    return all(setting is None for setting in settings) and physics.cone != "pyramidal" and physics.integrator != "rk4"
