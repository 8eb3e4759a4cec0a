"""Which links may collide: those of one model only with ``self_collide``, and those that a joint connects never."""

from collections import defaultdict
from itertools import combinations, product

from bandstand.physics.kinematic_tree import Partition, Tree
from bandstand.scene.layout import WORLD_INDEX


def collision_groups(tree: Tree) -> list[int]:
    """Number the links, so that those with one number never collide. Grounded links have 0.

    Models that a joint connects count as one.
    """
    links = tree.layout.links
    models = Partition()
    first_of: dict[str, int] = {}
    for index, placed in enumerate(links):
        if index not in tree.grounded:
            models.join(index, first_of.setdefault(placed.model, index))
    for joint in tree.layout.joints:
        ends = {joint.parent, joint.child}
        if WORLD_INDEX not in ends and not ends & tree.grounded:
            models.join(joint.parent, joint.child)
    numbers: dict[tuple[bool, int], int] = {}
    groups = []
    for index, placed in enumerate(links):
        key = (True, index) if placed.link.self_collide else (False, models[index])
        groups.append(0 if index in tree.grounded else numbers.setdefault(key, len(numbers) + 1))
    return groups


def jointed_pairs(tree: Tree, groups: list[int]) -> list[tuple[int, int]]:
    """Return the pairs of links that a joint keeps from colliding, though their groups differ.

    Links on fixed joints count as one, as they do once Gazebo has read a URDF.
    """
    joints = [joint for joint in tree.layout.joints if WORLD_INDEX not in (joint.parent, joint.child)]
    lumps = Partition()
    for joint in joints:
        if joint.joint.type == "fixed":
            lumps.join(joint.parent, joint.child)
    members = defaultdict(list)
    for index, placed in enumerate(tree.layout.links):
        if placed.link.collisions:
            members[lumps[index]].append(index)
    pairs = {pair for lump in members.values() for pair in combinations(lump, 2)}
    for joint in joints:
        if joint.joint.type not in ("fixed", "floating"):
            pairs.update(product(members[lumps[joint.parent]], members[lumps[joint.child]]))
    return sorted({(min(pair), max(pair)) for pair in pairs if groups[pair[0]] != groups[pair[1]]})
