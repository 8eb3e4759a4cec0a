"""The records in which the engine's kernels find what they need to know of a model, beyond MuJoCo's own structures."""

from bandstand.physics.native import record_reader, record_type

SYMBOLS = """
    mj_kinematics mj_comPos mj_flex mj_tendon mj_makeM mj_factorM mj_collision mjCOLLISIONFUNC
    mj_makeConstraint mj_island mj_projectConstraint mj_fwdVelocity mj_fwdAcceleration mj_fwdConstraint
    mj_geomDistance mj_rayMesh mju_rayGeom mj_mulM mj_Euler mj_integratePos mj_implicit mj_RungeKutta mj_contactForce
    mj_referenceConstraint mj_comVel mj_passive mj_rne
"""

CONTEXT = record_type(
    integers=f"""
        model data probe {SYMBOLS} set_log_handler log_handler
        steps probe_steps culprit implicit runge_kutta dual pyramidal
        drive_count first_motor drives orders axes damping armature acceleration last_qpos last_qvel springs query
        described_damping rotors gear_count gears
        geoms surfaces fixed_geoms tight_boxes loose_boxes block_boxes pair_count pair_room pairs touches contact
        jointed_count jointed weld_count welds weld_bodies
        apply_effects carry_links effect_count effects twists carried
        open_hollows choose_contacts near_parts part_pairs part_pair_count hulls_plausible mover meet_swinging homes
        contact_room sweeps balanced free_body_count free_bodies balance move_centres
        full lifted lift solve solve_on_offer sweeps_piles workers counters trees next_items dof_columns dof_entries
        impulses remembered_count remembered joint_impulses
        scene_count scene_list scenes scenes_alone start_scenes finish_scenes own_rows sliding own_step sensing fault
    """,
    numbers="step fall drop:3 shift:3",
)
"""All that a kernel is given: addresses, but for counts and flags. `data` takes the steps, and `probe` measures them.

The first `fixed_geoms` geoms are on the world's body. `pairs` are of geoms, and a `pair_count` of -1 has them found
anew. `jointed` and `welds` are pairs of links that do not collide. `twists` has a `TWIST` for each mocap body, which
MuJoCo takes to be at rest, and `carried` tells whether any may be moving. `springs` has a `SPRING` for each equality.
`drop` is what gravity adds to a step's travel, and `fall` its length. The present touches were found with the geom
`mover`, if it is not -1, moved by `shift`.

The last line is for MJCF's scenes (see `mjcf`). They are `scenes_alone` if there is one and nothing else can move. Then
the rest of the loop takes its `own_step` only for effects, or for links that are carried or `sliding`. `own_rows` flags
the rows of files, which stay as MuJoCo makes them: for each number, a byte for each of `ROW_TYPES`.
"""

SCENE = record_type(integers="data options view_count views equalities tendons integrator")
"""A scene's mjData and mjOption, with flags for the `equalities` and `tendons` that are its own.

`views` are pairs of an offset in mjModel and the array that the pointer there is swapped for. `integrator` is that of
the present step.
"""

AXIS = record_type(integers="qpos dof row binds_speed", numbers="offset")
"""Where a drive's axis is in MuJoCo's arrays. Its motor is the dry friction of a tendon of its own.

In a step, `row` is that motor's constraint row, or -1, and `offset` the effort that is applied beside it. If the
axis `binds_speed`, the tendon's limit stands for that of its velocity.
"""

SURFACE = record_type(
    integers="tuned mask ghost direction_body",
    numbers="""
        mu mu2 direction:3 slip1 slip2 torsion patch_radius surface_radius
        compliance kd min_depth restitution bounce_threshold max_correcting_velocity
    """,
)
"""A geom's surface. It may be `tuned` by solref or solimp.

The world's count 1, and its own 2. A `ghost` touches without force. `compliance` is 1 / kp.
`direction` is that of `mu`, in the frame of `direction_body`.
"""

