"""The parameters of place: a joint on its parent, a vehicle's wheels, and the state from which a trial starts."""

from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from bandstand.core.overrides import Key
from bandstand.core.signals import Signals
from bandstand.geometry.pose import IDENTITY, Array, Pose, rotate
from bandstand.loading.parameters.base import XYZ, Draft, Lookup, Quantity, Turn
from bandstand.loading.parameters.surfaces import resize
from bandstand.physics.dofs import is_limited
from bandstand.scene.layout import WORLD_INDEX, Layout
from bandstand.scene.shapes import Capsule, Cylinder, Sphere
from bandstand.support.errors import InputError


class _Wheel(NamedTuple):
    link: int
    collision: int
    axis: Array


def origin(layout: Layout, joint: int) -> dict[str, Quantity]:
    """The joint's place in its parent's frame, as URDF gives it. All that hangs from the joint moves along."""
    placed = layout.joints[joint]
    if placed.child == WORLD_INDEX:
        return {}

    def read(get: Lookup) -> tuple[float, ...]:
        return (_pose(layout, get, placed.parent).inverse() @ _pose(layout, get, placed.child) @ placed.joint.pose).xyz

    def write(draft: Draft, position: tuple[float, ...], _: object) -> None:
        _shift(
            layout,
            draft,
            placed.child,
            _pose(layout, draft, placed.parent).rotation @ np.subtract(position, read(draft)),
        )

    return {"origin": Quantity(read=read, write=write, unit="m", components=XYZ)}


def wheels(layout: Layout, model: str) -> dict[str, Quantity]:
    """The radius and the track of a model's largest wheels, which leaves out casters and rollers."""
    found = _wheels_of(layout, model)
    if not found:
        return {}
    axis = found[0].axis

    def tyre(get: Lookup, wheel: _Wheel) -> Any:
        return get(Key("link", layout.links[wheel.link].name, "collisions"))[wheel.collision]

    def offsets(get: Lookup) -> Array:
        return np.array([(_pose(layout, get, each.link) @ tyre(get, each).pose).position @ axis for each in found])

    def read_radius(get: Lookup) -> float:
        return fmean(tyre(get, wheel).shape.radius for wheel in found)

    def write_radius(draft: Draft, radius: float, _: object) -> None:
        before = read_radius(draft)
        for wheel in found:
            share = tyre(draft, wheel).shape.radius / before
            resize(draft, layout.links[wheel.link].name, wheel.collision, radius * share)

    def write_separation(draft: Draft, separation: float, _: object) -> None:
        if separation <= 0:
            raise InputError(f"the wheel separation of {model!r} must be above zero, not {separation:g}.")
        before = offsets(draft)
        growth = (before - (before.max() + before.min()) / 2) * (separation / np.ptp(before) - 1)
        for wheel, distance in zip(found, growth, strict=True):
            _shift(layout, draft, wheel.link, distance * axis)

    quantities = {"wheel_radius": Quantity(read=read_radius, write=write_radius, unit="m", turn=Turn.MODEL)}
    if np.ptp(offsets(lambda key: getattr(layout.links[layout.link_index[key.owner]].link, key.field))) > 1e-6:
        quantities["wheel_separation"] = Quantity(
            read=lambda get: float(np.ptp(offsets(get))), write=write_separation, unit="m", turn=Turn.MODEL
        )
    return quantities


def states(signals: Signals, owner: str, units: dict[str, str]) -> dict[str, Quantity]:
    """Signals that can be set. A reset undoes them as it does all motion."""

    def quantity(name: str, unit: str) -> Quantity:
        def read(_: Lookup) -> Any:
            value = signals.reader(name)()
            return tuple(value.tolist()) if isinstance(value, np.ndarray) else value

        def write(draft: Draft, value: Any, _: object) -> None:
            draft.moves.append(partial(place, value))

        def place(value: Any) -> None:
            for change in signals.settings({name: value}):
                change()

        turn = Turn.MOTION if name.endswith("velocity") else Turn.PLACE
        return Quantity(read=read, write=write, unit=unit, components=signals.find(name).components, turn=turn)

    return {name: quantity(f"{owner}.{name}", unit) for name, unit in units.items()}


def _wheels_of(layout: Layout, model: str) -> list[_Wheel]:
    candidates: list[tuple[float, _Wheel]] = []
    for placed in map(layout.joints.__getitem__, layout.models[model].joints):
        joint = placed.joint
        spins = joint.type in ("revolute", "continuous", "universal", "revolute2") and not is_limited(joint.axes[-1])
        if not spins or placed.child == WORLD_INDEX:
            continue
        child = layout.links[placed.child]
        axis = np.array(rotate((child.pose @ joint.pose).wxyz, joint.axes[-1].direction))
        rounds = [
            (each.shape.radius, number)
            for number, each in enumerate(child.link.collisions)
            if isinstance(each.shape, Sphere)
            or (
                isinstance(each.shape, Cylinder | Capsule)
                and abs((child.pose @ each.pose).rotation[:, 2] @ axis) > 0.99
            )
        ]
        if rounds and abs(layout.models[model].pose.rotation[:, 2] @ axis) < 0.5:
            radius, number = max(rounds)
            candidates.append((radius, _Wheel(placed.child, number, axis)))
    largest = max((radius for radius, _ in candidates), default=0.0)
    return [wheel for radius, wheel in candidates if radius > 0.8 * largest]


def _pose(layout: Layout, get: Lookup, link: int) -> Pose:
    """Return a link's described pose in the world."""
    if link == WORLD_INDEX:
        return IDENTITY
    placed = layout.links[link]
    own: Pose = get(Key("link", placed.name, "pose"))
    return layout.models[placed.model].pose @ own


def _shift(layout: Layout, draft: Draft, link: int, in_world: Array) -> None:
    """Move a link and all that hangs from it."""
    beneath = [link]
    for parent in beneath:
        children = (placed.child for placed in layout.joints if placed.parent == parent)
        beneath += [child for child in dict.fromkeys(children) if child not in (WORLD_INDEX, *beneath)]
    for placed in map(layout.links.__getitem__, beneath):
        key, in_model = Key("link", placed.name, "pose"), in_world @ layout.models[placed.model].pose.rotation
        draft.changes[key] = Pose.unchecked(tuple((draft(key).position + in_model).tolist()), draft(key).wxyz)
