"""The viewer's Save: writes a running world as SDF, with its joints' positions in a ``<state>``."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from lxml import etree

from bandstand.core.simulation import Simulation
from bandstand.formats.export.bundle import Bundle
from bandstand.formats.export.names import portable
from bandstand.formats.file_formats import SDF, imported
from bandstand.formats.writing.naming import with_legal_names
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.model import ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import Findings
from bandstand.viewer.current_world import current_world

Whole = TypeVar("Whole", World, ModelDescription)


def saved(sim: Simulation, findings: Findings) -> tuple[str, bytes]:
    """Return the name and contents of an SDF file, or of a ZIP archive that has its meshes and textures too."""
    for member in sim.runtime.members:
        if member.name and (member.options.namespace or member.options.controllers or member.options.plain_controllers):
            message = f"SDF cannot hold the namespace or controllers that {member.name!r} was given. Give them again."
            findings.approximated(sim.model(member.name).description.source, message)
    return packed(current_world(sim), findings)


def packed(whole: Whole, findings: Findings) -> tuple[str, bytes]:
    """Return the same for a description. A model must have all its joints at zero, as it has no ``<state>``."""
    whole = with_legal_names(whole, findings)
    stem = portable(whole.name or "world")
    bundle = Bundle(Path(stem + SDF.endings[0]))
    state = etree.Element("state", world_name=whole.name)
    etree.SubElement(state, "iterations").text = "0"
    root = etree.fromstring(imported(SDF.writer)(_with_angles_in(state, whole), bundle, findings).encode())
    if state.find(".//joint") is not None:
        root.findall("world")[0].append(state)
        etree.indent(root)
    document = etree.tostring(root, xml_declaration=True, encoding="utf-8") + b"\n"
    if not (assets := bundle.assets()):
        return bundle.output.name, document
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, file in {bundle.output.name: document, **assets}.items():
            archive.writestr(name, file)
    return f"{stem}.zip", content.getvalue()


def _with_angles_in(state: etree._Element, whole: Whole, parent: Pose = IDENTITY) -> Whole:
    """Move the joints' positions out of a description and into a ``<state>``, which is SDF's only place for them."""
    joints, models = [], []
    for joint in whole.joints:
        if any(axis.initial_position for axis in joint.axes):
            entry = etree.SubElement(state, "joint", name=joint.name)
            for index, axis in enumerate(joint.axes):
                etree.SubElement(entry, "angle", axis=str(index)).text = repr(axis.initial_position)
        joints.append(replace(joint, axes=tuple(replace(axis, initial_position=0.0) for axis in joint.axes)))
    for model in whole.models:
        entry = etree.Element("model", name=model.name)
        pose: Pose = parent @ model.pose
        etree.SubElement(entry, "pose").text = " ".join(map(repr, (*pose.xyz, *pose.rpy.tolist())))
        models.append(_with_angles_in(entry, model, pose))
        if entry.find(".//joint") is not None:
            state.append(entry)
    return replace(whole, joints=tuple(joints), models=tuple(models))
