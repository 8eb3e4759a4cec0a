"""What `load` and `spawn` take as a source: a file, a description, or an arm with tools to attach."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from bandstand.formats.options import ReaderOptions
from bandstand.formats.reading import read
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.files import files_behind
from bandstand.scene.model import ModelDescription, Named, noun_for
from bandstand.scene.world import World
from bandstand.support.arguments import brief
from bandstand.support.errors import Findings, InputError
from bandstand.support.file_guard import at_risk, check_outputs, note_inputs


@dataclass(frozen=True, slots=True, kw_only=True)
class Tool:
    """A file to attach to an arm, with the keywords of `build.attach`. It has `args` of its own."""

    source: str | Path | ModelDescription
    to: str | None = None
    pose: Pose = IDENTITY
    name: str | None = None
    args: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ArmWithTools:
    """An arm and its tools, not yet read, so that their findings become the simulation's."""

    arm: str | Path | ModelDescription
    tools: tuple[Tool, ...]


Loadable = str | Path | World | ModelDescription | ArmWithTools


def description_of(source: Loadable, findings: Findings, options: ReaderOptions) -> World | ModelDescription:
    """Read a source if it is a file, and attach its tools if it has any. A description is returned as it is."""
    description = _read(source, findings, options)
    if at_risk():
        note_inputs(files_behind(description))
        check_outputs()
    return description


def _read(source: Loadable, findings: Findings, options: ReaderOptions) -> World | ModelDescription:
    if isinstance(source, World | ModelDescription):
        return source
    if isinstance(source, ArmWithTools):
        return _assembled(source, findings, options)
    if not isinstance(source, str | PathLike):
        given = f"a {noun_for(source)}" if isinstance(source, Named) else brief(source)
        raise InputError(f"expected a file, XML text, or a world or a model from bandstand.build, not {given}.")
    return read(source, findings, options)


def _assembled(parts: ArmWithTools, findings: Findings, options: ReaderOptions) -> ModelDescription:
    from bandstand.build import attach

    def model(source: str | Path | ModelDescription, args: Mapping[str, object]) -> ModelDescription:
        found = description_of(source, findings, options.for_model(args=args))
        if isinstance(found, World):
            remedy = "To put an arm with a tool in it, use --spawn ARM@x,y,z,attach=TOOL."
            raise InputError(f"this is a world, and only models can be attached. {remedy}", found.source)
        return found

    arm = model(parts.arm, options.args)
    for tool in parts.tools:
        arm = attach(arm, model(tool.source, tool.args), to=tool.to, pose=tool.pose, name=tool.name)
    return arm
