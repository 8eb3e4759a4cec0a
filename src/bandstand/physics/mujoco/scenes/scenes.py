"""Sets up the scenes of a compiled model for the kernels, and keeps their state."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import mujoco
import numba
import numpy as np

from bandstand.geometry.pose import Array
from bandstand.physics.kinematic_tree import Partition
from bandstand.physics.mujoco.c_api import fields_of, struct_address, symbol_address
from bandstand.physics.mujoco.compiled_model import CompiledModel
from bandstand.physics.mujoco.geoms import surface_attributes, with_defaults
from bandstand.physics.mujoco.kernel_records import ROW_TYPES, SCENE
from bandstand.physics.mujoco.mjcf.translation import Share
from bandstand.physics.mujoco.options import options_of_file
from bandstand.physics.mujoco.scenes import records
from bandstand.physics.mujoco.scenes.element_state import state_of, time_of
from bandstand.physics.mujoco.scenes.stepping import finish_scenes, sense, start_scenes
from bandstand.physics.mujoco.scenes.transmissions import driven_slots
from bandstand.physics.native import address_of, entry_point
from bandstand.scene.layout import scoped

_DISABLE = mujoco.mjtDisableBit
_SURFACES = ("solref", "solimp", "friction", "priority", "condim")
_PER_STEP = ("dof_frictionloss", "dof_damping", "tendon_frictionloss", "tendon_limited")
_STATE = ("act", "history", "plastic", "plugin_state", "sensordata")
_SLEEPLESS = (int(mujoco.mjtIntegrator.mjINT_RK4), int(mujoco.mjtIntegrator.mjINT_DISCRETE))
"""These integrators run stages that MuJoCo's sleep, by which it skips what is static, does not support."""


