"""Bodies from MJCF files, which move by MuJoCo's own rules in a world where all else moves by Gazebo's.

They are in the same compiled model as the rest. The bodies of one file are a *scene*, which has an mjData and options
of its own, and is stepped by MuJoCo's own collision, solver and integrator. An island that also holds something moving
from outside its scene is handed to `solver`, and the scene integrates the forces that come back.

| Module | Job |
|---|---|
| `translation` | Adds a file's elements to the spec. |
| `scenes`, `records` | Sets up each scene of a compiled model, and keeps its state. |
| `stepping` | The kernels that step the scenes, around the step of all else. |
| `contacts` | The kernels that adjust a scene's contacts, and hand its islands over. |
| `keyframes` | Puts models into their keyframes. |
| `access` | What users read and write: controls, sensors and equalities. |
"""
