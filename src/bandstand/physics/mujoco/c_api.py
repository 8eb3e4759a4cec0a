"""MuJoCo's C library as kernels see it: the addresses of its functions and the layouts of its structures."""

import ctypes
from collections.abc import Callable
from functools import cache
from math import prod
from pathlib import Path
from typing import Any, TypeVar

import mujoco
import numpy as np
from mujoco.introspect import ast_nodes, structs

from bandstand.physics.native import record_reader
from bandstand.support.jit import lean_kernel

Function = TypeVar("Function", bound=Callable[..., Any])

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
    return ctypes.addressof(ctypes.c_char.in_dll(_library(), name))


def stop_timers() -> None:
    """Take out the clock that MuJoCo's bindings put in with each new mjData. Reading it costs a tenth of a step."""
    if mujoco.get_mjcb_time() is None:  # or else it is the user's own
        ctypes.c_void_p.in_dll(_library(), "mjcb_time").value = None


def versioned_kernel(function: Function) -> Function:
    """Compile a kernel that reads MuJoCo's structures, with a cache for each release, since those may change."""
    function.__qualname__ += f"_{mujoco.mj_version()}"
    return lean_kernel(function)


@cache
def silence() -> None:
    """Keep MuJoCo from warning and from writing its log file. What it would warn of, the engine checks itself.

    It still prints a fatal error, which inside a kernel ends the process.
    """
    config = mujoco.MjLogConfig.get()
    config.logto_file = False
    config.set()
    handler = ctypes.c_void_p.in_dll(_library(), "mju_user_warning")
    handler.value = handler.value or symbol_address("mj_version")  # any C function that does nothing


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


def _offset(struct: str, field: str) -> int:
    return int(_structure(struct).fields[field][1])


def _record(struct: str, names: str) -> np.dtype[np.void]:
    """Pick fields of a structure. A name such as ``frame.2`` picks from an array, and becomes ``frame_2``."""
    whole = _structure(struct)
    fields = {}
    for name in names.split():
        field, _, index = name.partition(".")
        kind, offset = whole.fields[field]
        fields[name.replace(".", "_")] = (kind.base, offset + int(index or 0) * kind.base.itemsize)
    return np.dtype(
        {
            "names": list(fields),
            "formats": [kind for kind, _ in fields.values()],
            "offsets": [offset for _, offset in fields.values()],
            "itemsize": whole.itemsize,
        },
        align=True,
    )


CONTACT = _record(
    "mjContact", "dist mu dim geom1 geom2 geom.0 geom.1 flex.0 flex.1 elem.0 elem.1 vert.0 vert.1 exclude efc_address"
)
CONTACT_SIZE = CONTACT.itemsize
CONTACT_ARRAYS = tuple(_offset("mjContact", name) for name in ("pos", "frame", "friction", "solref", "solimp"))
"""The offsets of a contact's arrays."""
CONTACT_POSITION, CONTACT_FRAME, CONTACT_FRICTION = CONTACT_ARRAYS[:3]
DISABLE_FLAGS = _offset("mjModel", "opt") + _offset("mjOption", "disableflags")

contact_at = record_reader(CONTACT)
model_at = record_reader(
    _record(
        "mjModel",
        """nq nv nbody ngeom nmocap nflex body_mocapid body_rootid body_weldid body_dofadr body_dofnum body_mass
        body_inertia dof_parentid dof_armature geom_type geom_bodyid geom_aabb geom_solref geom_solimp
        geom_size geom_dataid mesh_vert mesh_vertadr mesh_polyadr mesh_polynum mesh_polynormal mesh_polyvert
        mesh_polyvertadr mesh_polyvertnum tendon_frictionloss""",
    )
)
data_at = record_reader(
    _record(
        "mjData",
        """narena parena ncon ne nf nl nefc nisland qpos qvel qacc qfrc_applied xfrc_applied qfrc_smooth
        qacc_smooth qfrc_passive qfrc_damper qfrc_constraint
        mocap_pos mocap_quat xpos xquat xipos geom_xpos geom_xmat subtree_com cdof cdof_dot cvel cfrc_int contact
        efc_type efc_id efc_pos efc_b efc_state
        efc_diagA efc_KBIP efc_D efc_R efc_vel efc_aref efc_force map_efc2iefc iefc_D iefc_R""",
    )
)
WARNINGS = _offset("mjData", "warning")
"""The offset in mjData of pairs of integers, whose second counts the warnings of one kind."""
