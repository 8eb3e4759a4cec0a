"""Reads the skeleton, the animation and the skin's weights of a COLLADA file.

As in Gazebo, the nodes above the skeleton's root do not move or turn it, and a bone has a pose but no scale.
"""

import re
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from bandstand.geometry.files.collada import TRANSFORM_SIZES, ColladaReader, count_in, step_of
from bandstand.geometry.files.collada_document import ColladaDocument, Element
from bandstand.geometry.files.reading import MAX_COORDINATE, Unreadable, check_nodes, numbers
from bandstand.geometry.mesh import Indices, TriangleMesh, distinct_rows
from bandstand.geometry.pose import Array
from bandstand.geometry.pose_arrays import matrices, rigid_parts, turns
from bandstand.geometry.skeleton import NO_BONE, Binding, Clip, Rig, Skeleton

_INFLUENCES = 4
"""Gazebo's renderers keep this many of the bones that pull a vertex."""
_MOST_KEYS = 10_000_000
"""Of all bones together."""
_TARGET = re.compile(r"(?P<node>.+)/(?P<step>[^.(]+)(?:\.(?P<member>\w+)|\((?P<row>\d+)\)(?:\((?P<column>\d+)\))?)?")
_MEMBERS = {"X": 0, "Y": 1, "Z": 2, "ANGLE": 3}

_Influences = tuple[NDArray[np.int32], NDArray[np.float32]]
_Channel = tuple[str, slice, Array, Array]
"""The sid of the transform that it changes, which of that one's numbers, and its times and values."""


def read_collada_rig(data: bytes, *, skin: bool) -> Rig:
    """Return a file's skeleton and first animation in metres, and with `skin` its weights. Raises `Unreadable`."""
    return _RigReader(ColladaDocument(data)).read(skin=skin)


