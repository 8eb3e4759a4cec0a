"""The records in which the engine's kernels find what they need to know of a model, beyond MuJoCo's own structures."""

from bandstand.physics.native import record_reader, record_type

SYMBOLS = """
    mj_kinematics mj_comPos mj_flex mj_tendon mj_makeM mj_factorM mj_collision mjCOLLISIONFUNC
    mj_makeConstraint mj_island mj_projectConstraint mj_fwdVelocity mj_comVel mj_fwdAcceleration mj_fwdConstraint
    mj_mulJacVec mj_mulM mj_Euler mj_implicit mj_RungeKutta mj_contactForce mj_passive mj_rne
"""

CONTEXT = record_type(
    integers=f"""
        model data probe {SYMBOLS} set_log_handler log_handler
        steps probe_steps culprit implicit runge_kutta dual elliptic
        drive_count first_motor drives orders axes damping armature acceleration last_qpos last_qvel springs query
        described_damping rotors
        geoms surfaces fixed_geoms tight_boxes loose_boxes block_boxes pair_count pair_room pairs touches contact
        jointed_count jointed weld_count welds weld_bodies
        apply_effects carry_links effect_count effects twists carried
        claim_piles solve_piles pile_bodies pile_room pile_contacts impulse_count impulses counters
    """,
    numbers="step",
)
"""All that a kernel is given: addresses, but for counts and flags. `data` takes the steps, and `probe` measures them.

The first `fixed_geoms` geoms are on the world's body. `pairs` are of geoms, and a `pair_count` of -1 has them found
anew. `jointed` and `welds` are pairs of links that do not collide. `twists` has a `TWIST` for each mocap body, which
MuJoCo takes to be at rest, and `carried` tells whether any may be moving. `springs` has a `SPRING` for each equality.
"""

AXIS = record_type(integers="qpos dof row", numbers="offset")
"""Where a drive's axis is in MuJoCo's arrays. Its motor is the dry friction of a tendon of its own.

In a step, `row` is that motor's constraint row, or -1, and `offset` the effort that is applied beside it.
"""

SURFACE = record_type(
    integers="special tuned mask ghost direction_body",
    numbers="""
        mu mu2 direction:3 slip1 slip2 torsion patch_radius surface_radius
        compliance kd min_depth restitution bounce_threshold max_correcting_velocity
    """,
)
"""A geom's surface. It is `special` if it is soft, bounces or slips, and `tuned` by solref or solimp.

The world's count 1, and its own 2. A `ghost` touches without force. `compliance` is 1 / kp.
`direction` is that of `mu`, in the frame of `direction_body`.
"""

GEOM = record_type(integers="link collision group moves round slides finger", numbers="linear:3 angular:3 belt:3")
"""What a geom stands for. If its surface `slides`, the vectors say how, in the frame of its body.

A `finger` is on a joint that is geared to another, as by a mimic.
"""

BOX = record_type(numbers="lower:3 upper:3")
"""A bounding box along the world's axes."""

SPRING = record_type(numbers="stiffness damping")
"""Zero, unless the equality is the edges of a soft body."""

TWIST = record_type(numbers="linear:3 angular:3")
"""Velocities in the world's axes."""

FRAME_QUERY = record_type(
    numbers="""
        offset:3 turn:4
        position:3 quaternion:4 linear_velocity:3 angular_velocity:3 linear_acceleration:3 angular_acceleration:3
    """
)
"""A frame's pose on its body, which Python writes, and then the fields of a `FrameState`, which a kernel does."""

PILE_BODY = record_type(integers="loose group plain first", numbers="lightest heaviest velocity:3 spin:3")
"""A body is `loose` if it is free and alone, with its inertia in its own frame. `first` starts a list of contacts."""

PILE_CONTACT = record_type(
    integers="next bodies:2",
    numbers="""
        goal softness mu normal_mass tangent_mass inverse_masses:2 coupling:2 impulse:3 frame:9 levers:18 turns:18
    """,
)
"""For each of the two bodies and three axes, `levers` is the torque of a unit impulse and `turns` the spin it adds.

`coupling` is the velocity along each tangent that a unit impulse along the normal adds.
"""

IMPULSE = record_type(integers="pair", numbers="point:3 impulse:3")
"""What a contact of a pile applied in the last step, in the world's axes."""

SWEPT = 9
"""The ``exclude`` of a contact that is solved in a pile."""
BLOCK = 16
"""How many geoms in a row share a bounding box."""
MOST_TOUCHES = 256
"""More than the points that MuJoCo finds between any two geoms."""
MOST_SLIDING_FRICTION = 10.0
MOST_SLIP_RATIO = 20.0
DIVERGED, OUT_OF_MEMORY = 1, 2

context_at = record_reader(CONTEXT)
axis_at = record_reader(AXIS)
geom_at = record_reader(GEOM)
surface_at = record_reader(SURFACE)
box_at = record_reader(BOX)
spring_at = record_reader(SPRING)
twist_at = record_reader(TWIST)
frame_query_at = record_reader(FRAME_QUERY)
pile_body_at = record_reader(PILE_BODY)
pile_contact_at = record_reader(PILE_CONTACT)
impulse_at = record_reader(IMPULSE)
