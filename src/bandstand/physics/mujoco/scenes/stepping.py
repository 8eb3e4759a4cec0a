"""The kernels that step the scenes. They run the stages of ``mj_step``, so a scene moves as it does in MuJoCo.

`start_scenes` goes as far as the constraint forces, and `finish_scenes` integrates. The step of all else comes between.
While a scene is entered, the model has its options, and shows it only its own constraints and MuJoCo's surfaces.
"""

from typing import Any

import mujoco

from bandstand.physics.actuator_kernels import RELEASED, drive_at, order_at
from bandstand.physics.mujoco import c_api
from bandstand.physics.mujoco.c_api import OPTIONS, WARNINGS, versioned_kernel, warning_at
from bandstand.physics.mujoco.constraint_rows import shape_joints
from bandstand.physics.mujoco.kernel_records import DIVERGED, OUT_OF_MEMORY, axis_at, context_at, scene_at
from bandstand.physics.mujoco.scenes.contacts import (
    DROPPED,
    adjust,
    hand_over,
    keep_to_scenes,
    take_forces_back,
)
from bandstand.physics.mujoco.scenes.records import (
    ONLY_SENSING,
    OPTION,
    data_at,
    model_at,
    option_at,
    scenes_at,
)
from bandstand.physics.mujoco.solver.records import tree_at
from bandstand.physics.mujoco.step_loop import HARDEST, is_sane, motor_effort, shape_motors
from bandstand.physics.native import ask_address, call, call_kernel, copy_doubles, doubles, flags, ints, longs
from bandstand.support.jit import inlined, spliced

_EULER, _RK4, _IMPLICIT, _IMPLICIT_FAST, _DISCRETE = (
    int(getattr(mujoco.mjtIntegrator, f"mjINT_{name}"))
    for name in ["EULER", "RK4", "IMPLICIT", "IMPLICITFAST", "DISCRETE"]
)
_NEWTON = int(mujoco.mjtSolver.mjSOL_NEWTON)
_NO_EULER_DAMPING = int(mujoco.mjtDisableBit.mjDSBL_EULERDAMP)
_CONTACTS_FULL = int(mujoco.mjtWarning.mjWARN_CONTACTFULL)
_CONSTRAINTS_FULL = int(mujoco.mjtWarning.mjWARN_CNSTRFULL)
_OPTION_WORDS = OPTION.itemsize // 8
_ITERATIONS, _LINE_SEARCHES = 100, 50
"""MuJoCo's defaults. A command's motor needs them, however few a file allows."""


@versioned_kernel
def start_scenes(address: int) -> None:
    """Find each scene's forces, and hand over what it shares. The context gets the `fault`, and the `own_step`."""
    context = context_at(address, 0)
    model, scenes, own = model_at(context.model, 0), scenes_at(context.scenes, 0), data_at(context.data, 0)
    keep_to_scenes(context, context.own_step)
    _obey_commands(context, model, scenes, own)
    context.fault = 0
    for number in range(1, context.scene_count + 1):
        scene = scene_at(context.scene_list, number)
        _copy_in(context, model, scenes, number)
        _enter(context, scenes, number)
        context.fault = _find_forces(context, model, scenes, number)
        _leave(context, scenes, scene)
        if context.fault:
            return
    shared = False
    for dof in range(model.nv if context.own_step else 0):
        if longs(scenes.dof_scenes)[dof] and not _is_in_scene(context, model, dof):
            data, shared = data_at(scene_at(context.scene_list, longs(scenes.dof_scenes)[dof]).data, 0), True
            more = doubles(data.qfrc_actuator)[dof] + doubles(data.qfrc_passive)[dof] - doubles(own.qfrc_passive)[dof]
            doubles(own.qfrc_applied)[dof] += more
    context.own_step = context.own_step and (shared or scenes.others_move)


