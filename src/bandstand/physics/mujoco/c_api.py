"""MuJoCo's C library as kernels see it: the addresses of its functions and the layouts of its structures.

The layouts come from MuJoCo's own description of its headers. `check_library` holds them against its Python bindings
before any kernel runs, since a kernel that read the wrong bytes would give a wrong result or end the process.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache
from math import prod
from pathlib import Path
from typing import Any, TypeVar

import mujoco
import numpy as np
from mujoco.introspect import ast_nodes, structs

from bandstand.geometry.pose import Vector
from bandstand.physics.native import address_of, doubles, record_reader, record_type
from bandstand.physics.vectors import vector_at
from bandstand.support.errors import SimulationError
from bandstand.support.extras import pip_command
from bandstand.support.jit import inlined, lean_kernel

Function = TypeVar("Function", bound=Callable[..., Any])

RELEASE = "4.2"
"""The release whose stages the step loop runs one by one. ``pyproject.toml`` asks for the same."""
SET_LOG_HANDLER = "_mjPRIVATE_setTlsLogHandler"
"""Sets the calling thread's handler of messages, and returns the one before."""


def _unusable(reason: str) -> SimulationError:
    command = pip_command("--force-reinstall", f"mujoco-core=={RELEASE}.*")
    return SimulationError(f"{reason}. Install it afresh with: {command}")


if not mujoco.mj_versionString().startswith(f"{RELEASE}."):
    raise _unusable(f"bandstand needs MuJoCo {RELEASE}, and this is {mujoco.mj_versionString()}")

_SCALARS = {
    "mjtNum": "f8",
    "double": "f8",
    "float": "f4",
    "int": "i4",
    "unsigned int": "u4",
    "mjtBool": "u1",
    "mjtByte": "u1",
    "char": "u1",
    **dict.fromkeys(("mjtSize", "size_t", "uintptr_t", "uint64_t"), "i8"),
}


def symbol_address(name: str) -> int:
    """Return the address of one of the library's functions or tables."""
    try:
        return ctypes.addressof(ctypes.c_char.in_dll(_library(), name))
    except ValueError:
        raise _unusable(f"this build of MuJoCo has no {name}, which bandstand calls") from None


def struct_address(model_or_data: Any) -> int:
    """Return the address of the C structure behind an ``MjModel`` or an ``MjData``."""
    return int(model_or_data._address)  # noqa: SLF001  # the bindings offer it under no other name


def live_view(model_or_data: Any, kind: np.dtype[np.void]) -> Any:
    """Return the C structure behind an ``MjModel`` or an ``MjData`` as an array of one record, which can be written."""
    return np.frombuffer(memoryview((ctypes.c_char * kind.itemsize).from_address(struct_address(model_or_data))), kind)


def data_with_arena(model: Any, size: int) -> Any:
    """Make an ``MjData`` with an arena of `size` bytes. The bindings take that from the model, and cannot set it."""
    kind, offset = _structure("mjModel").fields["narena"]
    narena = np.ctypeslib.as_ctypes_type(kind).from_address(struct_address(model) + offset)
    usual, narena.value = narena.value, size
    try:
        return mujoco.MjData(model)
    finally:
        narena.value = usual


def stop_timers() -> None:
    """Take out the clock that MuJoCo's bindings put in with each new mjData. Reading it costs a tenth of a step."""
    if mujoco.get_mjcb_time() is None:  # or else it is the user's own
        ctypes.c_void_p.in_dll(_library(), "mjcb_time").value = None


def versioned_kernel(function: Function) -> Function:
    """Compile a kernel that reads MuJoCo's structures, with a cache for each release, since those may change."""
    function.__qualname__ += f"_{mujoco.mj_version()}"
    return lean_kernel(function)


