"""The arrays in which the kernels find contacts and solve constraints."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from bandstand.physics.mujoco import kernel_records
from bandstand.physics.mujoco.c_api import CONTACT, PRE_CONTACT
from bandstand.physics.mujoco.compiled_model import CompiledModel
from bandstand.physics.mujoco.solver import records
from bandstand.physics.mujoco.solver.solve import solve, solve_on_offer
from bandstand.physics.mujoco.solver.warm_start import GEOMS
from bandstand.physics.mujoco.solver_threads import SolverThreads
from bandstand.physics.mujoco.swinging import meet_swinging
from bandstand.physics.native import address_of, entry_point, reserved

_PAIRS_PER_GEOM, _LEAST_PAIRS = 1000, 2**20
"""Room costs nothing until it is used."""


@dataclass(frozen=True, slots=True)
class WarmStart:
    """The impulses of the last step, from which the solver starts the next."""

    contacts: Any
    """An `IMPULSE` for each contact, in the order of their pairs."""
    joints: Any
    """`JOINT_IMPULSES` for each dof."""


class Workspace:
    """Makes room for the broad phase and the solver, and points a model's kernels to it."""

    def __init__(self, compiled: CompiledModel) -> None:
        model, self._record = compiled.model, compiled.record
        fixed = int(model.body_geomnum[0])
        pair_room = _LEAST_PAIRS + _PAIRS_PER_GEOM * (model.ngeom - fixed)
        contact_room = compiled.data.narena // 16 // CONTACT.itemsize  # MuJoCo's solver needs many times their room
        contact = np.zeros(1, CONTACT)
        for name in ("flex", "elem", "vert", "efc_address"):
            contact[name] = -1
        jointed = np.array(compiled.translation.jointed_pairs, np.int64)
        joint_rows = 7 * model.neq + 3 * model.nflexedge + 4 * model.nv + 3 * model.ntendon
        self._arrays: dict[str, Any] = {
            "tight_boxes": np.zeros(model.ngeom, kernel_records.BOX),
            "loose_boxes": np.zeros(model.ngeom, kernel_records.BOX),
            "block_boxes": np.zeros(model.ngeom // kernel_records.BLOCK + 1, kernel_records.BOX),
            "sweeps": np.zeros(model.ngeom, kernel_records.SWEEP),
            "pairs": reserved(2 * pair_room, np.int32),
            "touches": np.zeros(kernel_records.MOST_TOUCHES, PRE_CONTACT),
            "homes": np.zeros((2, 12)),
            "contact": contact,
            "jointed": jointed,
            "trees": compiled.trees,
            "next_items": reserved(joint_rows + contact_room, np.int64),
            "dof_columns": np.zeros(model.nv, np.int64),
            "dof_entries": np.zeros(model.nv, np.int64),
            "impulses": reserved(contact_room, records.IMPULSE),
            "remembered": reserved(contact_room, records.IMPULSE),
            "joint_impulses": np.zeros(model.nv, records.JOINT_IMPULSES),
            "lift": np.zeros(model.nv),
        }
        values = {"fixed_geoms": fixed, "pair_count": -1, "pair_room": pair_room, "jointed_count": len(jointed)}
        values |= {"contact_room": contact_room, "sweeps_piles": compiled.layout.world.physics.solver != "newton"}
        if not self._record["pyramidal"]:
            values["solve"] = entry_point(solve, (numba.int64,))
            values["solve_on_offer"] = entry_point(solve_on_offer, (numba.int64, numba.int64))
        for name, value in (values | {name: address_of(array) for name, array in self._arrays.items()}).items():
            self._record[name] = value
        self.threads = SolverThreads(compiled)
        self.joint_impulses = self._arrays["joint_impulses"]
        # MuJoCo is left to find only the contacts of soft bodies.
        model.geom_contype, model.geom_conaffinity = compiled.geoms["link"] >= 0, 0
        model.body_contype, model.body_conaffinity = model.body_geomnum > 0, 0

    def sweep_swings(self) -> None:
        """Give the step loop the kernel for geoms that swing. Few worlds need it, so it is not compiled beforehand."""
        self._record["meet_swinging"] = entry_point(meet_swinging, (numba.int64,) * 3)

    def save(self) -> WarmStart:
        """Return a copy of the impulses from which the next step starts."""
        contacts = self._arrays["remembered"][: self._record["remembered_count"]]
        return WarmStart(contacts.copy(), self.joint_impulses.copy())

    def load(self, saved: WarmStart) -> None:
        """Have the next step start from these impulses."""
        self._remember(saved.contacts)
        self.joint_impulses[:] = saved.joints

    def take_contacts_from(self, old: "Workspace", numbers: Any) -> None:
        """Start from the contact impulses of another model, whose geoms have these `numbers` here, or -1."""
        contacts = old.save().contacts
        later, earlier = (numbers[geoms] for geoms in np.divmod(contacts["pair"], GEOMS))
        contacts["impulse"][later < earlier] *= -1
        contacts["pair"] = np.maximum(later, earlier) * GEOMS + np.minimum(later, earlier)
        contacts = contacts[np.minimum(later, earlier) >= 0]
        self._remember(contacts[np.argsort(contacts["pair"], kind="stable")][: self._record["contact_room"]])

    def _remember(self, contacts: Any) -> None:
        self._arrays["remembered"][: len(contacts)] = contacts
        self._record["remembered_count"] = len(contacts)
