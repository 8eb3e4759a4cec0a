"""The kernel of gravity compensation, which is imported only when a world needs it."""

from typing import NamedTuple

from bandstand.geometry.pose import Array, Vector
from bandstand.physics.effect_records import LinkState, read, size_of
from bandstand.physics.effects import FORCE, TORQUE
from bandstand.physics.vectors import cross, dot, plus, rotated, store, vector_at
from bandstand.support.jit import inlined, lean_kernel

_ZERO = (0.0, 0.0, 0.0)


class Weight(NamedTuple):
    """A link's weight in the world's axes, and its centre of mass in its own frame. Each link's comes first."""

    force: Vector
    centre: Vector


class Support(NamedTuple):
    """A joint. One flag for each link follows it, which says whether the joint bears that link."""

    child: float
    parent: float
    """The row of its parent link, or -1 for one that is outside the model."""
    anchor: Vector
    """In the child's frame."""
    axis: Vector
    """In the child's frame."""
    slides: float
    max_effort: float


_WEIGHT, _SUPPORT = size_of(Weight), size_of(Support)


@lean_kernel
def bear_weight(time: float, step: float, states: Array, wrenches: Array, axes: Array, values: Array) -> None:
    """Apply at each `Support` the effort that balances the weight beyond it: the G(q) of the equations of motion."""
    count = len(states)
    for start in range(count * _WEIGHT, len(values), _SUPPORT + count):
        joint = read(Support, values, start)
        child = read(LinkState, states[int(joint.child)])
        axis = rotated(child.orientation, joint.axis)
        anchor = plus(child.position, rotated(child.orientation, joint.anchor), 1.0)
        effort = 0.0
        for row in range(count):
            if values[start + _SUPPORT + row]:
                link, weight = read(LinkState, states[row]), read(Weight, values, row * _WEIGHT)
                arm = plus(plus(link.position, rotated(link.orientation, weight.centre), 1.0), anchor, -1.0)
                effort -= dot(axis, weight.force if joint.slides else cross(arm, weight.force))
        effort = min(max(effort, -joint.max_effort), joint.max_effort)
        _exert(states, wrenches, int(joint.child), anchor, plus(_ZERO, axis, effort), joint.slides)
        if joint.parent >= 0:
            _exert(states, wrenches, int(joint.parent), anchor, plus(_ZERO, axis, -effort), joint.slides)


@inlined
def _exert(states: Array, wrenches: Array, row: int, point: Vector, effort: Vector, is_force: float) -> None:
    """Add a force at a point in the world, or a torque, to a link's wrench."""
    if is_force:
        store(wrenches[row], FORCE, plus(vector_at(wrenches[row], FORCE), effort, 1.0))
    torque = cross(plus(point, read(LinkState, states[row]).position, -1.0), effort) if is_force else effort
    store(wrenches[row], TORQUE, plus(vector_at(wrenches[row], TORQUE), torque, 1.0))