def quiet_handler() -> int:
    """Return the address of a handler of MuJoCo's messages for the time that a kernel of ours runs.

    It drops warnings, whose causes the engine checks itself. An error must not return, so it is printed, and ends the
    process. It is only ever set for one thread, so a user's own calls of MuJoCo warn and log as they always do.
    """
    return int(ctypes.cast(_QUIET_HANDLER, ctypes.c_void_p).value or 0)


def _on_message(address: int) -> None:
    message = _view(address, _structure("mjLogMessage"))
    if message["level"] == int(mujoco.mjtLogLevel.mjLOG_ERROR):
        text = bytes(message["subject"]).partition(b"\0")[0].decode(errors="replace")
        print(f"MuJoCo cannot go on: {text}", file=sys.stderr, flush=True)
        os._exit(1)


_QUIET_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(_on_message)


@cache
def check_library() -> None:
    """Refuse a MuJoCo in whose structures any field that the kernels use is not where `mujoco.introspect` puts it."""
    spec = mujoco.MjSpec()  # two balls that overlap, on a tendon, so that no array of interest is empty
    spec.add_mesh(name="solid", uservert=[0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1])
    spec.worldbody.add_body(mocap=True, pos=(9, 0, 0)).add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="solid")
    for name in ("one", "other"):
        body = spec.worldbody.add_body(pos=(0.1, 0.2, 0.3 * len(name)))
        body.add_geom(size=(1, 0, 0))
        body.add_joint(name=name, type=mujoco.mjtJoint.mjJNT_SLIDE)
    spec.add_tendon().wrap_joint("one", 1.0)
    spec.memory, spec.compiler.usethread = 2**16, False
    spec.option.jacobian = mujoco.mjtJacobian.mjJAC_SPARSE
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    data.warning[1].number = 7
    raw_data = _view(struct_address(data), DATA)
    wrong = [
        *_misplaced("mjModel", _view(struct_address(model), MODEL), model),
        *_misplaced("mjData", raw_data, data),
        *_misplaced("mjOption", _view(struct_address(model) + OPTIONS, OPTION), model.opt),
        *_misplaced(
            "mjWarningStat", _view(struct_address(data) + WARNINGS + WARNING.itemsize, WARNING), data.warning[1]
        ),
    ]
    wrong = wrong or _misplaced("mjContact", _view(int(raw_data["contact"]), CONTACT), data.contact[0])
    if wrong:
        version = mujoco.mj_versionString()
        raise _unusable(f"in this build of MuJoCo {version}, {wrong[0]} is not where its headers say")


def _misplaced(struct: str, raw: Any, bound: Any) -> list[str]:
    """Name the fields that read otherwise in memory than through the bindings. Of a pointer, the address counts."""
    pointers = {each.name for each in structs.STRUCTS[struct].fields if isinstance(each.type, ast_nodes.PointerType)}

    def agrees(name: str) -> bool:
        value = getattr(bound, name)
        if name not in pointers:
            return np.array_equal(raw[name], value)
        return bool(raw[name] == address_of(value.dist if name == "contact" else value))  # dist is a contact's first

    return [f"{struct}.{name}" for name in raw.dtype.names if not agrees(name)]


def _view(address: int, kind: np.dtype[np.void]) -> Any:
    return np.frombuffer(ctypes.string_at(address, kind.itemsize), kind)[0]


@cache
def _library() -> ctypes.CDLL:
    folder = Path(mujoco.__file__).parent
    patterns = ("libmujoco.so*", "libmujoco.*dylib", "mujoco.dll")
    return ctypes.CDLL(str(next(path for pattern in patterns for path in sorted(folder.glob(pattern)))))


def _layout(kind: Any) -> np.dtype[Any]:
    """Lay a type out as a C compiler does, from MuJoCo's own description of its headers. Pointers become integers."""
    if isinstance(kind, ast_nodes.PointerType):
        return np.dtype("i8")
    if isinstance(kind, ast_nodes.ArrayType):
        return np.dtype((_layout(kind.inner_type), prod(kind.extents)))
    if isinstance(kind, ast_nodes.ValueType):
        return np.dtype(_SCALARS[kind.name]) if kind.name in _SCALARS else _structure(kind.name)
    return np.dtype([(field.name, _layout(field.type)) for field in kind.fields], align=True)