class Scenes:
    """Gives each scene its mjData and its view of the model.

    Attributes:
        of_share: The number of each record's scene, from 1.
        data: Each scene's mjData, by its number.
    """

    def __init__(self, compiled: CompiledModel) -> None:
        self._compiled, self.shares = compiled, compiled.translation.mjcf.shares
        model = self._model = compiled.model
        self.of_share, self._tree_scenes = _numbered(self.shares, model)
        self.data = {number: mujoco.MjData(model) for number in sorted(set(self.of_share.values()))}
        self._memory, self._scenes = np.zeros(1, records.SCENES), np.zeros(len(self.data) + 1, SCENE)
        self._record = self._memory[0]
        self._rules, self._of_geoms = np.zeros(model.ngeom, records.RULE), np.zeros(model.ngeom, np.int64)
        for share, number in self.of_share.items():
            self._of_geoms[_ids(share, "geom")] = number
        self._rules["described"] = self._of_geoms > 0
        compiled.geoms["scene"] = self._of_geoms * compiled.geoms["moves"]
        self._surfaces = self._take_surfaces()
        self._seen = {number: deepcopy(self._surfaces) for number in self.data}
        self._arrays = self._shared_arrays()
        self._options = {number: np.zeros(1, fields_of("mjOption")) for number in self.data}
        self._kept: list[Any] = []
        self._own_rows = _own_rows(compiled)
        for number in self.data:
            self._fill_scene(number)
        self._fill_records()
        self.retune()

    def retune(self) -> None:
        """Take over the layout's settings, and the frictions, solrefs and solimps that differ from the files'."""
        compiled, rules = self._compiled, self._rules
        world = compiled.layout.world
        for number, options in self._options.items():
            first = next(share for share, own in self.of_share.items() if own == number)
            for name, value in options_of_file(first.record, world).items():
                options[name] = value
            options["jacobian"], options["disableactuator"] = int(mujoco.mjtJacobian.mjJAC_SPARSE), 1 << 1
            options["disableflags"] |= int(_DISABLE.mjDSBL_AUTORESET)
            options["enableflags"] &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
            if options["integrator"][0] not in _SLEEPLESS:
                options["enableflags"] |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        compiled.surfaces["tuned"][compiled.geoms["scene"] > 0] = 2  # which `solver` takes to mean MuJoCo's law
        friction = np.maximum(compiled.surfaces["mu"], compiled.surfaces["mu2"])
        rules["friction"], rules["most_friction"] = (
            -1.0,
            np.where((self._of_geoms == 0) & (friction < 1), friction, np.inf),
        )
        for geom, collision, element in self._collisions():
            surface, read = with_defaults(collision.surface, world.physics), element.as_read.surface
            if (surface.mu, surface.mu2) != (read.mu, read.mu2):
                rules["friction"][geom] = friction[geom]
            for name in ("solref", "solimp"):
                own, given = element.get(name), getattr(surface, name)
                self._surfaces[name][geom] = (
                    own if given in (None, getattr(read, name)) else (*given, *own[len(given) :])
                )
        for number in self.data:
            self._show_surfaces(number)

    def _show_surfaces(self, number: int) -> None:
        """No kernel can adjust the contacts of RK4's later stages, so there a friction that is set gets a priority."""
        seen, rules = self._seen[number], self._rules
        for name, array in self._surfaces.items():
            seen[name][:] = array
        if self._options[number]["integrator"][0] == mujoco.mjtIntegrator.mjINT_RK4:
            wanted = np.where(rules["friction"] >= 0, rules["friction"], rules["most_friction"])
            ruled = wanted < np.inf
            seen["friction"][ruled, 0], seen["condim"][ruled] = wanted[ruled], np.maximum(seen["condim"][ruled], 3)
            seen["priority"][ruled] = seen["priority"].max(initial=0) + 1 + np.argsort(np.argsort(-wanted[ruled]))

    def solvers_of(self, bodies: Any) -> Any:
        """Return the scene that solved each of some bodies in the last step, or 0 where `solver` did.

        A base that is fixed to the world goes with a tree that it carries.
        """
        model = self._model
        of_roots = np.zeros(model.nbody, np.int64)
        of_roots[model.body_rootid[model.tree_bodyadr]] = in_scene = self._compiled.trees["in_scene"]
        trees = model.body_treeid[bodies]
        return np.where(trees >= 0, np.append(in_scene, 0)[trees], of_roots[model.body_rootid[bodies]])

    @contextmanager
    def entered(self, number: int) -> Iterator[Any]:
        """Yield a scene's mjData, while the model has the friction cone by which its forces are read."""
        option = self._model.opt
        cone, option.cone = option.cone, int(self._options[number]["cone"][0])
        try:
            yield self.data[number]
        finally:
            option.cone = cone

    def state_arrays(self) -> list[Array]:
        """Return the arrays that hold all of their state beyond positions and velocities."""
        own = self._compiled.data
        arrays = [getattr(data, name) for data in self.data.values() for name in _STATE]
        arrays += (own.ctrl, own.eq_active[: self._record["first_spare_weld"]])
        return [*filter(len, arrays), *map(time_of, self.data.values()), self._memory["sensed"]]

    def take_state_from(self, old: "Scenes") -> None:
        """Take over that state for the elements that have the same names in the scenes of another model."""
        before = old.state_by_name()
        for key, array in self.state_by_name().items():
            if key in before and len(before[key]) == len(array):
                array[:] = before[key]

    def state_by_name(self) -> dict[tuple[str, str], Array]:
        """Return each element's part of that state, by its scoped name and what it is."""
        model, own, parts = self._model, self._compiled.data, {}
        for share, number in self.of_share.items():
            data = self.data[number]
            parts[share.model, "time"] = time_of(data)
            for kind in ("actuator", "sensor", "equality", "joint", "tendon"):
                for element, made in share.named(kind):
                    for what, array in state_of(model, own, data, kind, made.id):
                        parts[scoped(share.model, element.name), f"{share.number} {kind} {what}"] = array
        return parts

    def forget_readings(self) -> None:
        """Note that the state was written to, so that the last step's readings no longer hold."""
        self._record["sensed"] = 0

    @property
    def has_readings(self) -> bool:
        """Whether the last step's readings hold."""
        return bool(self._record["sensed"])

    def take_readings(self) -> None:
        """Have the sensors measure the present state. It disturbs the forces of the last step."""
        compiled, motors = self._compiled, slice(self._compiled.record["first_motor"], None)
        compiled.data.qfrc_applied = compiled.data.xfrc_applied = 0.0
        self._model.tendon_frictionloss[motors] = self._model.tendon_limited[motors] = 0
        self._model.dof_armature = compiled.armature
        sense(compiled.address)

    def slots_driven_by(self, controls: Any) -> Any:
        """Return the slots of the drives whose commands switch off the actuators of some places in ``ctrl``."""
        model, switches = self._model, self._arrays["switches"]
        actuators = np.repeat(np.arange(model.nactuator), model.actuator_ctrlnum)[controls]
        return switches[np.isin(switches[:, 0], actuators), 1]

    def _collisions(self) -> Iterator[tuple[int, Any, Any]]:
        """Yield each geom of a file that collides, with its collision and its element."""
        compiled = self._compiled
        for (link, index), geoms in compiled.collision_geoms.items():
            collision = compiled.layout.links[link].link.collisions[index]
            if self._of_geoms[geoms[0]] and (placed := compiled.translation.mjcf.geom_of(link, collision)):
                yield geoms[0], collision, placed[1]

    def _take_surfaces(self) -> dict[str, Any]:
        """Return the surfaces as scenes see them, where Gazebo's are MuJoCo's default. The model gets Gazebo's."""
        model, others = self._model, self._of_geoms == 0
        default, surfaces = mujoco.MjSpec().default.geom, {}
        for name in _SURFACES:
            surfaces[name] = getattr(model, f"geom_{name}").copy()
            surfaces[name][others] = getattr(default, name)
        for geom, collision, _ in self._collisions():
            for name, value in surface_attributes(collision.surface, self._compiled.layout.world.physics).items():
                getattr(model, f"geom_{name}")[geom] = value
        model.geom_rgba[others & (self._compiled.geoms["link"] < 0)] = 0  # parts of hollows, which no ray must see
        return surfaces

    def _shared_arrays(self) -> dict[str, Any]:
        compiled, model = self._compiled, self._model
        dof_scenes = self._tree_scenes[model.dof_treeid]
        qpos_joints = np.searchsorted(model.jnt_qposadr, np.arange(model.nq), side="right") - 1
        groups = np.zeros(model.nactuator, np.int64)
        for share in self.shares:
            disabled = dict(share.record.options)["disableactuator"]
            for element, made in share.named("actuator"):
                groups[made.id] = 0 <= element.get("group") <= 30 and disabled >> element.get("group") & 1
        return {name: np.zeros_like(getattr(model, name)) for name in _PER_STEP} | {
            "tree_scenes": self._tree_scenes,
            "dof_scenes": dof_scenes,
            "qpos_scenes": dof_scenes[model.jnt_dofadr[qpos_joints]],
            "own_dofs": compiled.mjcf_dofs,
            "rules": self._rules,
            "marks": np.zeros(model.ntree, np.int64),
            "efforts": np.zeros(len(compiled.axes)),
            "forces": np.zeros(model.nv),
            "groups": groups,
            "switches": driven_slots(model, compiled.axes["dof"]),
            "kept_options": np.zeros(1, records.OPTION),
        }

    def _fill_scene(self, number: int) -> None:
        model, dof_scenes = self._model, self._arrays["dof_scenes"]
        views = {f"geom_{name}": array for name, array in self._seen[number].items()}
        views |= {name: self._arrays[name] for name in _PER_STEP} | self._masks(number)
        views["jnt_limited"] = model.jnt_limited & (dof_scenes[model.jnt_dofadr] == number)
        views["flex_contype"] = views["flex_conaffinity"] = np.zeros(model.nflex, np.int32)
        offsets: Any = fields_of("mjModel", " ".join(views)).fields
        on_trees = np.append(self._tree_scenes, 0) == number  # the tree -1 is none
        tendons = on_trees[model.tendon_treeid[:, 0]]
        equalities = on_trees[_equality_trees(model)].any(axis=1)
        for share, own in self.of_share.items():
            tendons[_ids(share, "tendon")] = equalities[_ids(share, "equality")] = own == number
        equalities[model.neq - self._compiled.spare_welds :] = False
        arrays = {
            "views": np.array([(offsets[name][1], address_of(array)) for name, array in views.items()], np.int64),
            "options": self._options[number],
            "equalities": equalities,
            "tendons": tendons,
        }
        self._kept += (views, arrays)
        scene = self._scenes[number]
        scene["data"], scene["view_count"] = struct_address(self.data[number]), len(views)
        for name, array in arrays.items():
            scene[name] = address_of(array)

    def _masks(self, number: int) -> dict[str, Any]:
        """A scene's geoms meet each other as their masks say. Those that move meet all others, by a spare bit."""
        model, mine = self._model, self._of_geoms == number
        contype, conaffinity = np.zeros((2, model.ngeom), np.int32)
        for share in (share for share, own in self.of_share.items() if own == number):
            for element, geom in share.named("geom"):
                contype[geom.id], conaffinity[geom.id] = element.get("contype"), element.get("conaffinity")
        used = int(np.bitwise_or.reduce(contype, initial=0))
        bit = next((1 << place for place in range(30) if not used >> place & 1), 1 << 30)
        collides = self._compiled.geoms["link"] >= 0
        contype = np.where(mine, contype & ~bit, bit) * collides
        conaffinity = (
            np.where(mine & (self._compiled.geoms["scene"] > 0), conaffinity | bit, conaffinity & ~bit) * collides
        )
        masks = {"geom_contype": contype.astype(np.int32), "geom_conaffinity": conaffinity.astype(np.int32)}
        for name in ("contype", "conaffinity"):
            masks[f"body_{name}"] = np.zeros(model.nbody, np.int32)
            np.bitwise_or.at(masks[f"body_{name}"], model.geom_bodyid, masks[f"geom_{name}"])
        return masks

    def _fill_records(self) -> None:
        compiled, model = self._compiled, self._model
        others_move = not self._tree_scenes.all()
        values = {name: symbol_address(name) for name in records.SYMBOLS.split()} | {
            "others_move": others_move,
            "always_sensing": bool((model.sensor_historyadr >= 0).any()),
            "first_spare_weld": model.neq - compiled.spare_welds,
            "switch_count": len(self._arrays["switches"]),
        }
        for name, value in (values | {name: address_of(array) for name, array in self._arrays.items()}).items():
            self._record[name] = value
        strangers = (compiled.geoms["moves"] > 0) & (self._of_geoms == 0)
        record = compiled.record
        record["scenes"], record["scene_count"] = address_of(self._memory), len(self.data)
        record["own_rows"] = address_of(self._own_rows)
        record["scene_list"] = address_of(self._scenes)
        record["scenes_alone"] = len(self.data) == 1 and not (others_move or strangers.any() or model.nflex)
        record["start_scenes"] = entry_point(start_scenes, (numba.int64,))
        record["finish_scenes"] = entry_point(finish_scenes, (numba.int64,))
        model.opt.disableflags |= int(_DISABLE.mjDSBL_ACTUATION) | int(_DISABLE.mjDSBL_SENSOR)
        if not record["runge_kutta"]:
            model.opt.disableflags |= int(_DISABLE.mjDSBL_EULERDAMP)


