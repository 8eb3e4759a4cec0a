"""The reader of SDF, URDF and xacro files: what their root holds, and the other files that they include."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bandstand.formats import builtin, limits, markup, tags, unread
from bandstand.formats.context import Reading
from bandstand.formats.description_files import description_file, parse_document, version_of
from bandstand.formats.element import Element
from bandstand.formats.file_formats import SDF, format_with_root
from bandstand.formats.inertia import repair_inertias
from bandstand.formats.packages import loosely
from bandstand.formats.sdf.appearance import read_light
from bandstand.formats.sdf.assembly import Built, read_model
from bandstand.formats.sdf.frames import Placement, Scope, Version, read_placement
from bandstand.formats.sdf.scenery import read_actor
from bandstand.formats.sdf.worlds import read_world
from bandstand.formats.urdf.robots import translate
from bandstand.formats.uris import fuel_model
from bandstand.geometry.pose import IDENTITY
from bandstand.scene.actor import Actor
from bandstand.scene.model import LightDescription, ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import NOWHERE, InputError, Source, suggest
from bandstand.support.storage import absolute

_OLDEST, _NEWEST = (1, 4), (1, 12)
Content = Built | LightDescription | Actor


def read_sdf(text: str, name: str, reading: Reading) -> World | ModelDescription:
    """Read the text of the SDF, URDF or xacro file `name`, with all that it includes."""
    description = _SdfReader(reading).read(text, name)
    reading.report_unused_args(Source(name))
    return description


def read_builtin(uri: str, reading: Reading) -> World | ModelDescription | None:
    """Return the built-in ground or sun by itself, if `uri` names one."""
    reader = _SdfReader(reading)
    return reader.finish(content) if (content := reader.stock(uri, NOWHERE)) else None


class _SdfReader:
    """Reads one file and all that it includes, each of those once."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._open: dict[str, str] = {}
        self._read: dict[Path, tuple[Content, int]] = {}
        self._paths: dict[tuple[str, tuple[Path, ...]], Path] = {}
        self._includes = 0

    def read(self, text: str, name: str) -> World | ModelDescription:
        """Read the first file, which alone may be a world."""
        reading, world, physics = self._reading, self._reading.options.world, self._reading.options.physics
        with self._inside(name, Source()):
            root, version = self._parse(text, name)
            if worlds := root.all("world"):
                result: World | ModelDescription = read_world(
                    self._choose(worlds, world), version, reading, self.include
                )
            elif world is not None:
                raise InputError(f"there is no world {world!r}, or any other, in this file.", root.source)
            else:
                result = self.finish(self._content(root, version))
            unread.report(root, "sdf", tags.SDF, reading.findings)
        if physics is not None and not worlds:
            raise InputError(f"there is no physics profile {physics!r}: this file holds no world.", root.source)
        return result

    def finish(self, content: Content) -> World | ModelDescription:
        """Return something that a file holds by itself. A light or an actor comes in a world of its own."""
        if isinstance(content, LightDescription):
            return World(name="default", source=content.source, lights=(content,))
        if isinstance(content, Actor):
            return World(name="default", source=content.source, actors=(content,))
        for _, error in content.strays:
            raise error
        placement = content.placed()
        if placement.relative_to not in ("", "world"):
            message = f"a model by itself has no frame {placement.relative_to!r} to be relative to. The world is used."
            self._reading.findings.ignored(placement.source, message)
        return repair_inertias(replace(content.model, pose=placement.pose), self._reading.findings)

    def include(self, uri: str, source: Source) -> Content | None:
        """Return what the ``<include>`` at `source` names, or None if it is missing and may be left out."""
        reading = self._reading
        self._includes += 1
        if self._includes > limits.INCLUDES:
            raise InputError(f"there are more includes than the limit of {limits.INCLUDES:,}.", source)
        key = (uri, reading.near(source))
        if key not in self._paths:
            if stock := self.stock(uri, source):
                return stock
            if (found := reading.locate(uri, source, "the include", "required", folder=True)) is None:
                return None
            try:
                self._paths[key] = description_file(found, source, reading)
            except InputError as error:
                if not reading.options.skip_missing:
                    raise
                reading.findings.ignored(source, f"the include {uri!r} is left out: {error.message}")
                return None
        path = self._paths[key]
        if path in self._read:
            content, parts = self._read[path]
            reading.count(parts, source)
            return content
        before = reading.parts
        with self._inside(str(path), source):
            root, version = self._parse(markup.read_text(path, str(path), source), str(path))
            if root.child("world") and not root.child("model"):
                raise InputError(f"{uri!r} is a world, which cannot be included. Include its models instead.", source)
            content = self._content(root, version)
            unread.report(root, "sdf", tags.SDF, reading.findings)
        self._read[path] = (content, reading.parts - before)
        return content

    def stock(self, uri: str, source: Source) -> Content | None:
        """Return the built-in ground or sun if `uri` names one, and the user has none of their own at hand."""
        name = loosely(fuel_model(uri)) or uri.removeprefix("model://").rstrip("/")
        if name not in ("ground_plane", "sun"):
            return None
        if not fuel_model(uri) and self._reading.finder.shallow(name, self._reading.near(source)):
            return None
        if name == "sun":
            return replace(builtin.sun(), source=source)
        scope = Scope(name, _NEWEST, self._reading.findings, world=False)
        scope.origin.link = scope.declare("link", "link", source, None).link = "link"
        return Built(builtin.ground_plane(), scope, Placement(IDENTITY, "", source))

    @contextmanager
    def _inside(self, name: str, source: Source) -> Iterator[None]:
        real, folders = os.path.realpath(name), self._reading.folders
        if real in self._open:
            names = list(self._open.values())[list(self._open).index(real) :]
            raise InputError(
                f"these files include each other in a cycle: {' -> '.join([*names, name])}. Remove one include.", source
            )
        if len(self._open) > limits.INCLUDE_DEPTH:
            raise InputError(f"includes are nested deeper than the limit of {limits.INCLUDE_DEPTH}.", source)
        self._open[real] = name
        self._reading.folders = (absolute(name).parent, *folders[-1:])
        try:
            yield
        finally:
            del self._open[real]
            self._reading.folders = folders

    def _parse(self, text: str, name: str) -> tuple[Element, Version]:
        """Return the ``<sdf>`` element that a file is or stands for, and its version."""
        root = parse_document(text, name, self._reading)
        if root.tag == "robot":
            return translate(root, self._reading), _NEWEST
        if root.tag in ("world", "model"):
            wrapper = Element("sdf", root.source)
            wrapper.children.append(root)
            return wrapper, _NEWEST
        if (other := format_with_root(root.tag)) is not SDF:
            kind = f"{other.title}, which cannot be read here" if other else "neither SDF's <sdf> nor URDF's <robot>"
            raise InputError(f"the root element <{root.tag}> is {kind}. Give a world, model or robot.", root.source)
        version = version_of(root.attribute("version")) or _NEWEST
        if not _OLDEST <= version <= _NEWEST:
            nearest = ".".join(map(str, min(max(version, _OLDEST), _NEWEST)))
            self._reading.findings.approximated(root.source, f"SDF {root.attribute('version')} is read as {nearest}.")
        return root, version

    def _content(self, root: Element, version: Version) -> Content:
        if model := root.child("model"):
            return read_model(model, version, self._reading, self.include)
        element = root.child("actor") or root.child("light")
        if element is None:
            inside = suggest(root.children[0].tag, ("world", "model")) if root.children else "Add one."
            raise InputError(f"<{root.tag}> holds no world, model, light or actor. {inside}", root.source)
        placement = read_placement(element, version, self._reading.findings)
        pose = placement.pose if placement else IDENTITY
        if element.tag == "light":
            return read_light(element, pose, self._reading.findings)
        return read_actor(element, pose, version, self._reading)

    def _choose(self, worlds: list[Element], name: str | None) -> Element:
        names = [world.string("@name", "default") for world in worlds]
        if name is not None and name not in names:
            raise InputError(f"there is no world {name!r} in this file. {suggest(name, names)}", worlds[0].source)
        chosen = worlds[0 if name is None else names.index(name)]
        for world in worlds:
            if world is not chosen:
                world.settle()
                if name is None:
                    self._reading.findings.ignored(
                        world.source, f"{world} is not the file's first. Pick it with --world."
                    )
        return chosen
