"""The MuJoCo engine.

`translation` turns a layout into a MuJoCo model, and `step_loop` steps it. Contacts are found in `broadphase` and
`pair_contacts`, and `solver` finds their impulses with those of the joints' rows, which `constraint_rows` shapes.
Bodies from MJCF files move by MuJoCo's own rules instead, as `scenes` says.
"""
