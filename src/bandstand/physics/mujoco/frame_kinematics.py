"""The kernel that measures frames, on a copy of the state, so that reading cannot disturb the steps."""

from typing import Any

from bandstand.physics.mujoco.c_api import data_at, model_at, versioned_kernel
from bandstand.physics.mujoco.effect_kernels import carried_motion
from bandstand.physics.mujoco.kernel_records import machine_at
from bandstand.physics.native import call, copy_doubles, doubles, ints
from bandstand.physics.vectors import composed, cross, plus, quaternion_at, rotated, store, vector_at
from bandstand.support.jit import inlined

FRAME_INPUTS, FRAME_OUTPUTS = 7, 19


@versioned_kernel
def measure(address: int, body: int) -> None:
    """Bring the probe up to date. Then measure a frame on a body, unless that is -1.

    ``machine.frame`` holds the frame's pose on the body, and after that takes the numbers of a `FrameState`.
    """
    machine = machine_at(address, 0)
    model, probe = model_at(machine.model, 0), data_at(machine.probe, 0)
    if machine.probe_steps != machine.steps:
        copy_to_probe(machine)
        call(machine.mj_kinematics, (machine.model, machine.probe))
        call(machine.mj_comPos, (machine.model, machine.probe))
        call(machine.mj_comVel, (machine.model, machine.probe))
        machine.probe_steps = machine.steps
    if body >= 0:
        _measure_frame(machine, model, probe, body)


@inlined
def copy_to_probe(machine: Any) -> None:
    model, data, probe = model_at(machine.model, 0), data_at(machine.data, 0), data_at(machine.probe, 0)
    copy_doubles(data.qpos, probe.qpos, model.nq)
    copy_doubles(data.qvel, probe.qvel, model.nv)
    copy_doubles(data.mocap_pos, probe.mocap_pos, 3 * model.nmocap)
    copy_doubles(data.mocap_quat, probe.mocap_quat, 4 * model.nmocap)


@inlined
def _measure_frame(machine: Any, model: Any, probe: Any, body: int) -> None:
    """MuJoCo's spatial vectors are in the world's axes, about the centre of mass of the body's tree."""
    numbers = doubles(machine.frame)
    orientation = quaternion_at(doubles(probe.xquat), 4 * body)
    position = plus(vector_at(doubles(probe.xpos), 3 * body), rotated(orientation, vector_at(numbers, 0)), 1.0)
    w, x, y, z = composed(orientation, quaternion_at(numbers, 3))

    angular = linear = (0.0, 0.0, 0.0)
    carrier = ints(model.body_weldid)[body]
    dof = ints(model.body_dofadr)[carrier] + ints(model.body_dofnum)[carrier] - 1
    while dof >= 0:
        for motions, rates in ((probe.cdof, machine.acceleration), (probe.cdof_dot, probe.qvel)):
            angular = plus(angular, vector_at(doubles(motions), 6 * dof), doubles(rates)[dof])
            linear = plus(linear, vector_at(doubles(motions), 6 * dof + 3), doubles(rates)[dof])
        dof = ints(model.dof_parentid)[dof]

    arm = plus(position, vector_at(doubles(probe.subtree_com), 3 * ints(model.body_rootid)[body]), -1.0)
    spin = vector_at(doubles(probe.cvel), 6 * body)
    velocity = plus(vector_at(doubles(probe.cvel), 6 * body + 3), cross(spin, arm), 1.0)
    linear = plus(plus(linear, cross(angular, arm), 1.0), cross(spin, velocity), 1.0)
    if machine.carried:
        carried, carried_spin = carried_motion(machine, model, probe, body, position)
        velocity, spin = plus(velocity, carried, 1.0), plus(spin, carried_spin, 1.0)

    store(numbers, FRAME_INPUTS, position)
    numbers[FRAME_INPUTS + 3] = w
    store(numbers, FRAME_INPUTS + 4, (x, y, z))
    for index, vector in enumerate((velocity, spin, linear, angular)):
        store(numbers, FRAME_INPUTS + 7 + 3 * index, rotated((w, -x, -y, -z), vector))