GEOM = record_type(
    integers="link collision group moves round slides belted finger hollow scene",
    numbers="patch linear:3 angular:3 belt:3",
)
"""What a geom stands for. If its surface `slides`, the vectors say how, in the frame of its body.

It is `belted` if it runs as a track does. A `finger` is on a joint that is geared to another, as by a mimic. A tyre's
`patch` is the arm, in metres, at which its friction resists pivoting. `hollow` is the address of a `HOLLOW`, or zero.
The parts of those, and other geoms that do not collide, have the `link` -1. One from an MJCF file that can move has the
number of its `scene`, which finds its contacts.
"""

HOLLOW = record_type(
    integers="triangles small_boxes large_boxes large_count first_part first_spare part_count",
    numbers="position:3 quaternion:4",
)
"""A mesh whose geom is only its hull, with its pose on its body. The triangles and boxes are those of its `Hull`.

Its parts are `part_count` geoms from `first_part`, and again from `first_spare`. The count is -1 until they are made.
"""

BOX = record_type(numbers="lower:3 upper:3")
"""A bounding box along the world's axes."""

SPRING = record_type(numbers="stiffness damping")
"""Zero, unless the equality is the edges of a soft body."""

GEAR = record_type(integers="leader coefficients piece_count pieces")
"""A joint equality that follows a curve: its leader's place in qpos, and the address of its row of ``eq_data``."""

CUBIC = record_type(numbers="start coefficients:4")
"""One of a gear's `pieces`."""

TWIST = record_type(numbers="linear:3 angular:3")
"""Velocities in the world's axes."""

FRAME_QUERY = record_type(
    numbers="""
        offset:3 turn:4
        position:3 quaternion:4 linear_velocity:3 angular_velocity:3 linear_acceleration:3 angular_acceleration:3
    """
)
"""A frame's pose on its body, which Python writes, and then the fields of a `FrameState`, which a kernel does."""

SWEEP = record_type(integers="fast target", numbers="travel:3 turn:3 sway swing first_hit normal:3 range height up:3")
"""How far a geom goes in the coming step, and how much further its rim may `sway`, by turning and falling.

`turn` is the rotation vector of the step. `swing` is how far that moves its surface, or zero if too little to matter.
If it is `fast`, it meets a surface with this `normal` at the share `first_hit` of the way, which is infinite if it
meets none. Its centre heads for the geom `target`, or -1, which is `range` ahead. It is `height` above that surface,
whose normal is `up`.
"""

FREE_BODY = record_type(integers="body qpos dof", numbers="precession:3")
"""A rigid body that floats. `precession` is half the change that this step would make to its spin without torque."""

OWN_SOLVER = 9
"""The ``exclude`` of a contact for which MuJoCo makes no rows, since `solver` does."""
ROW_TYPES = 8
"""More than there are types of rows for equalities, dry friction and limits."""
REACH = 1e-4
"""A gap that still makes a contact, so that what barely touches does not come and go from step to step."""
BLOCK = 16
"""How many geoms in a row share a bounding box."""
MOST_TOUCHES = 256
"""More than the points that MuJoCo finds between any two geoms."""
MOST_PART_PAIRS = 2**20
HULLS_WILL_DO, NO_PARTS_YET, NO_SWINGS_YET = -1, -2, -3
DIVERGED, OUT_OF_MEMORY, PARTS_WANTED, SWINGS_WANTED = 1, 2, 3, 4

context_at = record_reader(CONTEXT)
scene_at = record_reader(SCENE)
axis_at = record_reader(AXIS)
geom_at = record_reader(GEOM)
hollow_at = record_reader(HOLLOW)
surface_at = record_reader(SURFACE)
box_at = record_reader(BOX)
spring_at = record_reader(SPRING)
gear_at = record_reader(GEAR)
cubic_at = record_reader(CUBIC)
twist_at = record_reader(TWIST)
frame_query_at = record_reader(FRAME_QUERY)
sweep_at = record_reader(SWEEP)
free_body_at = record_reader(FREE_BODY)
