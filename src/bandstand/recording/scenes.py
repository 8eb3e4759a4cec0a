"""Stores a world's description as JSON and arrays, with meshes and textures, so that a replay needs no other file.

A record of `bandstand.scene` is an object with its class under ``is``, and those of its fields that differ from the
defaults. Models, arrays and images are parts of their own, named by their hashes, so that each is stored once.
Reading makes only the classes listed here, and skips fields that they no longer have.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from hashlib import sha256
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandstand.geometry import inertia, material, mesh
from bandstand.geometry.pose import Pose
from bandstand.scene import dynamics, model, node, shapes, world
from bandstand.scene.layout import Layout
from bandstand.scene.triangles import triangles
from bandstand.support.errors import NOWHERE, Findings, InputError, Source
from bandstand.support.reach import is_part_of_model

Looks = Mapping[tuple[str, str], Any]

_MODULES = (inertia, material, mesh, dynamics, model, node, shapes, world)
_CLASSES = {
    name.removesuffix("Description"): kind
    for module in _MODULES
    for name, kind in vars(module).items()
    if isinstance(kind, type) and is_dataclass(kind) and kind.__module__ == module.__name__
}
"""By their names in the file format, which never change: a `LinkDescription` is stored as a ``Link``."""
_STORED_NAMES: dict[type, str] = {kind: name for name, kind in _CLASSES.items()}
_NOT_SEEN = {
    "source",
    "plugins",
    "control",
    "extensions",
    "actors",
    "batteries",
    "physics",
    "surface",
    "any_path",
    "mjcf",
}
_KINDS_OF_LOOK = ("visual", "light", "ambience")
_FAR = 64.0
"""The metres within which 32 bits hold a vertex to 4 µm."""


class SensorFrame(NamedTuple):
    """A frame that a sensor's messages name, with its pose in the sensor's own frame, and the sensor's topics."""

    sensor: str
    frame_id: str
    pose: Pose
    topics: tuple[str, ...]


class RecordedScene(NamedTuple):
    """What there is to draw from some time on."""

    layout: Layout
    looks: Looks
    """The lights and visuals that had been edited, as in `Runtime.looks`."""
    sensor_frames: tuple[SensorFrame, ...]
    soft_bodies: Mapping[str, tuple[int, ...]]
    """How many points lie along each side of each, in the order in which its points are recorded."""


class SceneWriter:
    """Turns layouts into text, and hands `store` the name and the bytes of each part the first time it occurs."""

    def __init__(self, store: Callable[[str, bytes], None]) -> None:
        self._store = store
        self._stored: set[str] = set()
        self._models: dict[int, tuple[model.ModelDescription, Any]] = {}
        self._shapes: dict[shapes.Shape, Any] = {}
        self._textures: dict[Path, Any] = {}

    def write(self, recorded: RecordedScene) -> str:
        """Store the parts that are new, and return the text that names them."""
        layout, looks, sensor_frames, soft_bodies = recorded
        known, self._models = self._models, {}
        for each in layout.world.models:
            self._models[id(each)] = known.get(id(each)) or (each, self._part(self._plain(each)))
        scene = {
            "world": self._part(self._plain(replace(layout.world, models=()))),
            "models": [self._models[id(each)][1] for each in layout.world.models],
            "links": self._part([link.name for link in layout.links]),
            "looks": [[*key, self._plain(edit)] for key, edit in looks.items() if key[0] in _KINDS_OF_LOOK],
            "sensor_frames": self._part(self._plain(sensor_frames)),
            "soft_bodies": list(soft_bodies.items()),
        }
        return json.dumps(scene)

    def _part(self, plain: Any) -> Any:
        return {"json": self._blob(json.dumps(plain, allow_nan=False).encode())}

    def _blob(self, data: bytes) -> str:
        name = sha256(data).hexdigest()[:32]
        if name not in self._stored:
            self._stored.add(name)
            self._store(name, data)
        return name

    def _plain(self, value: Any, source: Source = NOWHERE) -> Any:
        match value:
            case float() if not isfinite(value):
                return {"number": str(value)}
            case np.generic():
                return self._plain(value.item())
            case tuple() | list():
                return [self._plain(each, source) for each in value]
            case Mapping():
                return {"mapping": dict(value)}
            case Pose():
                return {"pose": [*map(float, value.xyz), *map(float, value.wxyz)]}
            case bytes():
                return {"bytes": self._blob(value)}
            case Path():
                return self._texture(value)
            case np.ndarray():
                kind = "<i4" if value.dtype.kind == "i" else "<f8" if _needs_doubles(value) else "<f4"
                return {"array": self._blob(value.astype(kind).tobytes()), "type": kind, "shape": value.shape}
            case shapes.Mesh() | shapes.Heightmap():
                return self._mesh(value, source)
        if not is_dataclass(value):
            return value
        if (name := _STORED_NAMES.get(type(value))) is None:
            return None
        plain, source = {"is": name}, getattr(value, "source", source)
        for each in fields(value):
            held = getattr(value, each.name)
            if each.name not in _NOT_SEEN and (isinstance(held, np.ndarray) or held != each.default):
                plain[each.name] = self._plain(held, source)
        return plain

    def _texture(self, path: Path) -> Any:
        if path not in self._textures:
            try:
                self._textures[path] = self._plain(path.read_bytes()) if is_part_of_model(path) else None
            except OSError:
                self._textures[path] = None
        return self._textures[path]

    def _mesh(self, shape: shapes.Mesh | shapes.Heightmap, source: Source) -> Any:
        """A mesh that cannot be read is left empty. Whatever needs it in the simulation reports that."""
        if shape not in self._shapes:
            try:
                parts = triangles(shape, source, Findings())
            except InputError:
                parts = (mesh.TriangleMesh(vertices=np.zeros((3, 3)), faces=np.array([[0, 1, 2]], np.int32)),)
            plain = {"is": "HeldMesh", "path": {"name": shape.path.name}, "parts": self._plain(parts)}
            self._shapes[shape] = self._part(plain)
        return self._shapes[shape]


