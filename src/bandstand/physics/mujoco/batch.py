"""Many MuJoCo engines that are commanded, stepped and measured together."""

from collections.abc import Sequence
from itertools import product
from operator import attrgetter
from typing import Any

import numba
import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.actuators import targets_table
from bandstand.physics.engine import Axes
from bandstand.physics.mujoco.batch_kernels import COPY, JOB, LEFT_OUT, NO_GAINS, TABLE, work
from bandstand.physics.mujoco.c_api import symbol_address
from bandstand.physics.mujoco.engine import MujocoEngine
from bandstand.physics.mujoco.forces import gather_contacts
from bandstand.physics.mujoco.frame_kinematics import measure
from bandstand.physics.mujoco.reading_kernels import KINDS, READING
from bandstand.physics.mujoco.state import free_addresses
from bandstand.physics.mujoco.step_loop import advance
from bandstand.physics.native import address_of, entry_point
from bandstand.physics.readings import (
    OF_FRAMES,
    OF_LINKS,
    AxisReading,
    ContactReading,
    HeightReading,
    MjcfReading,
    Reading,
    TimeReading,
)
from bandstand.support.errors import SimulationError
from bandstand.support.interruption import uninterrupted
from bandstand.support.threads import share

_REVISION = attrgetter("revision")
_STEPS_FOR_A_THREAD = 24
"""Waking a thread takes about as long as so many steps of a small robot."""


class ReadingTables:
    """What to measure in each copy of a batch. The numbers go into the copy's row of `rows`."""

    def __init__(self, rows: Array) -> None:
        self._rows, self._tables = rows, np.zeros(len(rows), TABLE)
        self._tables["row"] = address_of(rows) + rows.strides[0] * np.arange(len(rows))
        self._kept: list[object] = [None] * len(rows)
        self.address, self.has_sensors = address_of(self._tables), False

    def fill(self, index: int, engine: MujocoEngine, readings: dict[int, Reading]) -> set[int]:
        """Set what one copy measures, each reading by its first column. Return the columns that it can serve."""
        table, grids, served = np.zeros(len(readings), READING), list[Array](), set[int]()
        for column, reading in readings.items():
            if fields := _fields(engine, reading, grids):
                record = table[len(served)]
                for name, value in (fields | {"column": column}).items():
                    record[name] = value
                served.add(column)
        self._tables["readings"][index], self._tables["count"][index] = address_of(table), len(served)
        self._kept[index] = engine.compiled, table, grids
        self.has_sensors |= any(isinstance(each, MjcfReading) and each.quantity != "ctrl" for each in readings.values())
        return served


