"""What the engine's kernels know of a model, beyond MuJoCo's own structures."""

import numpy as np

from bandstand.physics.native import record_reader, record_type

SYMBOLS = """
    mj_kinematics mj_comPos mj_flex mj_tendon mj_makeM mj_factorM mj_collision mjCOLLISIONFUNC
    mj_makeConstraint mj_island mj_projectConstraint mj_fwdVelocity mj_comVel mj_fwdAcceleration mj_fwdConstraint
    mj_mulJacVec mj_mulM mj_Euler mj_implicit mj_RungeKutta mj_contactForce mj_passive mj_rne
"""

MACHINE = record_type(
    integers=f"""
        model data probe {SYMBOLS}
        steps probe_steps culprit implicit runge_kutta dual elliptic
        drive_count first_motor drives orders axes damping armature acceleration last_qpos last_qvel springs frame
        described_damping rotors
        geoms surfaces fixed_geoms tight_boxes loose_boxes block_boxes pair_count pair_room pairs touches contact
        jointed_count jointed weld_count welds weld_bodies
        apply_effects carry_links effect_count effects twists carried
        claim_heaps solve_heaps heap_bodies heap_room heap_contacts impulse_count impulses crew
    """,
    numbers="step",
)
"""Addresses, but for counts and flags. `data` takes the steps, and `probe` is where they are measured.

The first `fixed_geoms` geoms are on the world's body. `pairs` are of geoms, and a `pair_count` of -1 has them found
anew. `jointed` and `welds` are pairs of links that do not collide. `twists` has the linear and angular velocity in the
world of each mocap body, which MuJoCo takes to be at rest, and `carried` tells whether any may be moving.
`springs` has a stiffness and a damping for each equality, which are zero unless it is the edges of a soft body.
"""

AXIS = record_type(integers="qpos dof row", numbers="offset")
"""Where a drive's axis is in MuJoCo's arrays. Its motor is the dry friction of a tendon of its own.

In a step, `row` is that motor's constraint row, or -1, and `offset` the effort that is applied beside it.
"""

SURFACE = record_type(
    integers="special tuned mask ghost direction_body",
    numbers="""
        mu mu2 direction_x direction_y direction_z slip1 slip2 torsion patch_radius surface_radius
        compliance kd min_depth restitution bounce_threshold max_correcting_velocity
    """,
)
"""A geom's surface. It is `special` if it is soft, bounces or slips, and `tuned` by solref or solimp.

The world's count 1, and its own 2. A `ghost` touches without force. `compliance` is 1 / kp.
`direction` is that of `mu`, in the frame of `direction_body`.
"""

GEOM = record_type(
    integers="link collision group moves round slides finger",
    numbers="linear_x linear_y linear_z angular_x angular_y angular_z belt_x belt_y belt_z",
)
"""What a geom stands for. If its surface `slides`, the vectors say how, in the frame of its body.

A `finger` is on a joint that is geared to another, as by a mimic.
"""

HEAP_BODY = record_type(integers="loose group plain first", numbers="lightest heaviest vx vy vz wx wy wz")
"""A body is `loose` if it is free and alone, with its inertia in its own frame. `first` starts a list of contacts."""

HEAP_CONTACT = np.dtype(
    [
        ("next", "i8"),
        ("bodies", "i8", 2),
        *((name, "f8") for name in ("goal", "softness", "mu", "normal_mass", "tangent_mass")),
        *(("inverse_masses", "f8", 2), ("coupling", "f8", 2), ("impulse", "f8", 3), ("frame", "f8", 9)),
        *(("levers", "f8", 18), ("turns", "f8", 18)),
    ],
    align=True,
)
"""For each of the two bodies and three axes, `levers` is the torque of a unit impulse and `turns` the spin it adds.

`coupling` is the velocity along each tangent that a unit impulse along the normal adds.
"""

IMPULSE_COLUMNS = 7
SWEPT = 9
"""The ``exclude`` of a contact that is solved in a heap."""
BLOCK = 16
"""How many geoms in a row share a bounding box."""
MOST_TOUCHES = 256
"""More than the points that MuJoCo finds between any two geoms."""
TOUCH_DISTANCE, TOUCH_POINT, TOUCH_NORMAL, TOUCH_SIZE = 0, 1, 4, 10
"""The numbers of an mjPreContact."""
MOST_SLIDING_FRICTION = 10.0
MOST_SLIP_RATIO = 20.0
DIVERGED, OUT_OF_MEMORY = 1, 2

machine_at = record_reader(MACHINE)
axis_at = record_reader(AXIS)
geom_at = record_reader(GEOM)
surface_at = record_reader(SURFACE)
heap_body_at = record_reader(HEAP_BODY)
heap_contact_at = record_reader(HEAP_CONTACT)
