"""A compiled model with all that it needs to take steps: its contacts' workspace, its attachments and its forces."""

import weakref
from typing import TYPE_CHECKING, Any

import mujoco

from bandstand.physics.mujoco.attachments import Attachments
from bandstand.physics.mujoco.compiled_model import CompiledModel, Structure
from bandstand.physics.mujoco.forces import MujocoForces
from bandstand.physics.mujoco.workspace import Workspace
from bandstand.scene.layout import Layout
from bandstand.support.errors import Findings

if TYPE_CHECKING:
    from bandstand.physics.mujoco.scenes.scenes import Scenes


class RunningModel(CompiledModel):
    """What the engine steps, saves and edits.

    Attributes:
        forces: The contacts and joint wrenches of the last step.
        attachments: Effects, welds and sliding surfaces.
        workspace: The arrays of the broad phase and the solver.
        scenes: Those of its MJCF files, or None if it has none.
        initial: The state to which a reset returns.
    """

    def __init__(self, layout: Layout, findings: Findings, structure: Structure) -> None:
        super().__init__(layout, findings, structure)
        owner = weakref.proxy(self)  # in a cycle, the arenas would stay until the collector runs
        self.scenes: Scenes | None = None
        if self.translation.mjcf.shares:
            from bandstand.physics.mujoco.scenes import scenes

            self.scenes = scenes.Scenes(owner)
        self.forces = MujocoForces(owner, self.scenes)
        self.attachments, self.workspace = Attachments(owner, self.forces), Workspace(self)
        self.moved_statics()
        self.initial: Any = None

    def changed(self) -> None:
        """Note that the state was written to."""
        super().changed()
        if self.scenes:
            self.scenes.forget_readings()

    def moved_statics(self) -> None:
        """Work out anew the poses of what cannot move by itself, which MuJoCo otherwise skips."""
        self.forces.save()
        with self.all_awake():
            for data in (self.data, self.probe, *(self.scenes.data.values() if self.scenes else ())):
                data.mocap_pos, data.mocap_quat = self.data.mocap_pos, self.data.mocap_quat
                mujoco.mj_kinematics(self.model, data)
                mujoco.mj_comPos(self.model, data)
                mujoco.mj_camlight(self.model, data)
        self.changed()
