"""Bounds on the size of a description. Input past a bound is refused at once. docs/files.md lists them."""

FILE_BYTES = 64_000_000
ELEMENTS = 1_000_000
"""In one file."""
NESTING = 100
"""Elements inside elements."""
INCLUDE_DEPTH = 32
"""Includes inside includes, and models inside models."""
INCLUDES = 50_000
PARTS = 1_000_000
"""Models, links, joints, frames, collisions, visuals and sensors, counting every copy."""
POPULATION = 10_000
MAGNITUDE = 1e15
"""Of a length, angle, mass or inertia."""
MACRO_DEPTH = 1_000
XACRO_STEPS = 1_000_000
"""In the expansion of one file. An operation or an item of a value is one step, and an element five."""
XACRO_VALUE = 100_000
"""Characters and items in one value."""
FOLDERS = 2_000
"""That a search for a package or model lists, below each place where it starts."""
