"""The MuJoCo engine.

`translation` turns a layout into a MuJoCo model, and `step_loop` steps it. Contacts are found in `broadphase`, and
solved by MuJoCo on the rows that `constraint_rows` shapes, or in a pile of loose bodies by `pile_solver`.
"""