@cache
def _structure(name: str) -> Any:
    return _layout(structs.STRUCTS[name])


def fields_of(struct: str, names: str = "") -> np.dtype[np.void]:
    """Pick some fields of a structure, or else all. The fewer they are, the sooner a kernel compiles and loads."""
    whole = _structure(struct)
    picked = names.split() or whole.names
    formats, offsets = zip(*(whole.fields[name] for name in picked), strict=True)
    return np.dtype({"names": picked, "formats": formats, "offsets": offsets, "itemsize": whole.itemsize}, align=True)


MODEL = fields_of(
    "mjModel",
    """nq nv ntree nbody ngeom nmocap nflex body_mocapid body_rootid body_weldid body_dofadr body_dofnum
    dof_parentid dof_armature geom_type geom_bodyid geom_aabb geom_solref geom_solimp
    geom_size geom_dataid mesh_vert mesh_vertadr mesh_polyadr mesh_polynum mesh_polynormal mesh_polyvert
    mesh_polyvertadr mesh_polyvertnum tendon_frictionloss tendon_limited tendon_range geom_pos geom_quat
    body_treeid body_subtreemass body_invweight0 dof_treeid tree_bodyadr tree_dofadr tree_dofnum geom_rbound
    M_rownnz M_rowadr M_colind body_jntadr body_jntnum jnt_type""",
)
DATA = fields_of(
    "mjData",
    """narena parena ncon ne nf nl nefc nisland qpos qvel qacc qfrc_applied xfrc_applied qfrc_smooth
    qacc_smooth qfrc_passive qfrc_damper qfrc_constraint
    mocap_pos mocap_quat xpos xquat xipos geom_xpos geom_xmat xanchor subtree_com cdof cdof_dot cvel cfrc_int contact
    efc_type efc_id efc_pos efc_J efc_J_rownnz efc_J_rowadr efc_J_colind efc_frictionloss crb qLD qLDiagInv
    efc_KBIP efc_D efc_R efc_vel efc_aref efc_force map_efc2iefc iefc_D iefc_R""",
)
CONTACT = fields_of(
    "mjContact", "dist pos frame friction solref solimp mu dim geom1 geom2 geom flex elem vert exclude efc_address"
)
PRE_CONTACT = _structure("mjPreContact")
"""What MuJoCo's test of two geoms gives for each point: its ``dist``, ``pos`` and ``normal``."""
OPTION, WARNING = (
    fields_of("mjOption", "timestep impratio tolerance iterations disableflags cone"),
    _structure("mjWarningStat"),
)
OPTIONS, WARNINGS = _structure("mjModel").fields["opt"][1], _structure("mjData").fields["warning"][1]
"""The offsets of the options in mjModel, and of the counts of each kind of warning in mjData."""

model_at = record_reader(MODEL)
data_at = record_reader(DATA)
contact_at = record_reader(CONTACT)
pre_contact_at = record_reader(PRE_CONTACT)
option_at = record_reader(OPTION)
warning_at = record_reader(WARNING)
gains_at = record_reader(record_type(numbers="stiffness damping impedance impedance_slope"))
"""Reads a row of ``efc_KBIP``."""
inertia_at = record_reader(record_type(numbers="xx yy zz xy xz yz moment:3 mass"))
"""Reads a row of ``crb``: the inertia of a body and all beyond it, in the axes of `spatial_at`."""


@inlined
def spatial_at(address: int, index: int) -> tuple[Vector, Vector]:
    """Return the angular and the linear part of a row of ``cvel``, ``cdof`` or ``cfrc_int``.

    MuJoCo keeps these in the world's axes, about the centre of mass of the body's tree.
    """
    return vector_at(doubles(address), 6 * index), vector_at(doubles(address), 6 * index + 3)
