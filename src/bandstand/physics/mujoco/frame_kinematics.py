"""The kernel that measures frames, on a copy of the state, so that reading cannot disturb the steps."""

from typing import Any

from bandstand.physics.mujoco.c_api import data_at, model_at, spatial_at, versioned_kernel
from bandstand.physics.mujoco.effect_kernels import carried_motion
from bandstand.physics.mujoco.kernel_records import context_at, frame_query_at
from bandstand.physics.native import call, copy_doubles, doubles, ints
from bandstand.physics.vectors import composed, cross, plus, quaternion_at, rotated, store, store_quaternion, vector_at
from bandstand.support.jit import inlined


@versioned_kernel
def measure(address: int, body: int) -> None:
    """Bring the probe up to date. Then measure a frame on a body, unless that is -1.

    ``context.query`` says where the frame is on the body, and takes the answer.
    """
    context = context_at(address, 0)
    model, probe = model_at(context.model, 0), data_at(context.probe, 0)
    if context.probe_steps != context.steps:
        copy_to_probe(context)
        call(context.mj_kinematics, (context.model, context.probe))
        call(context.mj_comPos, (context.model, context.probe))
        call(context.mj_comVel, (context.model, context.probe))
        context.probe_steps = context.steps
    if body >= 0:
        _measure_frame(context, model, probe, body)


@inlined
def copy_to_probe(context: Any) -> None:
    """Give the probe the present positions and velocities."""
    model, data, probe = model_at(context.model, 0), data_at(context.data, 0), data_at(context.probe, 0)
    copy_doubles(data.qpos, probe.qpos, model.nq)
    copy_doubles(data.qvel, probe.qvel, model.nv)
    copy_doubles(data.mocap_pos, probe.mocap_pos, 3 * model.nmocap)
    copy_doubles(data.mocap_quat, probe.mocap_quat, 4 * model.nmocap)


@inlined
def _measure_frame(context: Any, model: Any, probe: Any, body: int) -> None:
    """MuJoCo's spatial vectors are in the world's axes, about the centre of mass of the body's tree."""
    query = frame_query_at(context.query, 0)
    orientation = quaternion_at(doubles(probe.xquat), 4 * body)
    position = plus(vector_at(doubles(probe.xpos), 3 * body), rotated(orientation, vector_at(query.offset, 0)), 1.0)
    w, x, y, z = composed(orientation, quaternion_at(query.turn, 0))

    angular = linear = (0.0, 0.0, 0.0)
    carrier = ints(model.body_weldid)[body]
    dof = ints(model.body_dofadr)[carrier] + ints(model.body_dofnum)[carrier] - 1
    while dof >= 0:
        for motions, rates in ((probe.cdof, context.acceleration), (probe.cdof_dot, probe.qvel)):
            turning, moving = spatial_at(motions, dof)
            angular, linear = plus(angular, turning, doubles(rates)[dof]), plus(linear, moving, doubles(rates)[dof])
        dof = ints(model.dof_parentid)[dof]

    arm = plus(position, vector_at(doubles(probe.subtree_com), 3 * ints(model.body_rootid)[body]), -1.0)
    spin, velocity = spatial_at(probe.cvel, body)
    velocity = plus(velocity, cross(spin, arm), 1.0)
    linear = plus(plus(linear, cross(angular, arm), 1.0), cross(spin, velocity), 1.0)
    if context.carried:
        carried, carried_spin = carried_motion(context, model, probe, body, position)
        velocity, spin = plus(velocity, carried, 1.0), plus(spin, carried_spin, 1.0)

    frame_from_world = (w, -x, -y, -z)
    store(query.position, 0, position)
    store_quaternion(query.quaternion, 0, (w, x, y, z))
    store(query.linear_velocity, 0, rotated(frame_from_world, velocity))
    store(query.angular_velocity, 0, rotated(frame_from_world, spin))
    store(query.linear_acceleration, 0, rotated(frame_from_world, linear))
    store(query.angular_acceleration, 0, rotated(frame_from_world, angular))
