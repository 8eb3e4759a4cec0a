"""What users read and write of the scenes: controls, sensors, equalities and keyframes."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import mujoco
import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.mjcf_interface import Control, Indices
from bandstand.physics.mujoco import link_state, state
from bandstand.physics.mujoco.mjcf.keyframes import key_slices, mocap_pose
from bandstand.physics.mujoco.mjcf.translation import Share
from bandstand.physics.mujoco.running_model import RunningModel
from bandstand.physics.mujoco.scenes.scenes import Scenes
from bandstand.scene.mjcf import ElementKind


class MujocoMjcf:
    """See `MjcfInterface` for what each method means."""

    def __init__(self, compiled: RunningModel, scenes: Scenes) -> None:
        self._compiled, self._scenes = compiled, scenes
        self._ctrl: Array = compiled.data.ctrl
        self._modes = compiled.drives.orders["mode"]

    @cached_property
    def controls(self) -> dict[str, Control]:
        model, controls = self._compiled.model, {}
        for name, (_, actuator) in self._named("actuator").items():
            first, count = int(model.actuator_ctrladr[actuator]), int(model.actuator_ctrlnum[actuator])
            for index in range(first, first + count):
                label = mujoco.mj_actuatorInputName(model, actuator, index - first) or str(index - first)
                limits = model.actuator_ctrlrange[index] if model.actuator_ctrllimited[index] else (-np.inf, np.inf)
                controls[f"{name}.{label}" if count > 1 else name] = Control(index, *map(float, limits))
        return controls

    def read_controls(self, indices: Indices) -> Array:
        return self._ctrl[indices]

    def write_controls(self, indices: Indices, values: Array) -> None:
        self._ctrl[indices] = values
        if np.count_nonzero(self._modes):
            self._compiled.drives.orders[self._scenes.slots_driven_by(indices)] = 0

    def axes_driven_by(self, indices: Indices) -> list[tuple[int, int]]:
        slots = set(self._scenes.slots_driven_by(indices).tolist())
        return [axis for axis, slot in self._compiled.drives.slots.items() if slot in slots]

    @cached_property
    def sensors(self) -> dict[str, Array]:
        model = self._compiled.model
        return {
            name: self._scenes.data[scene].sensordata[model.sensor_adr[sensor] :][: model.sensor_dim[sensor]]
            for name, (scene, sensor) in self._named("sensor").items()
        }

    def read_sensors(self, names: Collection[str]) -> list[Array]:
        if not self._scenes.has_readings:
            self._compiled.forces.save()
            self._scenes.take_readings()
        return [self.sensors[name].copy() for name in names]

    @cached_property
    def equalities(self) -> dict[str, int]:
        return {name: equality for name, (_, equality) in self._named("equality").items()}

    def set_equality(self, name: str, *, active: bool) -> None:
        self._compiled.data.eq_active[self.equalities[name]] = active

    def load_keyframe(self, models: Collection[str], name: str) -> None:
        compiled = self._compiled
        for share in self._scenes.shares:
            if share.model in models and share.record.keyframe(name):
                self._write_key(share, name, positions=True)
                for slot in (slot for (joint, _), slot in compiled.drives.slots.items() if self._has(share, joint)):
                    compiled.drives.orders[slot] = 0
                    compiled.drives.place(slot, compiled.data.qvel[compiled.axes["dof"][slot]])

    def start(self) -> None:
        """Put each model of a new compiled model into the keyframe that it starts in.

        Its hinges and slides are there already, or wherever else they are described to start.
        """
        for share in self._scenes.shares:
            if share.record.start:
                self._write_key(share, share.record.start, positions=False)

    def _has(self, share: Share, joint: int) -> bool:
        return self._compiled.translation.mjcf.joints.get(joint, (None,))[0] is share

    def _write_key(self, share: Share, name: str, *, positions: bool) -> None:
        compiled = self._compiled
        own, data = compiled.data, self._scenes.data[self._scenes.of_share[share]]
        for array, part, values in key_slices(compiled.model, compiled.layout, share, name):
            if positions or array != "qpos" or len(values) > 1:
                getattr(data if array == "act" else own, array)[part] = values
            if array == "qvel":
                own.qacc_warmstart[part] = compiled.acceleration[part] = 0.0
        compiled.changed()
        if mocap := mocap_pose(compiled.layout, share, name):
            new_from_old = mocap[1] @ state.link_pose(compiled, mocap[0]).inverse()
            link_state.displace(compiled, set(compiled.layout.models[share.model].links), new_from_old)

    def _named(self, kind: ElementKind) -> dict[str, tuple[int, Any]]:
        """Return the scene and the number of each element of a kind, by scoped name and in the files' order."""
        found = sorted(
            (made.id, scene, made.name)
            for share, scene in self._scenes.of_share.items()
            for _, made in share.named(kind)
        )
        return {name: (scene, number) for number, scene, name in found}
