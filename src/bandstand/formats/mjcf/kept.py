"""Completes, for the MJCF writer, the elements that came from MJCF files. The engine's translation has added them."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from bandstand.formats.export.bundle import Bundle
from bandstand.physics.mujoco.geoms import with_defaults
from bandstand.physics.mujoco.mjcf.keyframes import key_slices, mocap_pose
from bandstand.physics.mujoco.mjcf.translation import set_attributes
from bandstand.physics.mujoco.options import options_of_file
from bandstand.physics.mujoco.translation import MujocoTranslation
from bandstand.scene.mjcf_edits import keyframe_names
from bandstand.scene.model import SensorDescription
from bandstand.support.errors import Findings


class KeptElements:
    """Gives those elements what the engine keeps outside the spec: their options, keyframes and edited surfaces."""

    def __init__(self, translation: MujocoTranslation) -> None:
        self._translation, self._spec, self._shares = translation, translation.spec, translation.mjcf.shares
        self._sites = {site.name for share in self._shares for _, site in share.named("site")}
        self._sensors = {
            (each.kind == "camera", each.source)
            for share in self._shares
            for each, _ in (*share.named("sensor"), *share.named("camera"))
        }

    def has_site(self, name: str) -> bool:
        """Tell whether a frame is one of the files' sites."""
        return name in self._sites

    def has_sensor(self, sensor: SensorDescription) -> bool:
        """Tell whether a sensor of the description stands for one of the files' own."""
        return (sensor.type == "camera", sensor.source) in self._sensors

    def complete(self, bundle: Bundle, hidden_group: int, findings: Findings) -> None:
        """Set the options, copy the meshes, and hide the geoms, since the writer adds visuals of its own."""
        translation, world = self._translation, self._translation.layout.world
        for mesh in (mesh for mesh in self._spec.meshes if mesh.file):
            mesh.file = bundle.uri(bundle.copy(Path(mesh.file)))
        for share in self._shares:
            for _, geom in share.named("geom"):
                geom.group = hidden_group
            for element, body in share.named("body"):
                body.simple = True
                body.mocap = element.get("mocapid") >= 0 and not body.joints and body.parent == self._spec.worldbody
        for placed in translation.geoms:
            collision = translation.layout.links[placed.link].link.collisions[placed.collision]
            if own := translation.mjcf.geom_of(placed.link, collision):
                _edit_surface(placed.geom, with_defaults(collision.surface, world.physics), own[1].as_read.surface)
        options = [options_of_file(share.record, world) for share in self._shares]
        if options:
            set_attributes(self._spec.option, tuple(options[0].items()))
        if options and (any(each != options[0] for each in options) or not translation.only_mjcf_moves()):
            message = "MJCF has one <option> for a whole world, so all of it gets that of the first model from MJCF."
            findings.approximated(world.source, message)

    def add_keyframes(self, model: Any) -> None:
        """Add the files' keyframes to a spec that has been compiled into a model."""
        layout = self._translation.layout
        for name in keyframe_names(layout.world.models):
            data = mujoco.MjData(model)
            for share in self._shares:
                for array, part, values in key_slices(model, layout, share, name):
                    getattr(data, array)[part] = values
                if mocap := mocap_pose(layout, share, name):
                    index = model.body_mocapid[self._translation.link_bodies[mocap[0]].id]
                    data.mocap_pos[index], data.mocap_quat[index] = mocap[1].xyz, mocap[1].wxyz
            arrays = {array: getattr(data, array) for array in ("qpos", "qvel", "ctrl", "act")}
            arrays |= {"mpos": data.mocap_pos, "mquat": data.mocap_quat}
            self._spec.add_key(name=name, **{array: np.ravel(values).tolist() for array, values in arrays.items()})


def _edit_surface(geom: Any, surface: Any, read: Any) -> None:
    """A friction that was edited holds for all the geom's contacts, which in MJCF takes a priority."""
    if (surface.mu, surface.mu2) != (read.mu, read.mu2):
        geom.friction[0], geom.condim = max(surface.mu, surface.mu2), max(geom.condim, 3)
        geom.priority += 1
    for name in ("solref", "solimp"):
        if (given := getattr(surface, name)) not in (None, getattr(read, name)):
            getattr(geom, name)[: len(given)] = given