class _RigReader:
    def __init__(self, document: ColladaDocument) -> None:
        self._document, self._meshes = document, ColladaReader(document)
        self._channels = self._read_channels()
        self._nodes: list[Element | None] = []
        """That of each bone. None is a root that joins several."""
        self._parents: list[int] = []
        roots = self._roots()
        if len(roots) > 1:
            self._nodes, self._parents = [None], [NO_BONE]
        for root in roots:
            self._add_bones(root, 0 if len(roots) > 1 else NO_BONE, 0)
        sizes = [np.linalg.det(self._meshes.transform(each)) for each in roots[0].iterancestors("node")]
        self._size = self._meshes.meters() * float(np.cbrt(np.abs(np.prod(sizes))))
        """The metres in a unit of the bones' own transforms."""

    def read(self, *, skin: bool) -> Rig:
        names = tuple("" if node is None else _name(node) for node in self._nodes)
        described = np.array([np.eye(4) if node is None else self._meshes.transform(node) for node in self._nodes])
        skeleton = Skeleton(names, tuple(self._parents), _rigid(described, self._size))
        skeleton = Skeleton(names, skeleton.parents, self._bind_pose(skeleton))
        return Rig(skeleton, self._clip(skeleton), self._bindings() if skin else ())

    def _roots(self) -> list[Element]:
        """Return the topmost of the nodes that skins name, or else of the joints. An animated node above one counts."""
        root = self._document.root
        named = [self._document.find("node", each.text or "") for each in root.iter("skeleton")]
        nodes = [each for each in named if each is not None] or root.findall(".//node[@type='JOINT']")
        if not nodes:
            raise Unreadable("has no skeleton. Export it with its armature.")
        nodes += [above for node in nodes for above in node.iterancestors("node") if above in self._channels]
        chosen = dict.fromkeys(nodes)
        return [node for node in chosen if not any(above in chosen for above in node.iterancestors("node"))]

    def _add_bones(self, node: Element, parent: int, depth: int) -> None:
        check_nodes(bone := len(self._nodes), depth)
        self._nodes.append(node)
        self._parents.append(parent)
        for child in node.iterchildren("node"):
            self._add_bones(child, bone, depth + 1)

    def _input(self, holder: Element | None, semantic: str) -> Element:
        """Return the source that one of an element's inputs names."""
        found = None if holder is None else holder.find(f"input[@semantic='{semantic}']")
        source = None if found is None else self._document.target(found, "source", "source")
        if source is None:
            line = None if holder is None else holder.sourceline
            raise Unreadable(f"has a skin or an animation without its {semantic}. Export it again.", line)
        return source

    def _numbers(self, holder: Element | None, semantic: str) -> Array:
        source = self._input(holder, semantic)
        values = numbers(source.findtext("float_array"), source.sourceline)
        if not (np.abs(values) < MAX_COORDINATE).all():
            raise Unreadable(f"has a value of {semantic} that is not a number. Export it again.", source.sourceline)
        return values

    def _joints(self, holder: Element | None) -> Indices:
        """Return the bone of each joint that a skin lists, or `NO_BONE`."""
        bones = {
            name: bone
            for key in ("name", "id", "sid")
            for bone, node in enumerate(self._nodes)
            if node is not None and (name := node.get(key))
        }
        source = self._input(holder, "JOINT")
        listed = source.findtext("Name_array") or source.findtext("IDREF_array") or ""
        return np.array([bones.get(name, NO_BONE) for name in listed.split()], int)

    def _bind_pose(self, described: Skeleton) -> Array:
        """Return each bone's pose in its parent when the skin was bound. A bone that no skin lists is as described."""
        bound: dict[int, Array] = {}
        for skin in self._document.root.iter("skin"):
            bones, values = self._joints(skin.find("joints")), self._numbers(skin.find("joints"), "INV_BIND_MATRIX")
            if len(values) != 16 * len(bones):
                raise Unreadable("has a skin without a matrix for each joint. Export it again.", skin.sourceline)
            poses = _rigid(np.linalg.pinv(values.reshape(-1, 4, 4)).astype(float), self._meshes.meters())
            bound = dict(zip(bones.tolist(), poses, strict=True)) | bound
        local, placed = described.rest.copy(), described.rest.copy()
        for bone, parent in enumerate(described.parents):
            above = np.eye(4) if parent == NO_BONE else placed[parent]
            placed[bone] = bound.get(bone, above @ local[bone])
            local[bone] = np.linalg.solve(above, placed[bone])
        return local

    def _read_channels(self) -> dict[Element, list[_Channel]]:
        """Return the channels of each node. Of several with one target, as in several actions, the first counts."""
        channels, targets = defaultdict(list), set()
        for channel in self._document.root.iter("channel"):
            target = _TARGET.fullmatch(channel.get("target", ""))
            node = self._document.find("node", target["node"]) if target else None
            if target is None or node is None or target[0] in targets:
                continue
            targets.add(target[0])
            sampler = self._document.target(channel, "sampler", "source")
            times, values = self._numbers(sampler, "INPUT"), self._numbers(sampler, "OUTPUT")
            if not len(times) or len(values) % len(times) or (np.diff(times) < 0).any():
                raise Unreadable("has keys that do not fit their times. Export it again.", channel.sourceline)
            first = _MEMBERS.get(target["member"], 0) if target["row"] is None else int(target["row"])
            first = first if target["column"] is None else 4 * first + int(target["column"])
            table = values.reshape(len(times), -1)
            channels[node].append((target["step"], slice(first, first + table.shape[1]), times, table))
        return dict(channels)

    def _clip(self, skeleton: Skeleton) -> Clip | None:
        moved = {bone: self._track(node) for bone, node in enumerate(self._nodes) if node in self._channels}
        if not moved:
            return None
        times = np.unique(np.concatenate([track.times for track in moved.values()]))
        if len(times) * len(self._nodes) > _MOST_KEYS:
            raise Unreadable(f"has more than {_MOST_KEYS:,} keys, counting each bone at each time. Shorten it.")
        positions, quaternions = (np.tile(each, (len(times), 1, 1)) for each in rigid_parts(skeleton.rest))
        for bone, track in moved.items():
            positions[:, bone : bone + 1], quaternions[:, bone : bone + 1] = track.sampled(times)
        return Clip(times, positions, quaternions)

    def _track(self, node: Element) -> Clip:
        """Return the clip of one bone, with a key wherever any of its channels has one."""
        times = np.unique(np.concatenate([own for _, _, own, _ in self._channels[node]]))
        transforms = np.tile(np.eye(4), (len(times), 1, 1))
        for step in node.iterchildren(*TRANSFORM_SIZES):
            step_of(step)  # refuses a wrong count of numbers
            values = np.tile(numbers(step.text), (len(times), 1))
            for sid, columns, own, table in self._channels[node]:
                if sid == step.get("sid") and columns.stop <= values.shape[1]:
                    values[:, columns] = np.transpose([np.interp(times, own, column) for column in table.T])
            transforms = transforms @ _steps(step.tag, values)
        positions, quaternions = rigid_parts(transforms[:, None])
        return Clip(times, positions * self._size, quaternions)

    def _bindings(self) -> tuple[Binding, ...]:
        """Bind each part that the mesh's reader makes. A rigid one follows the bone that it hangs from, or the root."""
        meters = np.diag([*[self._meshes.meters()] * 3, 1.0])
        bindings = []
        for parts, bind_shape, instance, placing, _ in self._meshes.placements():
            controller = self._document.target(instance, "controller")
            skin = None if controller is None else controller.find("skin")
            if skin is None:
                above = (self._nodes.index(each) for each in instance.iterancestors("node") if each in self._nodes)
                bone = next(above, 0)
                bindings += [Binding(np.eye(4), *_wholly(bone, len(mesh.vertices))) for mesh, _ in parts]
                continue
            bound = meters @ bind_shape @ np.linalg.pinv(placing @ bind_shape)
            bones, weights = self._influences(skin)
            for mesh, _ in parts:
                rows = self._listed_rows(instance, mesh, len(bones))
                bindings.append(Binding(bound, bones[rows], weights[rows]))
        return tuple(bindings)

    def _listed_rows(self, instance: Element, mesh: TriangleMesh, count: int) -> Indices:
        """Return where each vertex of a part is in its geometry's list of positions."""
        geometry, _ = self._meshes.geometry_of(instance)
        listed = self._meshes.source(self._input(geometry.find("mesh/vertices"), "POSITION"))[:, :3]
        firsts, labels = distinct_rows(np.vstack((listed, mesh.vertices)))
        rows = firsts[labels[len(listed) :]]
        if rows.max() >= min(count, len(listed)):
            raise Unreadable("has a skin with weights for too few vertices. Export it again.", instance.sourceline)
        return rows

    def _influences(self, skin: Element) -> _Influences:
        """Return the strongest bones of each listed position, with their weights. One with none follows the root."""
        table = skin.find("vertex_weights")
        joints, strengths, line = self._joints(table), self._numbers(table, "WEIGHT"), skin.sourceline
        offsets = {each.get("semantic"): count_in(each, "offset", 0) for each in table.iterfind("input")}
        counts, flat = (numbers(table.findtext(tag), line, np.int64) for tag in ("vcount", "v"))
        stride = max(offsets.values()) + 1
        if counts.min(initial=0) < 0 or counts.max(initial=0) > len(flat) or len(flat) != stride * counts.sum():
            raise Unreadable("has <vertex_weights> whose indices do not match their counts. Export it again.", line)
        joint, weight = (flat[offsets[name] :: stride] for name in ("JOINT", "WEIGHT"))
        if ((joint < -1) | (joint >= len(joints)) | (weight < 0) | (weight >= len(strengths))).any():
            raise Unreadable("has <vertex_weights> that name joints or weights which are not listed.", line)
        vertex, bone, strength = (
            np.repeat(np.arange(len(counts)), counts),
            np.append(joints, NO_BONE)[joint],
            strengths[weight],
        )
        order = np.lexsort((-strength, vertex))
        order = order[(bone[order] != NO_BONE) & (strength[order] > 0)]
        rank = np.arange(len(order)) - np.searchsorted(vertex[order], vertex[order])
        order, rank = order[rank < _INFLUENCES], rank[rank < _INFLUENCES]
        bones, weights = _wholly(0, len(counts))
        bones[vertex[order], rank], weights[vertex[order], rank] = bone[order], strength[order]
        return bones, weights / weights.sum(axis=1, keepdims=True)


def _name(node: Element) -> str:
    return str(node.get("sid") or node.get("name") or node.get("id") or "")


def _wholly(bone: int, count: int) -> _Influences:
    """Return the bones and weights of vertices that follow one bone."""
    weights = np.zeros((count, _INFLUENCES), np.float32)
    weights[:, 0] = 1
    return np.full((count, _INFLUENCES), bone, np.int32), weights


def _rigid(transforms: Array, size: float) -> Array:
    positions, quaternions = rigid_parts(transforms)
    return matrices(positions * size, quaternions)


def _steps(tag: str, values: Array) -> Array:
    """Return the matrix of a ``<matrix>``, ``<rotate>``, ``<translate>`` or ``<scale>`` for each row of numbers."""
    if tag == "rotate":
        return turns(values[:, :3], np.radians(values[:, 3]))
    steps = np.tile(np.eye(4), (len(values), 1, 1))
    if tag == "matrix":
        steps[:, :3] = values[:, :12].reshape(-1, 3, 4)
    elif tag == "translate":
        steps[:, :3, 3] = values
    return steps
