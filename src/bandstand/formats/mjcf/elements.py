"""The elements of a compiled model as plain records, from which the engine builds the same model again.

Numbers come from the compiled model wherever it has them, since MuJoCo has resolved units, frames and scales there.
"""

from collections.abc import Iterable, Iterator, Mapping
from math import isnan
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from mujoco.introspect import structs

from bandstand.formats.export.names import UniqueNames
from bandstand.formats.mjcf.document import MjcfDocument
from bandstand.geometry.pose import Pose
from bandstand.scene.mjcf import Attributes, ElementKind, Keyframe, KeyValues, MjcfElement, Reference, Wrap
from bandstand.scene.model import Collision

_OBJECT, _TRANSMISSION, _EQUALITY, _WRAP = mujoco.mjtObj, mujoco.mjtTrn, mujoco.mjtEq, mujoco.mjtWrap
_LISTS: dict[ElementKind, str] = {
    "body": "bodies",
    "joint": "joints",
    "geom": "geoms",
    "site": "sites",
    "camera": "cameras",
    "mesh": "meshes",
    "hfield": "hfields",
    "tendon": "tendons",
    "equality": "equalities",
    "pair": "pairs",
    "exclude": "excludes",
    "actuator": "actuators",
    "sensor": "sensors",
}
_COMPILED = {
    "body": "gravcomp iquat simple mocapid",
    "joint": "margin solref_limit=solref solimp_limit=solimp actfrclimited actfrcrange actgravcomp springyield group",
    "geom": "type size pos quat contype conaffinity condim priority friction solref solimp margin gap surfacevel "
    "adhesion group rgba",
    "site": "type size pos quat group rgba",
    "camera": "pos quat mode fovy resolution",
    "mesh": "scale",
    "hfield": "size nrow ncol",
    "tendon": "springlength=lengthspring springyield frictionloss armature limited range margin actfrclimited "
    "actfrcrange solref_limit=solref_lim solimp_limit=solimp_lim solref_friction=solref_fri solimp_friction=solimp_fri",
    "equality": "type objtype data active=active0 solref solimp",
    "pair": "condim=dim solref solreffriction solimp margin gap adhesion friction",
    "actuator": "gainprm biasprm dynprm cranklength forcelimited forcerange actrange",
    "sensor": "type objtype reftype cutoff",
}
"""The attributes that are arrays of the compiled model, each with that array's name after = where the two differ."""
_PREFIXES = {"joint": "jnt", "camera": "cam", "equality": "eq"}
_WRITTEN = {
    "geom": "fluid_ellipsoid fluid_coefs",
    "camera": "proj output sensor_size focal_length focal_pixel principal_length principal_pixel distortion",
    "mesh": "content_type refpos refquat inertia smoothnormal maxhullvert octree_maxdepth uservert userface",
    "tendon": "tensionref group width rgba",
    "actuator": "type gaintype biastype dyntype trntype actdim ctrlspec velrange ffrange actearly damping armature "
    "ctrllimited actlimited group nsample interp delay",
    "sensor": "intprm datatype needstage dim noise nsample interp delay interval",
}
"""Those that are taken as the file has them."""
_SENSED: dict[int, ElementKind] = {
    int(getattr(_OBJECT, f"mjOBJ_{kind.upper()}")): kind for kind in _LISTS if kind not in ("pair", "exclude")
}
_SENSED[int(_OBJECT.mjOBJ_XBODY)] = "body"
_DRIVEN: dict[int, ElementKind] = {
    int(_TRANSMISSION.mjTRN_JOINT): "joint",
    int(_TRANSMISSION.mjTRN_JOINTINPARENT): "joint",
    int(_TRANSMISSION.mjTRN_TENDON): "tendon",
    int(_TRANSMISSION.mjTRN_BODY): "body",
}
"""What an actuator's target is, unless it is a site."""
_JOINED: dict[int, ElementKind] = {int(_EQUALITY.mjEQ_JOINT): "joint", int(_EQUALITY.mjEQ_TENDON): "tendon"}
_RIGID = (int(_EQUALITY.mjEQ_CONNECT), int(_EQUALITY.mjEQ_WELD))
_MESHES = (int(mujoco.mjtGeom.mjGEOM_MESH), int(mujoco.mjtGeom.mjGEOM_SDF))
_RELATIONS: tuple[ElementKind, ...] = ("tendon", "equality", "pair", "exclude", "actuator", "sensor")

Key = tuple[ElementKind, int]
"""An element's kind, and its number in the compiled model."""


