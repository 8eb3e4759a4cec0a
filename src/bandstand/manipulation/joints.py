"""Chooses the joints of a model that make its arm."""

from collections.abc import Sequence

from bandstand.core.handles.model import Model
from bandstand.manipulation.planning.chain import SINGLE_AXIS
from bandstand.manipulation.srdf import Semantics
from bandstand.physics.kinematic_tree import Tree
from bandstand.scene.layout import Layout
from bandstand.support.errors import InputError, suggest


def choose_joints(
    model: Model, layout: Layout, semantics: Semantics, group: str | Sequence[str] | None, driven: list[list[str]]
) -> tuple[list[str], str]:
    """Return an arm's joints from the base outwards, and the tip that its SRDF group names, if any.

    Without a `group`, they are those of the trajectory controller with the most, or else of the SRDF's first group, or
    else of the longest chain.
    """
    above = _joints_above(model, layout)
    groups = {
        name: [joint for joint in each.joints if joint in above and joint not in semantics.passive]
        for name, each in semantics.groups.items()
    }
    if isinstance(group, str):
        if group not in groups:
            hint = suggest(group, groups) if groups else "Give an SRDF in srdf=, or a list of joints."
            raise InputError(f"there is no group {group!r}. {hint}")
        joints = groups[group]
    elif group is not None:
        joints = list(dict.fromkeys(group))
        for name in joints:
            if name not in above:
                raise InputError(f"{model.name!r} has no hinge or slide {name!r}. {suggest(str(name), above)}")
    else:
        joints = next(
            filter(None, (*sorted(driven, key=len, reverse=True), *groups.values(), _longest(model, above))), []
        )
    joints = sorted((name for name in joints if name in above), key=lambda name: len(above[name]))
    if not joints:
        raise InputError(f"there is no joint of {model.name!r} to plan for: no hinge or slide that mimics no other.")
    tips = (semantics.groups[name].tip for name, members in groups.items() if set(members) == set(joints))
    return joints, next(tips, "")


def _joints_above(model: Model, layout: Layout) -> dict[str, list[str]]:
    """Return each joint that can be planned for, with all such from the base up to itself."""
    tree = Tree(layout)
    names = {
        layout.joint_index[joint.name]: name
        for name, joint in model.joints.items()
        if joint.type in SINGLE_AXIS and layout.joint_index[joint.name] in tree.joint_branches
    }
    paths = {
        name: [names[each.joint] for each in tree.ancestry(tree.joint_branches[index].link) if each.joint in names]
        for index, name in names.items()
    }
    free = {name for name in paths if not model.joint(name).description.axes[0].mimic}
    return {name: [each for each in path[::-1] if each in free] for name, path in paths.items() if name in free}


def _longest(model: Model, above: dict[str, list[str]]) -> list[str]:
    """Return the joints that all of the longest chains share, without a last one that is mimicked: a finger."""
    most = max(map(len, above.values()), default=0)
    chains = [chain for chain in above.values() if len(chain) == most]
    shared = [name for name in next(iter(chains), []) if all(name in chain for chain in chains)]
    leaders = {axis.mimic.joint for joint in model.joints.values() for axis in joint.description.axes if axis.mimic}
    return shared[:-1] if len(shared) > 1 and shared[-1] in leaders else shared
