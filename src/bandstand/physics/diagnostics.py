"""Findings about what no engine does, and the error with which any stops."""

from collections.abc import Collection

from bandstand.physics import soft_bodies
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.dialect import gazebo_of
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.model import OVERLAY
from bandstand.support.errors import Findings, Impact, SimulationError, nearest

_SETTINGS = "integrator solver iterations tolerance cone impratio noslip_iterations solref solimp density viscosity"
_KNOWN = [soft_bodies.TAG, *(f"bandstand:{name}" for name in _SETTINGS.split())]


def divergence(layout: Layout, steps: int, link: int) -> SimulationError:
    """Return the error for the step that comes after so many."""
    placed, time = layout.links[link], round((steps + 1) * layout.world.physics.step, 9)
    return SimulationError(
        f"the physics diverged at {time:g} s, at the link {placed.name!r}. Check its inertia and the efforts and gains "
        "that act on it, or take a shorter step.",
        placed.link.source,
    )


def report_carried(layout: Layout, links: Collection[int], findings: Findings) -> None:
    """Add a finding for each joint that swings from some links, which a script or a set velocity moves."""
    if not (links and layout.joints):
        return
    tree = Tree(layout)
    for joint, branch in tree.joint_branches.items():
        if branch.parent == WORLD_INDEX or tree.rigid[branch.parent] != WORLD_INDEX:
            continue
        if tree.rigid[branch.link] != WORLD_INDEX and (root := tree.ancestry(branch.parent)[-1].link) in links:
            placed = layout.joints[joint]
            findings.approximated(
                placed.joint.source,
                f"what hangs on joint {placed.joint.name!r} is carried along by {layout.links[root].link.name!r}, but "
                "does not feel its acceleration or its turning. For that, make the carrier a link that joints drive.",
            )


def report_unused(layout: Layout, findings: Findings) -> None:
    """Add a finding for velocity decay, joints on kinematic links, and our elements that are misspelt or misplaced."""
    report_carried(layout, {index for index, each in enumerate(layout.links) if each.link.kinematic}, findings)
    for placed in layout.links:
        if any(placed.link.velocity_decay) and not placed.static:
            message = f"the velocity decay of link {placed.link.name!r} has no effect, as in gz-sim."
            impact: Impact = "none" if gazebo_of(layout, placed.model) == "gz-sim" else "behaviour"
            findings.ignored(placed.link.source, f"{message} For drag, give the world <bandstand:viscosity>.", impact)
    nodes = [
        node for placed in layout.models.values() for node in placed.model.extensions if node.tag != soft_bodies.TAG
    ]
    nodes += layout.world.extensions
    nodes += [node for placed in layout.joints for node in placed.joint.extensions]
    for placed in layout.links:
        nodes += placed.link.extensions
        nodes += [node for collision in placed.link.collisions for node in collision.extensions]
    for node in (node for node in nodes if node.tag != OVERLAY):
        advice = "A soft body belongs in a <model>, and solver settings in <physics>."
        if node.tag not in _KNOWN:
            advice = " ".join(f"Did you mean <{tag}>?" for tag in nearest(node.tag, _KNOWN)) or "Leave it out."
        findings.ignored(node.source, f"<{node.tag}> means nothing here. {advice}")