class MujocoBatch:
    """Steps engines in one compiled call. Each gives the same bits as its own `advance` would.

    An engine may change its compiled model whenever Python has run, so `follow` must come before the next `run`.

    Attributes:
        engines: One for each copy.
        models: The compiled model of each engine, as `follow` last found it.
    """

    def __init__(self, engines: Sequence[MujocoEngine], threads: int) -> None:
        self.engines, self._threads = list(engines), min(threads, len(engines))
        self._copies, self._job = np.zeros(len(engines), COPY), np.zeros(1, JOB)
        self._plan, self._faults = np.zeros((2, len(engines)), np.int64)
        self._planned: Sequence[int] = ()
        self._targets: list[object] = [None] * len(engines)
        self._values = np.zeros((len(engines), 0))
        job = self._job[0]
        job["count"], job["mj_rayHfield"] = len(engines), symbol_address("mj_rayHfield")
        job["copies"], job["plan"], job["faults"] = map(address_of, (self._copies, self._plan, self._faults))
        job["advance"] = entry_point(advance, (numba.int64, numba.int64), answers=True)
        job["measure"] = entry_point(measure, (numba.int64, numba.int64))
        job["gather_contacts"] = entry_point(gather_contacts, (numba.int64,) * 3, answers=True)
        self._address, self._next = address_of(self._job), self._job.view(np.int64).data
        self.models: list[Any] = [None] * len(engines)
        self._revisions = [-1] * len(engines)
        self.follow()

    def follow(self) -> list[int]:
        """Point the kernel to the engines' present models, and return the indices of those that were revised."""
        if (revisions := list(map(_REVISION, self.engines))) == self._revisions:
            return []
        changed = [index for index, revision in enumerate(revisions) if revision != self._revisions[index]]
        for index in changed:
            model, copy = self.engines[index].compiled, self._copies[index]
            self.models[index] = model
            copy["context"], copy["orders"] = model.address, model.drives.orders_address
            copy["kept_contacts"] = address_of(model.forces.kept)
            copy["ctrl"] = address_of(model.data.ctrl)
        self._revisions = revisions
        return changed

    def command_from(self, values: Array) -> None:
        """Name the array that has a row of numbers for each copy to be commanded with."""
        self._values = values
        self._job["values"], self._job["width"] = address_of(values), values.shape[1]

    def aim(self, index: int, axes: Axes, columns: Array, controls: dict[int, int]) -> None:
        """Say where the numbers of a copy's row go.

        `axes` and `columns` are as `Engine.retarget` takes them. `controls` has a column for each place in ``ctrl``.
        """
        drives = self.models[index].drives
        table = targets_table(np.array([drives.slot(*key) for key in axes], np.intp), columns)
        pairs, copy = np.array(list(controls.items()), np.int64), self._copies[index]
        copy["targets"], copy["target_count"] = address_of(table), len(table)
        copy["controls"], copy["control_count"] = address_of(pairs), len(pairs)
        self._targets[index] = table, pairs

    @uninterrupted
    def run(
        self, plan: Sequence[int], *, commanding: bool = False, tables: ReadingTables | None = None
    ) -> dict[int, SimulationError | bool]:
        """Command each copy if asked, take the steps that `plan` has for it, and fill its row of any `tables`.

        A copy whose steps are `LEFT_OUT` is left alone.

        Returns:
            The copies that were not measured, by index, each with the error of its steps, or else with whether it
            took them. It did not if an axis needs gains and has none.
        """
        if tables and tables.has_sensors:
            for engine, steps in zip(self.engines, plan, strict=True):
                if not steps and (mjcf := engine.mjcf()):
                    mjcf.read_sensors(())  # which measures anew if the state has been set since the last step
        if plan != self._planned:
            self._plan[:] = self._planned = list(plan)
        arguments, self._next[0] = (self._address, commanding, tables.address if tables else 0), 0
        if self._threads > 1 and (threads := min(self._threads, sum(plan) // _STEPS_FOR_A_THREAD)) > 1:
            share(lambda _: work(*arguments), range(threads))  # type: ignore[arg-type]
            faulty = int(self._faults.any())
        else:
            faulty = work(*arguments)
        if faulty:
            return self._settle_faults(plan)
        for engine, steps in zip(self.engines, plan, strict=False):
            if steps > 0:
                engine.steps += steps
        return {}

    def _settle_faults(self, plan: Sequence[int]) -> dict[int, SimulationError | bool]:
        outcomes: dict[int, SimulationError | bool] = {}
        for index, (engine, steps, fault) in enumerate(zip(self.engines, plan, self._faults.tolist(), strict=True)):
            if fault == NO_GAINS:
                outcomes[index] = False
            elif fault:
                try:
                    engine.go_on_after(fault, engine.steps + steps)
                    outcomes[index] = True
                except SimulationError as error:
                    outcomes[index] = error
            elif steps != LEFT_OUT:
                engine.steps += steps
        return outcomes


def _fields(engine: MujocoEngine, reading: Reading, grids: list[Array]) -> dict[str, Any] | None:
    """Return the fields of a `READING`, or None if the kernel cannot make it. A scan adds its points to `grids`."""
    compiled = engine.compiled
    if isinstance(reading, MjcfReading):
        return _numbers(_mjcf_array(engine, reading))
    if isinstance(reading, TimeReading):
        return {"kind": KINDS["time"], "source": round(compiled.layout.world.physics.step * 1e9)}
    if isinstance(reading, AxisReading):
        if (slot := compiled.drives.slots.get(reading.axis)) is None:
            return None
        qpos, dof = compiled.addresses[reading.axis]
        array, place = {
            "position": (compiled.data.qpos, qpos),
            "velocity": (compiled.data.qvel, dof),
            "acceleration": (compiled.acceleration, dof),
            "effort": (compiled.drives.efforts, slot),
        }[reading.quantity]
        return _numbers(array[place : place + 1])
    if isinstance(reading, ContactReading):
        if compiled.model.nflex:
            return None
        return _part(reading.quantity, OF_LINKS, reading.component) | _links(reading.links)
    body = compiled.body_of(reading.frame.link)
    pose = reading.frame.pose if body else compiled.tree.described_pose(reading.frame.link) @ reading.frame.pose
    frame = {"body": body, "offset": pose.xyz, "turn": pose.wxyz}
    if body and compiled.tree.is_free(compiled.tree.link_branches[reading.frame.link]):
        data, (poses, rates) = compiled.data, free_addresses(compiled, body)
        frame |= {"free_pose": address_of(data.qpos[poses]), "free_twist": address_of(data.qvel[rates])}
    if not isinstance(reading, HeightReading):
        return _part(reading.quantity, OF_FRAMES, reading.component) | frame
    grids.append(points := np.array(list(product(reading.x, reading.y))))
    reach = {"above": reading.above, "below": reading.below}
    scan = {"kind": KINDS["heights"], "count": len(points), "source": address_of(points)}
    return scan | frame | reach | _links(reading.unseen)


def _numbers(array: Array) -> dict[str, Any]:
    return {"kind": KINDS["number"], "source": address_of(array), "count": len(array)}


def _mjcf_array(engine: MujocoEngine, reading: MjcfReading) -> Array:
    """Return the very memory that holds what is to be read."""
    mjcf: Any = engine.mjcf()
    if reading.quantity == "ctrl":
        return engine.compiled.data.ctrl[mjcf.controls[reading.name].place :][:1]  # type: ignore[no-any-return]
    whole: Array = mjcf.sensors[reading.name]
    return whole if reading.component is None else whole[reading.component :][:1]


def _part(quantity: str, sizes: dict[str, int], component: int | None) -> dict[str, Any]:
    return {"kind": KINDS[quantity], "first": component or 0, "count": sizes[quantity] if component is None else 1}


def _links(links: range) -> dict[str, Any]:
    return {"first_link": links.start, "end_link": links.stop}
