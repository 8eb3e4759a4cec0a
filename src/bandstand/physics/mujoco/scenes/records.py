"""The records in which the kernels find what they need to know of the scenes."""

from bandstand.physics.mujoco.c_api import fields_of
from bandstand.physics.native import record_reader, record_type

SYMBOLS = "mj_camlight mj_transmission mj_forwardSkip mj_fwdActuation mj_sensorPos mj_sensorVel mj_sensorAcc"

SCENES = record_type(
    integers=f"""
        {SYMBOLS} others_move always_sensing sensed first_spare_weld
        tree_scenes dof_scenes qpos_scenes own_dofs rules marks efforts forces
        groups switch_count switches kept_options
        dof_frictionloss dof_damping tendon_frictionloss tendon_limited
    """
)
"""What all scenes share: addresses, but for counts and flags. Scenes count from 1, and 0 stands for none.

`others_move` if any tree is in no scene. `sensed` is set by a step, and cleared when the state is written to.
`own_dofs` flags the dofs that files describe, and `rules` has a `RULE` for each geom. `groups` puts each actuator in
group 1 if its file disables it, and `switches` are pairs of an actuator and a drive whose command does so. `marks` has
room for each tree, `efforts` for each drive and `forces` for each dof. The last four are what a scene sees of those
arrays of the model.
"""

RULE = record_type(integers="described", numbers="friction most_friction")
"""How a geom meets those of scenes. It is `described` if it is from an MJCF file, whether or not it can move.

`friction` is one that an edit has set, or -1. `most_friction` is that of a Gazebo surface more slippery than MuJoCo's.
"""

MODEL = fields_of(
    "mjModel",
    """nq nv nu neq ntendon nactuator nbody ngeom ntree nmocap body_treeid body_rootid body_mocapid geom_bodyid
    dof_treeid dof_armature dof_damping dof_frictionloss tendon_frictionloss tendon_limited actuator_group
    eq_obj1id eq_obj2id""",
)
DATA = fields_of(
    "mjData",
    """parena ncon ne nf nl nefc efm_active flg_energypos flg_rnepost qpos qvel qacc qacc_smooth qacc_warmstart ctrl
    eq_active mocap_pos mocap_quat qfrc_applied xfrc_applied qfrc_passive qfrc_actuator qfrc_smooth qfrc_constraint
    contact efc_type efc_id efc_force efc_J_rownnz efc_J_rowadr efc_J_colind""",
)
CONTACT = fields_of("mjContact", "dist pos frame includemargin friction adhesion mu dim geom exclude efc_address")
OPTION = fields_of(
    "mjOption", "integrator cone solver iterations ls_iterations tolerance noslip_iterations disableflags"
)

NO_SENSING, SENSING, ONLY_SENSING = range(3)
"""What ``context.sensing`` asks of the kernels. With the last they measure the present state, and take no step."""

scenes_at = record_reader(SCENES)
rule_at = record_reader(RULE)
model_at = record_reader(MODEL)
data_at = record_reader(DATA)
contact_at = record_reader(CONTACT)
option_at = record_reader(OPTION)
