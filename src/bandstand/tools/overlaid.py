"""Makes an overlay's changes in the description itself, for the tools that read a description and do not run it."""

from dataclasses import replace

from bandstand.loading.load import load
from bandstand.loading.overlays import apply_overlays, overlays_of, physics_of
from bandstand.loading.solver import with_solver
from bandstand.scene.model import OVERLAY, ModelDescription
from bandstand.scene.single_model import laid_out
from bandstand.scene.world import World
from bandstand.support.errors import Findings


def overlaid(description: World | ModelDescription) -> tuple[World | ModelDescription, list[str]]:
    """Return a description with the values that its overlays give, and the names of those that it cannot hold.

    It keeps the overlays only if there are any of those: a plugin's settings, a sensor's errors, an actuator, or
    what a lone model leaves to its world.
    """
    if not overlays_of(description):
        return description, []
    plain = replace(description, extensions=tuple(each for each in description.extensions if each.tag != OVERLAY))
    with load(plain, run_code=False, ground=False) as sim:
        apply_overlays(sim, description, Findings(), spawned=False, for_good=False)
        layout, others = sim.runtime.overrides.made_in(before := laid_out(plain))
    left = [f"the {key.kind}s of {key.owner!r}" for key in others]
    step, solver = physics_of(description)
    changed: World | ModelDescription
    if isinstance(description, World):
        changed = with_solver(layout.world, step, solver) if step or solver else layout.world
    else:
        changed = layout.world.models[0]
        if step or solver or replace(layout.world, models=()) != replace(before.world, models=()):
            left.append("the world's gravity or physics")
    return replace(changed, extensions=description.extensions) if left else changed, list(dict.fromkeys(left))
