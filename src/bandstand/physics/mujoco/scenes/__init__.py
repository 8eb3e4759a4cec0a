"""Steps bodies from MJCF files by MuJoCo's own rules, in a world where all else moves by Gazebo's.

They are in the same compiled model as the rest. The bodies of one file are a *scene*, which has an mjData and options
of its own, and is stepped by MuJoCo's own collision, solver and integrator. An island that also holds something moving
from outside its scene is handed to `solver`, and the scene integrates the forces that come back.

| Module | Job |
|---|---|
| `scenes`, `records` | Sets up each scene of a compiled model. |
| `transmissions` | Finds the joints that each actuator drives, whose commands switch it off. |
| `element_state` | Finds each element's part of the state, to carry it to another model. |
| `stepping` | The kernels that step the scenes, around the step of all else. |
| `contacts` | The kernels that adjust a scene's contacts, and hand its islands over. |
"""