@versioned_kernel
def finish_scenes(address: int) -> None:
    """Integrate each scene, with the accelerations that `solver` found for what it handed over."""
    context = context_at(address, 0)
    model, scenes, own = model_at(context.model, 0), scenes_at(context.scenes, 0), data_at(context.data, 0)
    for number in range(1, context.scene_count + 1):
        scene = scene_at(context.scene_list, number)
        data, both = data_at(scene.data, 0), (context.model, scene.data)
        sensing = context.sensing or scenes.always_sensing
        if context.own_step and _take_accelerations(context, model, scenes, number):
            if scene.integrator in (_RK4, _DISCRETE):
                scene.integrator = _EULER if scene.integrator == _RK4 else _IMPLICIT_FAST
            if sensing:
                take_forces_back(context, data)
        _enter(context, scenes, number)
        if sensing:
            data.flg_rnepost = 0
            call(scenes.mj_sensorAcc, both)
        if context.sensing != ONLY_SENSING:
            _collect_efforts(context, model, scenes, number)
            _integrate(context, scene)
            _copy_out(context, model, scenes, number, own)
        _leave(context, scenes, scene)
    if context.sensing != ONLY_SENSING:
        scenes.sensed = 1
        if not context.own_step:
            own.ncon = context.remembered_count = 0


@versioned_kernel
def sense(address: int) -> None:
    """Have the sensors measure the present state, as ``mj_forward`` does."""
    context = context_at(address, 0)
    users_handler = ask_address(context.set_log_handler, (context.log_handler,))
    context.own_step, context.sensing = False, ONLY_SENSING
    call_kernel(context.start_scenes, (address,))
    if not context.fault:
        call_kernel(context.finish_scenes, (address,))
    ask_address(context.set_log_handler, (users_handler,))


@inlined
def _is_in_scene(context: Any, model: Any, dof: int) -> bool:
    return tree_at(context.trees, ints(model.dof_treeid)[dof]).in_scene != 0  # type: ignore[no-any-return]


@inlined
def _obey_commands(context: Any, model: Any, scenes: Any, own: Any) -> None:
    """Switch off the actuators of joints that have commands, and damp those with stiff ones as `step_loop` does."""
    for actuator in range(model.nactuator):
        ints(model.actuator_group)[actuator] = longs(scenes.groups)[actuator]
    for index in range(scenes.switch_count):
        if order_at(context.orders, longs(scenes.switches)[2 * index + 1]).mode != RELEASED:
            ints(model.actuator_group)[longs(scenes.switches)[2 * index]] = 1
    damping = doubles(scenes.dof_damping)
    for dof in range(model.nv):
        damping[dof] = doubles(context.described_damping if flags(scenes.own_dofs)[dof] else model.dof_damping)[dof]
    for slot in range(context.drive_count if context.sensing != ONLY_SENSING else 0):
        dof = axis_at(context.axes, slot).dof
        if flags(scenes.own_dofs)[dof] and drive_at(context.drives, slot).gain:
            doubles(own.qfrc_applied)[dof] -= damping[dof] * doubles(own.qvel)[dof]
            doubles(model.dof_armature)[dof] += context.step * damping[dof]
            damping[dof] = 0.0


@inlined
def _copy_in(context: Any, model: Any, scenes: Any, number: int) -> None:
    scene, own = scene_at(context.scene_list, number), data_at(context.data, 0)
    data = data_at(scene.data, 0)
    for source, destination, count in (
        (own.qpos, data.qpos, model.nq),
        (own.qvel, data.qvel, model.nv),
        (own.qacc_warmstart, data.qacc_warmstart, model.nv),
        (own.qfrc_applied, data.qfrc_applied, model.nv),
        (own.ctrl, data.ctrl, model.nu),
        (own.xfrc_applied, data.xfrc_applied, 6 * model.nbody),
        (own.mocap_pos, data.mocap_pos, 3 * model.nmocap),
        (own.mocap_quat, data.mocap_quat, 4 * model.nmocap),
    ):
        copy_doubles(source, destination, count)
    for equality in range(model.neq):
        mine = flags(scene.equalities)[equality] != 0
        if equality >= scenes.first_spare_weld:
            for body in (ints(model.eq_obj1id)[equality], ints(model.eq_obj2id)[equality]):
                tree = ints(model.body_treeid)[body]
                mine |= tree >= 0 and longs(scenes.tree_scenes)[tree] == number
        flags(data.eq_active)[equality] = mine and flags(own.eq_active)[equality] != 0


