"""The constraint solver: contacts with exact Coulomb friction, motors, dry friction, limits and loops.

MuJoCo gives the inertia, the contact points and the rows of joints. Its own solver relaxes the friction cone to make
the problem convex, so that what slides is also pushed apart. This one does not.

| Module | Stage |
|---|---|
| `warm_start` | Each contact gets the impulse of the nearest one of the last step. |
| `islands` | Trees that touch are grouped. Each island is solved by itself. |
| `constraints`, `contact_law` | An island's Jacobians, and how each contact yields, slips and bounces. |
| `newton`, `skyline` | A semismooth Newton method, and the factoring of its matrix. |
| `sweeps` | Projected Gauss-Seidel, for heaps that are too large to factor. |
| `response` | The impulse of one constraint, which both methods share. |
| `rows` | Arithmetic on the four rows of a constraint at once. |
| `solve` | The kernel that runs all this, on one thread or two. |
"""
