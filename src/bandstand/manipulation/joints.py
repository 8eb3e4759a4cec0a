"""Chooses the joints of a model that make its arm."""

from collections.abc import Sequence

from bandstand.core.handles.model import Model
from bandstand.manipulation.planning.chain import SINGLE_AXIS
from bandstand.manipulation.srdf import Semantics
from bandstand.physics.kinematic_tree import Tree
from bandstand.plugins.ros2_control.finger_joints import finger_joints
from bandstand.scene.layout import Layout
from bandstand.support.errors import InputError, suggest


def choose_joints(
    model: Model, layout: Layout, semantics: Semantics, group: str | Sequence[str] | None, driven: list[list[str]]
) -> tuple[list[str], str]:
    """Return an arm's joints from the base outwards, and the tip that its SRDF group names, if any.

    Without a `group`, they are those of the trajectory controller with the most, or else of the SRDF's first group, or
    else of the longest chain. Fingers do not count.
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
        found = finger_joints(layout, model.name)
        fingers = {*found.closing, *found.resting, *found.linked}
        arms = sorted(([name for name in each if name not in fingers] for each in driven), key=len, reverse=True)
        joints = next(filter(None, (*arms, *groups.values(), _longest(above, fingers))), [])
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


def _longest(above: dict[str, list[str]], fingers: set[str]) -> list[str]:
    """Return the joints that all of the longest chains share, without those of fingers."""
    chains = [chain for name, chain in above.items() if name not in fingers] or list(above.values())
    chains = [chain for chain in chains if len(chain) == max(map(len, chains))]
    return [name for name in next(iter(chains), []) if all(name in chain for chain in chains)]