@inlined
def _copy_out(context: Any, model: Any, scenes: Any, number: int, own: Any) -> None:
    data = data_at(scene_at(context.scene_list, number).data, 0)
    for index in range(model.nq):
        if longs(scenes.qpos_scenes)[index] == number:
            doubles(own.qpos)[index] = doubles(data.qpos)[index]
    for dof in range(model.nv):
        if longs(scenes.dof_scenes)[dof] == number:
            doubles(own.qvel)[dof] = doubles(data.qvel)[dof]
            doubles(own.qacc_warmstart)[dof] = doubles(data.qacc_warmstart)[dof]


@inlined
def _enter(context: Any, scenes: Any, number: int) -> None:
    model, scene = model_at(context.model, 0), scene_at(context.scene_list, number)
    for dof in range(model.nv):
        mine = longs(scenes.dof_scenes)[dof] == number
        doubles(scenes.dof_frictionloss)[dof] = doubles(model.dof_frictionloss)[dof] if mine else 0.0
    for tendon in range(model.ntendon):
        mine = flags(scene.tendons)[tendon] != 0
        doubles(scenes.tendon_frictionloss)[tendon] = doubles(model.tendon_frictionloss)[tendon] if mine else 0.0
        flags(scenes.tendon_limited)[tendon] = flags(model.tendon_limited)[tendon] if mine else 0
    copy_doubles(context.model + OPTIONS, scenes.kept_options, _OPTION_WORDS)
    copy_doubles(scene.options, context.model + OPTIONS, _OPTION_WORDS)
    _swap_views(context, scene)


@inlined
def _leave(context: Any, scenes: Any, scene: Any) -> None:
    copy_doubles(scenes.kept_options, context.model + OPTIONS, _OPTION_WORDS)
    _swap_views(context, scene)


@inlined
def _swap_views(context: Any, scene: Any) -> None:
    for index in range(scene.view_count):
        view = longs(scene.views + 16 * index)
        pointer = longs(context.model + view[0])
        pointer[0], view[1] = view[1], pointer[0]


@spliced
def _find_forces(context: Any, model: Any, scenes: Any, number: int) -> int:
    """Find a scene's accelerations and its drives' efforts. Return the fault that stops the step, if any."""
    scene, options = scene_at(context.scene_list, number), option_at(context.model + OPTIONS, 0)
    data, stiff = data_at(scene.data, 0), _has_stiff_command(context, scenes, number)
    no_contacts = warning_at(scene.data + WARNINGS, _CONTACTS_FULL)
    no_rows = warning_at(scene.data + WARNINGS, _CONSTRAINTS_FULL)
    no_contacts.number = no_rows.number = data.flg_energypos = 0
    if stiff:
        options.solver, options.iterations = _NEWTON, max(options.iterations, _ITERATIONS)
        options.ls_iterations = max(options.ls_iterations, _LINE_SEARCHES)
    if options.integrator == _DISCRETE and not stiff:  # its stages are not open to us, so we cannot step in
        call(scenes.mj_forwardSkip, (context.model, scene.data, 0, 0))
    if options.integrator == _DISCRETE and (stiff or adjust(context, number, data)):
        options.integrator, data.efm_active = _IMPLICIT_FAST, 0
    scene.integrator = options.integrator
    if options.integrator != _DISCRETE and not _forward(context, model, scenes, number, stiff):
        return DIVERGED
    if no_contacts.number or no_rows.number or data.ncon > context.contact_room:
        return OUT_OF_MEMORY
    for slot in range(context.drive_count):
        axis = axis_at(context.axes, slot)
        if longs(scenes.dof_scenes)[axis.dof] == number:
            doubles(scenes.efforts)[slot], axis.row = motor_effort(context, c_api.data_at(scene.data, 0), slot), -1
    return OUT_OF_MEMORY if context.own_step and not hand_over(context, number, scene.data) else 0


@inlined
def _has_stiff_command(context: Any, scenes: Any, number: int) -> bool:
    stiff = False
    for slot in range(context.drive_count if context.sensing != ONLY_SENSING else 0):
        mine = longs(scenes.dof_scenes)[axis_at(context.axes, slot).dof] == number
        stiff |= mine and drive_at(context.drives, slot).gain != 0
    return stiff