class Elements:
    """Makes the records of a file's elements, and sorts them by the tree of bodies that each belongs to."""

    def __init__(self, document: MjcfDocument) -> None:
        self._document, self._model = document, document.model
        self._specs: dict[Key, Any] = {
            (kind, each.id): each for kind, name in _LISTS.items() for each in getattr(document.spec, name)
        }
        self._names: dict[Key, str] = {}
        self._numbers: dict[tuple[ElementKind, str], int] = {}
        for kind in _LISTS:
            own = {key: spec.name.replace("::", "__") for key, spec in self._specs.items() if key[0] == kind}
            taken = UniqueNames(filter(None, own.values()))
            self._names |= {key: name or taken.claim(f"{kind}{key[1]}") for key, name in own.items()}
            self._numbers |= {(kind, self._specs[key].name): key[1] for key in own}
        self._needs = {key: self._needed_by(key) for key in self._specs}
        self._relations = [key for key in self._specs if key[0] in _RELATIONS and self._needs[key] is not None]
        self._named = {need for key in self._relations for _, need in self._needs[key] or ()}

    def holds_on_to_world(self) -> bool:
        """Tell whether an equality, a tendon or the like needs the world's body or something on it."""
        rigid = (need for key in self._relations if key[0] == "equality" for _, need in self._needs[key] or ())
        return ("body", 0) in rigid or any(key[0] != "body" and self._body_of(key) == 0 for key in self._named)

    def options(self) -> Attributes:
        """Return every field of the file's ``mjOption``."""
        names = (each.name for each in structs.STRUCTS["mjOption"].fields)
        return tuple((name, _plain(getattr(self._model.opt, name))) for name in names)

    def by_root(
        self, links: list[str], parts: Mapping[Key, str], collisions: Mapping[int, Collision], absent: Iterable[int]
    ) -> dict[int | None, list[MjcfElement]]:
        """Return the elements of each tree, by its root. None has those that belong to no body.

        Args:
            links: The name of each body's link.
            parts: The joint of the description that each joint is, or that stands for an equality.
            collisions: That of each geom which has one.
            absent: The geoms whose meshes are missing.
        """
        model, absent = self._model, set(absent)
        seen_by_rays = (model.sensor_type == mujoco.mjtSensor.mjSENS_RANGEFINDER).any()
        trees: dict[int | None, dict[Key, None]] = {}
        for key in self._specs:
            kind, number = key
            if kind == "geom":
                needed = number in collisions or key in self._named or seen_by_rays or model.geom_fluid[number, 0]
                wanted = needed and number not in absent
            elif kind in ("camera", "mesh", "hfield"):
                wanted = key in self._named
            else:
                wanted = self._needs[key] is not None
            if wanted:
                assets = (need for _, need in self._needs[key] or () if need[0] in ("mesh", "hfield"))
                trees.setdefault(self._root_of(key), {}).update(dict.fromkeys((key, *assets)))
        return {
            root: [self._element(key, links, parts, collisions) for key in sorted(keys)] for root, keys in trees.items()
        }

    def keyframes(self, elements: list[MjcfElement]) -> tuple[Keyframe, ...]:
        """Return what each of the file's keyframes says of some elements."""
        names = UniqueNames()
        return tuple(
            Keyframe(
                name=names.claim(self._model.key(key).name or f"key{key}"),
                values=tuple(values for each in elements for values in self._key_values(key, each)),
            )
            for key in range(self._model.nkey)
        )

    def _key_values(self, key: int, element: MjcfElement) -> Iterator[KeyValues]:
        model, number, rows = self._model, element.order, {}
        if element.kind == "joint":
            for array, starts in (("qpos", model.jnt_qposadr), ("qvel", model.jnt_dofadr)):
                end = starts[number + 1] if number + 1 < model.njnt else None
                rows[array] = getattr(model, f"key_{array}")[key, starts[number] : end]
        elif element.kind == "actuator":
            for array in ("ctrl", "act"):
                start, count = (getattr(model, f"actuator_{array}{part}")[number] for part in ("adr", "num"))
                rows[array] = getattr(model, f"key_{array}")[key, start : start + count]
        elif element.kind == "body" and (mocap := model.body_mocapid[number]) >= 0:
            rows["mocap"] = np.append(model.key_mpos[key].reshape(-1, 3)[mocap], model.key_mquat[key, 4 * mocap :][:4])
        return (KeyValues(array, element.kind, element.name, _plain(row)) for array, row in rows.items() if len(row))

    def _body_of(self, key: Key) -> int | None:
        kind, number = key
        if kind in ("joint", "geom", "site", "camera"):
            return int(getattr(self._model, f"{_PREFIXES.get(kind, kind)}_bodyid")[number])
        return number if kind == "body" else None

    def _root_of(self, key: Key) -> int | None:
        """An element that is on no body goes with the first that it names, and with the world only as a last resort."""
        if (body := self._body_of(key)) is not None:
            return int(self._model.body_rootid[body])
        roots = [root for _, need in self._needs[key] or () if (root := self._root_of(need)) is not None]
        return next(filter(None, roots), 0 if roots else None)

    def _needed_by(self, key: Key) -> list[tuple[str, Key]] | None:
        """Return each element that another names, with the attribute that does, or None if it needs a flex."""
        (kind, number), spec, model = key, self._specs[key], self._model
        named: list[tuple[str, ElementKind, str]] = []
        if kind in ("geom", "site"):
            shape, asset = (int(getattr(model, f"{kind}_{name}")[number]) for name in ("type", "dataid"))
            if shape == mujoco.mjtGeom.mjGEOM_HFIELD:
                return [("hfieldname", ("hfield", asset))]
            return [("meshname", ("mesh", asset))] if shape in _MESHES else []
        if kind == "camera":
            named = [("targetbody", "body", spec.targetbody)]
        elif kind == "tendon":
            for wrap in spec.path:
                if target := _WRAPPED.get(int(wrap.type)):
                    side = wrap.sidesite.name if target == "geom" and wrap.sidesite else ""
                    named += [("", target, wrap.target.name), ("", "site", side)]
        elif kind == "equality":
            joined = _SENSED[int(spec.objtype)] if int(spec.type) in _RIGID else _JOINED.get(int(spec.type))
            if joined is None:
                return None
            named = [("name1", joined, spec.name1), ("name2", joined, spec.name2 or "world" * (joined == "body"))]
        elif kind == "pair":
            named = [("geomname1", "geom", spec.geomname1), ("geomname2", "geom", spec.geomname2)]
        elif kind == "exclude":
            named = [("bodyname1", "body", spec.bodyname1), ("bodyname2", "body", spec.bodyname2)]
        elif kind == "actuator":
            named = [("target", _DRIVEN.get(int(spec.trntype), "site"), spec.target)]
            named += [("refsite", "site", spec.refsite), ("slidersite", "site", spec.slidersite)]
        elif kind == "sensor":
            for role in ("obj", "ref"):
                if name := getattr(spec, f"{role}name"):
                    if (sensed := _SENSED.get(int(getattr(spec, f"{role}type")))) is None:
                        return None
                    named.append((f"{role}name", sensed, name))
        return [(attribute, (other, self._numbers[other, name])) for attribute, other, name in named if name]

    def _element(
        self, key: Key, links: list[str], parts: Mapping[Key, str], collisions: Mapping[int, Collision]
    ) -> MjcfElement:
        (kind, number), spec, body = key, self._specs[key], self._body_of(key)
        attributes = {name: getattr(spec, name) for name in _WRITTEN.get(kind, "").split()}
        for name, _, array in (entry.partition("=") for entry in _COMPILED.get(kind, "").split()):
            attributes[name] = getattr(self._model, f"{_PREFIXES.get(kind, kind)}_{array or name}")[number]
        if special := getattr(self, f"_of_{kind}", None):
            attributes |= special(number, spec)
        collision = collisions.get(number) if kind == "geom" else None
        return MjcfElement(
            kind=kind,
            name=self._names[key],
            order=number,
            attributes=tuple((name, _plain(value)) for name, value in attributes.items()),
            references=tuple(Reference(name, need[0], self._names[need]) for name, need in self._needs[key] or ()),
            link="" if body is None else links[body],
            part=collision.name if collision else parts.get(key, ""),
            as_read=collision,
            path=tuple(self._path(number, spec)) if kind == "tendon" else (),
            source=self._document.node(spec).source,
        )

    def _of_joint(self, number: int, spec: Any) -> dict[str, Any]:
        model = self._model
        dof = model.jnt_dofadr[number]
        attributes = {
            "armature": model.dof_armature[dof],
            "frictionloss": model.dof_frictionloss[dof],
            "damping": (model.dof_damping[dof], *model.dof_dampingpoly[dof]),
            "stiffness": (model.jnt_stiffness[number], *model.jnt_stiffnesspoly[number]),
            "solref_friction": model.dof_solref[dof],
            "solimp_friction": model.dof_solimp[dof],
        }
        if spec.type == mujoco.mjtJoint.mjJNT_BALL:
            return attributes | {"limited": model.jnt_limited[number], "range": model.jnt_range[number]}
        if spec.type == mujoco.mjtJoint.mjJNT_FREE:
            return attributes
        return attributes | {"ref": model.qpos0[model.jnt_qposadr[number]]}

    def _of_geom(self, number: int, spec: Any) -> dict[str, Any]:
        model, attributes = self._model, self._placed("geom", number) | self._plugin(spec)
        if (material := model.geom_matid[number]) >= 0 and not model.mat_rgba[material, 3]:
            attributes["rgba"] = np.zeros(4)  # which a rangefinder does not see
        return attributes

    def _of_site(self, number: int, _: Any) -> dict[str, Any]:
        return self._placed("site", number)

    def _placed(self, kind: str, number: int) -> dict[str, Any]:
        """MuJoCo moves a mesh to its principal axes, and its geom with it. It will do so again."""
        model = self._model
        shape, mesh, position, quaternion = (
            getattr(model, f"{kind}_{name}")[number] for name in ("type", "dataid", "pos", "quat")
        )
        if shape not in _MESHES:
            return {}
        pose = Pose(position, quaternion) @ Pose(model.mesh_pos[mesh], model.mesh_quat[mesh]).inverse()
        return {"pos": pose.xyz, "quat": pose.wxyz}

    def _of_mesh(self, _: int, spec: Any) -> dict[str, Any]:
        if plugin := self._plugin(spec):
            return plugin | {"uservert": (), "userface": ()}
        return {"file": Path(spec.file), "uservert": (), "userface": ()} if spec.file else {}

    def _of_hfield(self, number: int, _: Any) -> dict[str, Any]:
        model = self._model
        heights = model.hfield_data[model.hfield_adr[number] :][: model.hfield_nrow[number] * model.hfield_ncol[number]]
        return {"userdata": heights.astype("<f4").tobytes()}

    def _of_tendon(self, number: int, _: Any) -> dict[str, Any]:
        model = self._model
        return {
            "stiffness": (model.tendon_stiffness[number], *model.tendon_stiffnesspoly[number]),
            "damping": (model.tendon_damping[number], *model.tendon_dampingpoly[number]),
        }

    def _of_actuator(self, number: int, spec: Any) -> dict[str, Any]:
        model, output = self._model, self._model.actuator_outadr[number]
        attributes = {"gear": model.actuator_gear[output], "lengthrange": model.actuator_lengthrange[output]}
        inherits = spec.inheritrange and model.actuator_ctrlnum[number]
        attributes["ctrlrange"] = (
            model.actuator_ctrlrange[model.actuator_ctrladr[number]] if inherits else spec.ctrlrange
        )
        return attributes | self._plugin(spec)

    def _of_sensor(self, _: int, spec: Any) -> dict[str, Any]:
        return self._plugin(spec)

    def _plugin(self, spec: Any) -> dict[str, Any]:
        """Each element gets an instance of its own."""
        if not spec.plugin.active:
            return {}
        shared = (each for each in self._document.spec.plugins if each.name and each.name == spec.plugin.name)
        instance = next(shared, spec.plugin)
        return {"plugin": (instance.plugin_name, tuple(instance.config.items()))}

    def _path(self, number: int, spec: Any) -> Iterator[Wrap]:
        for index, wrap in enumerate(spec.path, self._model.tendon_adr[number]):
            factor = float(self._model.wrap_prm[index])
            if (kind := _WRAPPED.get(int(wrap.type))) is None:
                yield Wrap("pulley", number=factor)
                continue
            side = self._names["site", wrap.sidesite.id] if kind == "geom" and wrap.sidesite else ""
            extras = (("capstan", wrap.capstan),) + (() if isnan(wrap.turns) else (("turns", wrap.turns),))
            yield Wrap(kind, self._names[kind, wrap.target.id], side, factor, extras)


_WRAPPED: dict[int, Any] = {
    int(_WRAP.mjWRAP_JOINT): "joint",
    int(_WRAP.mjWRAP_SITE): "site",
    **dict.fromkeys(map(int, (_WRAP.mjWRAP_SPHERE, _WRAP.mjWRAP_CYLINDER, _WRAP.mjWRAP_SPOOL)), "geom"),
}


def _plain(value: Any) -> Any:
    """Return a value of MuJoCo's as numbers, text and tuples, which can be compared, hashed and pickled."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str | bytes | Path | int | float):
        return value
    return int(value) if hasattr(value, "__int__") else tuple(map(_plain, value))