def _ids(share: Share, kind: Any) -> list[int]:
    return [made.id for _, made in share.named(kind)]


def _numbered(shares: list[Share], model: Any) -> tuple[dict[Share, int], Any]:
    """Return the scene of each record and of each tree. Files whose bodies are jointed to each other make one."""
    joined, firsts = Partition(), dict[object, int]()
    for index, share in enumerate(shares):
        for key in (("file", share.file), *(tree for tree in model.body_treeid[_ids(share, "body")] if tree >= 0)):
            joined.join(index, firsts.setdefault(key, index))
    numbers = {first: number for number, first in enumerate(sorted({joined[each] for each in range(len(shares))}), 1)}
    trees = [numbers[joined[firsts[tree]]] if tree in firsts else 0 for tree in range(model.ntree)]
    return {share: numbers[joined[index]] for index, share in enumerate(shares)}, np.array(trees, np.int64)


def _own_rows(compiled: CompiledModel) -> Any:
    """Return which rows are those of files, by the number of what they constrain and then by their type."""
    model, numbers, kinds = compiled.model, compiled.translation.mjcf.numbers, mujoco.mjtConstraint
    rows = np.zeros((max(model.neq, model.nv, model.ntendon), ROW_TYPES), bool)
    for kind, items in (
        (kinds.mjCNSTR_EQUALITY, numbers("equality")),
        (kinds.mjCNSTR_FRICTION_DOF, np.flatnonzero(compiled.mjcf_dofs)),
        (kinds.mjCNSTR_LIMIT_JOINT, numbers("joint")),
        (kinds.mjCNSTR_FRICTION_TENDON, numbers("tendon")),
        (kinds.mjCNSTR_LIMIT_TENDON, numbers("tendon")),
    ):
        rows[items, int(kind)] = True
    return rows


def _equality_trees(model: Any) -> Any:
    """Return the two trees that each equality joins, of those kinds that links and joints make. -1 stands for none."""
    trees_of = {
        int(mujoco.mjtObj.mjOBJ_BODY): model.body_treeid,
        int(mujoco.mjtObj.mjOBJ_JOINT): model.body_treeid[model.jnt_bodyid],
        int(mujoco.mjtObj.mjOBJ_TENDON): model.tendon_treeid[:, 0],
    }
    trees = np.full((model.neq, 2), -1)
    for equality, kind in enumerate(model.eq_objtype.tolist()):
        for side, item in enumerate((model.eq_obj1id[equality], model.eq_obj2id[equality])):
            trees[equality, side] = trees_of[kind][item] if kind in trees_of and item >= 0 else -1
    return trees