@spliced
def _forward(context: Any, model: Any, scenes: Any, number: int, stiff: bool) -> bool:
    """Run the stages of ``mj_forward``, but for the sensors of forces. Return False if the forces are absurd."""
    scene, options = scene_at(context.scene_list, number), option_at(context.model + OPTIONS, 0)
    data, both = data_at(scene.data, 0), (context.model, scene.data)
    for stage in (context.mj_kinematics, context.mj_comPos, scenes.mj_camlight, context.mj_flex, context.mj_tendon):
        call(stage, both)
    for stage in (context.mj_makeM, context.mj_factorM, context.mj_collision):
        call(stage, both)
    changes = adjust(context, number, data)
    if scene.integrator == _RK4 and (stiff or changes & DROPPED):  # its later stages would know nothing of either
        scene.integrator = _EULER
    for stage in (context.mj_makeConstraint, context.mj_island, context.mj_projectConstraint, scenes.mj_transmission):
        call(stage, both)
    sensing = context.sensing or scenes.always_sensing
    if sensing:
        call(scenes.mj_sensorPos, both)
    call(context.mj_fwdVelocity, both)
    if sensing:
        call(scenes.mj_sensorVel, both)
    shape_joints(context, c_api.data_at(scene.data, 0))
    shape_motors(context, c_api.data_at(scene.data, 0))
    if stiff and options.noslip_iterations:
        call(context.mj_projectConstraint, both)
    call(scenes.mj_fwdActuation, both)
    call(context.mj_fwdAcceleration, both)
    if not is_sane(context, c_api.model_at(context.model, 0), data.qacc_smooth, HARDEST):
        return False
    for dof in range(model.nv):  # or what else is in the world would sway MuJoCo's choice of where to start
        if longs(scenes.dof_scenes)[dof] != number:
            doubles(data.qacc_warmstart)[dof] = doubles(data.qacc_smooth)[dof]
    call(context.mj_fwdConstraint, both)
    return True


@inlined
def _take_accelerations(context: Any, model: Any, scenes: Any, number: int) -> bool:
    """Give a scene the accelerations and forces of what it handed over. Return whether there is any."""
    address, own, shared = scene_at(context.scene_list, number).data, data_at(context.data, 0), False
    data = data_at(address, 0)
    for dof in range(model.nv):
        if longs(scenes.dof_scenes)[dof] == number and not _is_in_scene(context, model, dof):
            doubles(data.qacc)[dof], shared = doubles(own.qacc)[dof], True
    if shared:
        call(context.mj_mulM, (context.model, address, scenes.forces, data.qacc))
    for dof in range(model.nv if shared else 0):
        if not _is_in_scene(context, model, dof):
            doubles(data.qfrc_constraint)[dof] = doubles(scenes.forces)[dof] - doubles(data.qfrc_smooth)[dof]
    return shared


@inlined
def _collect_efforts(context: Any, model: Any, scenes: Any, number: int) -> None:
    """Make each axis's offset the whole of its effort: that of its command, or else of its actuators."""
    data = data_at(scene_at(context.scene_list, number).data, 0)
    for slot in range(context.drive_count):
        axis = axis_at(context.axes, slot)
        if longs(scenes.dof_scenes)[axis.dof] == number:
            commanded = doubles(scenes.efforts)[slot] if _is_in_scene(context, model, axis.dof) else axis.offset
            axis.offset = commanded + doubles(data.qfrc_actuator)[axis.dof]


@inlined
def _integrate(context: Any, scene: Any) -> None:
    options, both = option_at(context.model + OPTIONS, 0), (context.model, scene.data)
    options.integrator = scene.integrator
    if scene.integrator == _RK4:
        call(context.mj_RungeKutta, (context.model, scene.data, 4))
    elif scene.integrator in (_IMPLICIT, _IMPLICIT_FAST):
        call(context.mj_implicit, both)
    else:
        options.disableflags |= _NO_EULER_DAMPING if scene.integrator == _DISCRETE else 0  # it is in the acceleration
        call(context.mj_Euler, both)
