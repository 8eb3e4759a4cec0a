"""Finds the allowed collision matrix by sampling postures, as MoveIt's set-up assistant does."""

from dataclasses import replace

import numpy as np

from bandstand.core.randomness import generator
from bandstand.geometry.pose import Array
from bandstand.manipulation.planning.ik import sampling_bounds
from bandstand.manipulation.planning.scene import PlanningScene, RobotModel
from bandstand.scene.layout import WORLD_INDEX

_SAMPLES = 60
_ALWAYS, _OFTEN = 0.95, 0.3


def with_allowed_collisions(robot: RobotModel, links: Array, own: range, positions: Array) -> RobotModel:
    """Return a robot that skips links which a joint connects, and those of its `own` that overlap in any posture.

    Links that are often about a margin from one another, or from something static, get a smaller one.
    """
    skipped, snug, tree = robot.skipped.copy(), robot.snug.copy(), robot.chain.tree
    placed = tree.layout.links

    def solid_above(link: int) -> int:
        return next((each.link for each in tree.ancestry(link) if placed[each.link].link.collisions), WORLD_INDEX)

    for link, branch in tree.link_branches.items():
        if (above := solid_above(branch.parent)) != WORLD_INDEX:
            skipped[link, above] = skipped[above, link] = True
    loose = [index for index, link in enumerate(placed) if index not in own and not link.static]
    scene = PlanningScene(robot=replace(robot, skipped=skipped), links=links, ignored=loose)
    samples = generator(0, "neighbours").uniform(*sampling_bounds(robot, positions), (_SAMPLES, len(positions)))
    pairs, owners = np.unique(robot.geometry.links[scene.pairs.geoms], axis=0, return_inverse=True)
    gaps = np.full((len(pairs), _SAMPLES), np.inf)
    np.minimum.at(gaps, owners.ravel(), np.transpose([scene.gaps(sample) for sample in samples]))
    for (one, other), of_pair in zip(pairs.tolist(), gaps, strict=True):
        if other in own and np.mean(of_pair <= 0) >= _ALWAYS:
            skipped[one, other] = skipped[other, one] = True
        elif len(near := of_pair[(of_pair > 0) & (of_pair < 1.5 * robot.margin)]) >= _OFTEN * _SAMPLES:
            snug[one, other] = snug[other, one] = np.median(near) / 4
    return replace(robot, skipped=skipped, snug=snug)
