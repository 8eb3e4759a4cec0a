"""Motion planning: from a goal to a timed path that hits nothing. Nothing here moves a robot."""

from importlib.util import find_spec

from bandstand.support.extras import missing

if not (find_spec("ompl") and find_spec("toppra")):
    raise missing("planning", "planning needs OMPL and toppra")
