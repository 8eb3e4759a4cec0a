"""From whatever a user names, in any format, to its description."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from bandstand.formats.opening import open_description
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.model import ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError

Search = str | Path | Sequence[str | Path]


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


@dataclass(frozen=True, slots=True, kw_only=True)
class DescriptionReader:
    """How files are found and read: for `load`, and then for each `spawn`."""

    search: tuple[str | Path, ...] = ()
    near: tuple[Path, ...] = ()
    """Folders around which to search after a file's own: for a spawn, the world's."""
    skip_missing: bool = False
    download: bool = False

    def also_searching(self, search: Search) -> "DescriptionReader":
        return replace(self, search=(*([search] if isinstance(search, str | Path) else search), *self.search))

    def read(
        self,
        source: Loadable,
        findings: Findings,
        *,
        args: Mapping[str, object] | None = None,
        world: str | None = None,
        physics: str | None = None,
    ) -> World | ModelDescription:
        if isinstance(source, World | ModelDescription):
            return source
        if isinstance(source, ArmWithTools):
            return self._assemble(source, findings, args or {})
        if not isinstance(source, str | PathLike):
            raise InputError(f"expected a file, XML text or a description from bandstand.build, not {source!r}.")
        return open_description(
            source,
            findings,
            search=self.search,
            near=self.near,
            args={
                name: str(value).lower() if isinstance(value, bool) else str(value)
                for name, value in (args or {}).items()
            },
            skip_missing=self.skip_missing,
            download=self.download,
            world=world,
            physics=physics,
        )

    def _assemble(self, assembly: ArmWithTools, findings: Findings, args: Mapping[str, object]) -> ModelDescription:
        from bandstand.build import attach

        def model(source: str | Path | ModelDescription, own: Mapping[str, object]) -> ModelDescription:
            found = self.read(source, findings, args=own)
            if isinstance(found, World):
                remedy = "To put an arm with a tool in it, use --spawn ARM@x,y,z,attach=TOOL."
                raise InputError(f"this is a world, and only models can be attached. {remedy}", found.source)
            return found

        arm = model(assembly.arm, args)
        for tool in assembly.tools:
            arm = attach(arm, model(tool.source, tool.args), to=tool.to, pose=tool.pose, name=tool.name)
        return arm
