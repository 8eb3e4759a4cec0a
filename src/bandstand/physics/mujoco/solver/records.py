"""The records of the constraint solver.

The solver works in whitened coordinates. With the inertia factored as M = Lᵀ D L, the unknown is x = √D L Δv, where Δv
is the step's change of velocity. There the inertia is the identity, and a constraint's Jacobian is Y = J L⁻¹ / √D,
which reaches no more dofs than J and their ancestors.
"""

from bandstand.physics.native import record_reader, record_type

CONSTRAINT = record_type(
    integers="source rubs shape entries count",
    numbers="""
        least most lift slip friction:4 cone:4 bias:4 compliance:4 mobility:4
        impulse:4 relaxed:4 stiffness:4 slide:4 drag:4 best:4 change:4
    """,
)
"""One row of a joint, or the four of a contact: its normal, two tangents, and the turn about the normal.

`source` is the number of the contact, or for one of MuJoCo's rows -1 less its number. `entries` is the address of
`count` of `ENTRY`. A row's velocity, less what it should be, is u = `bias` + Y x. Its impulse is -u / `compliance`,
held from `least` to `most` in the first row. If the constraint `rubs`, the others are held in the friction cone
Σ `cone`ᵢ γᵢ² ≤ γ₀². `mobility` is about the velocity that a unit impulse adds to its own row.

The cone's section has a `shape`, and the half-widths `friction`. `relaxed` is the impulse that the constraint would
choose if the others kept theirs, and `slip` how hard it then slides. `stiffness`, `slide` and `drag` are its derivative
there (see `response`). `best` and `change` are Newton's. `lift` is the speed at which a deep overlap is moved apart.
"""

ENTRY = record_type(integers="dof column", numbers="rows:4")
"""A column of a constraint's Jacobian. `dof` is MuJoCo's number for it, and `column` the island's."""

COLUMN = record_type(integers="dof first start", numbers="scale free best step")
"""A dof of an island. `scale` is 1 / √D, and `free` is x without constraints.

Its row and its column of Newton's matrix reach back to `first`, and their element k is at `start` + k.
"""

TREE = record_type(integers="group next first_tree first_item neighbours in_scene", numbers="rank")
"""A kinematic tree. `group` leads to the one that stands for its island, whose `first_tree` and `first_item` start the
lists of the island's trees and constraints. Both end in -1. It is not solved here while it is `in_scene` (see `mjcf`).
"""

IMPULSE = record_type(integers="pair", numbers="point:3 impulse:3 twist")
"""What a contact applies to the later of its two geoms, in the world's axes. `twist` is about its normal."""

JOINT_IMPULSES = record_type(numbers="motor friction limit speed_limit")
"""What the bounded rows of a dof applied in the last step."""

WORKER = record_type(
    integers="""
        room free end trees tree_count columns size constraints count change step lower upper elements
        rigid_only
    """,
    numbers="lightest heaviest least_error padding:8",
)
"""The island that one thread is solving. Its arrays are carved from the memory between `room` and `end`.

It has `size` columns and `count` constraints. `change` is the address of x, and `step` that of a change to it. `lower`
and `upper` are the two halves of Newton's matrix, each of so many `elements`. `lightest` and `heaviest` are the masses
of its floating trees, and `rigid_only` says that it has no others.
`padding` keeps two workers out of one cache line.
"""

CIRCLE, ELLIPSE, BOX = range(3)
"""The shapes of a friction cone's section."""

NEXT, DONE, WANTED, COUNTERS = 0, 16, 32, 48
"""Integers that the threads share, each in a cache line of its own: the next tree whose island is on offer, how many
are done, and whether help is wanted."""

constraint_at = record_reader(CONSTRAINT)
entry_at = record_reader(ENTRY)
column_at = record_reader(COLUMN)
tree_at = record_reader(TREE)
impulse_at = record_reader(IMPULSE)
joint_impulses_at = record_reader(JOINT_IMPULSES)
worker_at = record_reader(WORKER)