def _needs_doubles(values: np.ndarray) -> bool:
    """A survey's mesh may have its vertices in UTM coordinates."""
    return bool(np.abs(values).max(initial=0) > _FAR and (values.astype(np.float32) != values).any())


class SceneReader:
    """Makes scenes from what `SceneWriter` wrote. `fetch` returns the bytes of a part, given its name."""

    def __init__(self, fetch: Callable[[str], bytes], source: Source) -> None:
        self._fetch, self._source = fetch, source
        self._parts: dict[str, Any] = {}
        self._images: dict[str, bytes] = {}

    def read(self, text: str) -> tuple[RecordedScene, list[int]]:
        """Return a scene, and for each link of its layout the row that holds its pose."""
        try:
            scene = json.loads(text)
            layout = Layout(replace(self._value(scene["world"]), models=self._value(scene["models"])))
            rows = {name: row for row, name in enumerate(self._value(scene["links"]))}
            looks = {(kind, name): self._value(edit) for kind, name, edit in scene["looks"]}
            frames = tuple(SensorFrame(*each) for each in self._value(scene.get("sensor_frames", [])))
            soft = {name: tuple(map(int, count)) for name, count in scene.get("soft_bodies", ())}
            if not {each.sensor for each in frames} <= layout.sensors.keys():
                raise ValueError("a frame belongs to no sensor")
            return RecordedScene(layout, looks, frames, soft), [rows[link.name] for link in layout.links]
        except (ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError) as error:
            raise InputError(f"the scene in this recording is damaged ({error!r}).", self._source) from None

    def _value(self, plain: Any) -> Any:
        match plain:
            case list():
                return tuple(map(self._value, plain))
            case {"is": name}:
                return self._record(_CLASSES[name], plain)
            case {"json": name}:
                if name not in self._parts:
                    self._parts[name] = self._value(json.loads(self._fetch(name)))
                return self._parts[name]
            case {"number": text}:
                return float(text)
            case {"mapping": mapping}:
                return dict(mapping)
            case {"pose": numbers}:
                return Pose(numbers[:3], numbers[3:])
            case {"bytes": name}:
                return self._images.get(name) or self._images.setdefault(name, self._fetch(name))
            case {"name": name}:
                return Path(name)
            case {"array": name, "type": "<f4" | "<f8" | "<i4" as kind, "shape": shape}:
                return np.frombuffer(self._fetch(name), kind).reshape(shape)
            case dict():
                raise ValueError(f"unknown value with {sorted(plain)[:4]}")
        return plain

    def _record(self, kind: Any, plain: dict[str, Any]) -> Any:
        """Nothing that is made here names a file to be opened."""
        values = {each.name: self._value(plain[each.name]) for each in fields(kind) if each.name in plain}
        if kind in (shapes.Mesh, shapes.Heightmap) or not isinstance(values.get("texture"), bytes | None):
            raise ValueError("it names a file")
        if kind is mesh.TriangleMesh:
            values["vertices"] = values["vertices"].astype(float)
            if not 0 <= values["faces"].min() <= values["faces"].max() < len(values["vertices"]):
                raise ValueError("a triangle has a corner that does not exist")
        return kind(**values)
