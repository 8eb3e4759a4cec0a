"""One compiled MuJoCo model, with its data and the records through which kernels reach them."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import mujoco
import numba
import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.actuators import Drives
from bandstand.physics.dofs import AxisKey, binds_speed
from bandstand.physics.mujoco import kernel_records
from bandstand.physics.mujoco.c_api import (
    SET_LOG_HANDLER,
    check_library,
    data_with_arena,
    quiet_handler,
    stop_timers,
    struct_address,
    symbol_address,
)
from bandstand.physics.mujoco.contact_surfaces import report_surface, surface_record
from bandstand.physics.mujoco.frame_kinematics import measure
from bandstand.physics.mujoco.free_bodies import balance, move_centres
from bandstand.physics.mujoco.hollows import Hollows
from bandstand.physics.mujoco.options import JOINT_IMPEDANCE, joint_reference
from bandstand.physics.mujoco.solver.records import TREE
from bandstand.physics.mujoco.translation import MujocoTranslation
from bandstand.physics.native import address_of, entry_point
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.shapes import Shape
from bandstand.support.errors import NOWHERE, Findings, InputError

_LEAST_ARENA, _ARENA_PER_GEOM = 2**28, 2**19
"""Bytes of room for contacts and the solver. The system hands over only the pages that are used."""
_LEAST_PROBE_ARENA, _PROBE_ARENA_PER_DOF = 2**24, 2**15
"""The probe finds no contacts, and needs only a stack."""
_ROUND = [int(kind) for kind in (mujoco.mjtGeom.mjGEOM_SPHERE, mujoco.mjtGeom.mjGEOM_ELLIPSOID)]
_SLIDERS_ONLY = 2
"""A value of ``body_simple``."""
_SLEEP = int(mujoco.mjtEnableBit.mjENBL_SLEEP)


@dataclass(frozen=True, slots=True)
class Structure:
    """What a model is compiled with beyond its layout. It costs time in a step, so it is added when first needed."""

    movable: frozenset[str] = frozenset()
    """The static links that have bodies, and so can be moved."""
    welds: int = 0
    """How many welds there is room for."""
    opened: frozenset[Shape] = frozenset()
    """The hollow meshes that have their parts."""


class CompiledModel:
    """A layout compiled by MuJoCo.

    `data` takes the steps. `probe` is a second mjData, on which poses and velocities are worked out for readers, so
    that reading cannot disturb a step. `record` is the `CONTEXT` that kernels find at `address`.
    """

    def __init__(self, layout: Layout, findings: Findings, structure: Structure) -> None:
        check_library()
        self.layout, self.structure = layout, structure
        fused = _fusable(layout, structure.movable)
        grounded = {index for index, placed in enumerate(layout.links) if placed.static or placed.link.kinematic}
        self.translation = translation = MujocoTranslation(layout, findings, fused=fused, movable=grounded - fused)
        self.tree = translation.tree
        self.drives = Drives(self.tree)
        motors = self._add_motors()
        self.spare_welds = structure.welds if translation.bodies else 0
        self._add_spare_welds()
        self.hollows = Hollows(translation, structure.opened)
        self.model = model = self._compile()
        self.data = mujoco.MjData(model)
        self.probe = data_with_arena(model, min(_LEAST_PROBE_ARENA + _PROBE_ARENA_PER_DOF * model.nv, model.narena))
        stop_timers()

        self.link_bodies = [0] * len(layout.links)
        """A fused link has the world's body, 0."""
        for link, body in translation.link_bodies.items():
            self.link_bodies[link] = body.id
        self.addresses: dict[AxisKey, tuple[int, int]] = {
            key: (int(model.jnt_qposadr[joint.id]), int(model.jnt_dofadr[joint.id]))
            for key, joint in translation.axis_joints.items()
        }
        """Where each axis starts in qpos and in qvel."""
        self.axes = np.zeros(len(self.drives.slots), kernel_records.AXIS)
        self.axes["qpos"], self.axes["dof"] = np.reshape([self.addresses[key] for key in self.drives.slots], (-1, 2)).T
        binding = {joint: binds_speed(layout, joint) for joint, _ in self.drives.slots}
        self.axes["binds_speed"] = [binding[joint] for joint, _ in self.drives.slots]
        self.collision_geoms: dict[tuple[int, int], list[int]] = {}
        for placed in translation.geoms:
            self.collision_geoms.setdefault((placed.link, placed.collision), []).append(placed.geom.id)
        self.geoms, self.surfaces = (
            np.zeros(model.ngeom, kernel_records.GEOM),
            np.zeros(model.ngeom, kernel_records.SURFACE),
        )
        self.geoms["link"], self.trees = -1, np.zeros(model.ntree, TREE)
        self.geoms["round"] = np.isin(model.geom_type, _ROUND)
        for (link, collision), geoms in self.collision_geoms.items():
            self.geoms["link"][geoms], self.geoms["collision"][geoms] = link, collision
            self.write_surface(link, collision, findings)
        for placed in translation.geoms:
            self.geoms["patch"][placed.geom.id] = placed.patch
        self.geoms["group"] = np.array([*translation.groups, 0], np.int64)[self.geoms["link"]]
        self.geoms["moves"] = model.body_dofnum[model.body_weldid[model.geom_bodyid]] > 0
        geared = [
            self.addresses[key][1] for each in translation.couplings for key in each.factors if key in self.addresses
        ]
        self.geoms["finger"] = np.isin(model.body_weldid[model.geom_bodyid], model.dof_bodyid[geared])

        self.damping: Array = model.dof_damping.copy()
        self.acceleration, self.last_qvel, self.last_qpos = np.zeros(model.nv), np.zeros(model.nv), np.zeros(model.nq)
        self._applied_damping, self.rotors, self.armature = np.zeros((3, model.nv))
        self.described_armature: Array = model.dof_armature.copy()
        self.mjcf_dofs = np.isin(model.dof_jntid, translation.mjcf.numbers("joint"))
        """Those that MuJoCo damps and integrates by its own rules."""
        self.mend_weights()
        self._springs = np.zeros(model.neq, kernel_records.SPRING)
        for flex in translation.flexes.values():
            self._springs[flex.equality.id] = flex.placed.body.stiffness, flex.placed.body.damping
        self._curves = [np.array(coupling.curve, float) for coupling, _ in translation.curved]
        self._gears = np.zeros(len(self._curves), kernel_records.GEAR)
        for number, ((coupling, equality), pieces) in enumerate(zip(translation.curved, self._curves, strict=True)):
            leader, _ = self.addresses[list(coupling.factors)[1]]
            self._gears[number] = leader, address_of(model.eq_data[equality.id]), len(pieces), address_of(pieces)
        self.twists = np.zeros((model.nmocap, 6))
        self.described_placements = model.body_pos.copy(), model.body_quat.copy()
        self.query = np.zeros(1, kernel_records.FRAME_QUERY)
        self._memory = np.zeros(1, kernel_records.CONTEXT)
        self.record, self.address = self._memory[0], address_of(self._memory)
        self._fill_record(motors[0].id if motors else model.ntendon)
        self.hollows.fill(self.geoms, self.record)
        self.tune_axes()

    @property
    def steps(self) -> int:
        """How many steps have been taken."""
        return int(self.record["steps"])

    def body_of(self, link: int) -> int:
        """Return the number of a link's body. That of the world, and of a link fused to it, is 0."""
        return 0 if link == WORLD_INDEX else self.link_bodies[link]

    def refresh(self) -> Any:
        """Return the probe, with the poses and velocities of the present."""
        measure(self.address, -1)
        return self.probe

    def changed(self) -> None:
        """Note that the state was written to."""
        self.record["probe_steps"] = -1

    @contextmanager
    def all_awake(self) -> Iterator[None]:
        """Have MuJoCo's functions work out static bodies too, which it otherwise skips as asleep."""
        option = self.model.opt
        flags = option.enableflags
        option.enableflags = flags & ~_SLEEP
        try:
            yield
        finally:
            option.enableflags = flags

    def write_surface(self, link: int, collision: int, findings: Findings) -> None:
        """Copy the surface of a link's collision, as the layout now has it, into the records of its geoms."""
        surface = self.layout.links[link].link.collisions[collision].surface
        report_surface(surface, self.layout.world.physics.cone, findings)
        fields = surface_record(self.translation, link, collision, surface)
        geoms = self.collision_geoms.get((link, collision), [])
        self.surfaces[geoms] = tuple(fields[name] for name in kernel_records.SURFACE.names or ())

    def mend_weights(self) -> None:
        """Give a lone body on sliders the inverse inertias that it has when MuJoCo compiles it in its simple form."""
        model = self.model
        for share in self.translation.mjcf.shares:
            for body in (made.id for element, made in share.named("body") if element.get("simple") == _SLIDERS_ONLY):
                if model.tree_bodynum[model.body_treeid[body]] == 1:
                    model.dof_invweight0[model.dof_bodyid == body] = inverse = 1 / model.body_mass[body]
                    model.body_invweight0[body] = inverse, 0.0

    def tune_axes(self) -> None:
        """Work out what follows from masses, damping, springs and rotors. See `step_loop` for the added inertia."""
        model, step, dofs = self.model, self.model.opt.timestep, self.axes["dof"]
        own = self.described_armature[dofs]
        self.rotors[:] = self.described_armature
        self.rotors[dofs[list(self.drives.actuators)]] = 0.0  # an actuator has an armature of its own
        self.rotors[dofs] += self.drives.added_inertia()
        self.armature[:] = self.rotors
        if self.record["runge_kutta"]:
            model.dof_damping = self.damping
        else:
            # A spring too stiff for the step is taken at the step's end, which is to add the damping h k.
            springs = step * model.jnt_stiffness[model.dof_jntid]
            stiff = step * springs * model.dof_invweight0 > 1
            model.dof_damping, self._applied_damping[:] = 0.0, self.damping + np.where(stiff, springs, 0.0)
            self._applied_damping[self.mjcf_dofs] = 0.0
            self.armature += step * self._applied_damping
        model.dof_armature = self.armature
        self._choose_integrator()
        self.drives.records["inertia"] = model.dof_M0[dofs] - own + self.armature[dofs]
        self.drives.records["mobility"] = 1 / (
            np.maximum(1 / model.dof_invweight0[dofs] - own, 0) + self.armature[dofs]
        )

    def _choose_integrator(self) -> None:
        """Damping is seen to, so only a medium's drag is left for MuJoCo's implicit step. Its Euler step is quicker."""
        model, record = self.model, self.record
        fast = model.opt.integrator == mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        drags = bool(model.opt.density or model.opt.viscosity)
        record["implicit"] = model.opt.integrator == mujoco.mjtIntegrator.mjINT_IMPLICIT or (fast and drags)
        record["balanced"] = fast and not drags and not record["pyramidal"]
        record["drop"] = model.opt.gravity * model.opt.timestep**2
        record["fall"] = np.linalg.norm(record["drop"])
        bodies = _tumbling(model) if record["balanced"] else np.zeros(0, int)
        bodies = np.setdiff1d(bodies, model.body_rootid[self.translation.mjcf.numbers("body")])
        self._free_bodies = free = np.zeros(len(bodies), kernel_records.FREE_BODY)
        free["body"], free["dof"] = bodies, model.body_dofadr[bodies]
        free["qpos"] = model.jnt_qposadr[model.body_jntadr[bodies]]
        record["free_bodies"], record["free_body_count"] = address_of(free), len(free)
        if len(free):
            record["balance"], record["move_centres"] = (
                entry_point(each, (numba.int64,)) for each in (balance, move_centres)
            )

    def _add_motors(self) -> list[Any]:
        spec, stiff = self.translation.spec, joint_reference(self.layout.world.physics)
        motors = [spec.add_tendon(solref_friction=stiff, solimp_friction=JOINT_IMPEDANCE) for _ in self.drives.slots]
        for motor, key in zip(motors, self.drives.slots, strict=True):
            motor.wrap_joint(self.translation.axis_joints[key].name, 1.0)
        return motors

    def _add_spare_welds(self) -> None:
        for _ in range(self.spare_welds):
            self.translation.spec.add_equality(
                type=mujoco.mjtEq.mjEQ_WELD,
                objtype=mujoco.mjtObj.mjOBJ_BODY,
                name1=next(iter(self.translation.bodies.values())).name,
                active=False,
                solref=joint_reference(self.layout.world.physics),
                solimp=JOINT_IMPEDANCE,
            )

    def _compile(self) -> Any:
        spec = self.translation.spec
        moving = sum(geom.link not in self.tree.grounded for geom in self.translation.geoms)
        spec.memory = min(_LEAST_ARENA + _ARENA_PER_GEOM * moving, 2**31 - 1)
        spec.compiler.usethread = False
        spec.option.jacobian = mujoco.mjtJacobian.mjJAC_SPARSE  # which the solver reads, however small the model
        flags = self.translation.mjcf.prepare_to_compile(placed.geom for placed in self.translation.geoms)
        try:
            with warnings.catch_warnings(action="ignore"):
                model = spec.compile()
        except ValueError as error:
            text = " ".join(str(error).removeprefix("Error: ").split())
            name = re.search(r"Element name '([^'#]*)", text)
            link = self.layout.link_index.get(name[1]) if name else None
            source = NOWHERE if link is None else self.layout.links[link].link.source
            raise InputError(f"MuJoCo cannot simulate this world: {text}", source) from None
        model.opt.enableflags = flags
        return model

    def _fill_record(self, first_motor: int) -> None:
        model, record = self.model, self.record
        if model.ntree < 2:
            model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
        values = {name: symbol_address(name) for name in kernel_records.SYMBOLS.split()} | {
            "model": struct_address(model),
            "data": struct_address(self.data),
            "probe": struct_address(self.probe),
            "set_log_handler": symbol_address(SET_LOG_HANDLER),
            "log_handler": quiet_handler(),
            "runge_kutta": model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4,
            "dual": model.opt.solver == mujoco.mjtSolver.mjSOL_PGS and mujoco.mj_isPyramidal(model),
            "pyramidal": mujoco.mj_isPyramidal(model),
            "drive_count": len(self.axes),
            "gear_count": len(self._gears),
            "first_motor": first_motor,
            "step": model.opt.timestep,
        }
        arrays = {
            "drives": self.drives.records,
            "orders": self.drives.orders,
            "axes": self.axes,
            "damping": self._applied_damping,
            "armature": self.armature,
            "acceleration": self.acceleration,
            "last_qpos": self.last_qpos,
            "last_qvel": self.last_qvel,
            "geoms": self.geoms,
            "surfaces": self.surfaces,
            "twists": self.twists,
            "springs": self._springs,
            "gears": self._gears,
            "query": self.query,
            "described_damping": self.damping,
            "rotors": self.rotors,
        }
        for name, value in (values | {name: address_of(array) for name, array in arrays.items()}).items():
            record[name] = value


def _tumbling(model: Any) -> Any:
    """Return the floating rigid bodies that `free_bodies` must see to: all but those as even as a ball."""
    dofs = np.bincount(model.body_rootid, model.body_dofnum, model.nbody)
    uneven = (np.ptp(model.body_inertia, axis=1) > 0) | model.body_ipos.any(axis=1) | (model.body_dofnum == 0)
    return np.flatnonzero(
        (model.body_dofnum == 6) & (dofs == 6) & (np.bincount(model.body_rootid, uneven, model.nbody) > 0)
    )


def _fusable(layout: Layout, movable: frozenset[str]) -> set[int]:
    """Return the static links that need no body: those that have not been moved, and carry no joint."""
    static = {index for index, placed in enumerate(layout.links) if placed.static}
    ends = [{joint.parent, joint.child} - {WORLD_INDEX} for joint in layout.joints]
    carriers = {end for pair in ends if pair - static for end in pair}
    return {index for index in static - carriers if layout.links[index].name not in movable}
