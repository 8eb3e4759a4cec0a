"""The page's edits of a running world. Each makes its change at once, and returns the `Change` that takes it back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bandstand.core.handles.link import Link
from bandstand.core.handles.sensor import Sensor
from bandstand.core.overrides import Key
from bandstand.core.simulation import Simulation
from bandstand.geometry.inertia import Inertial
from bandstand.geometry.pose import Pose
from bandstand.scene.node import Node
from bandstand.support.arguments import bounded
from bandstand.support.errors import InputError
from bandstand.viewer.history import Change


def move(sim: Simulation, name: str, pose: Pose) -> Change:
    """Put a model at a pose in the world, at rest."""
    earlier = sim.model(name).pose
    sim.model(name).set_pose(pose)
    return partial(move, sim, name, earlier)


def delete(sim: Simulation, name: str) -> Change:
    """Remove a model. It comes back at rest where it was, and its plugins start afresh."""
    model, runtime = sim.model(name), sim.runtime
    description, pose = model.description, model.pose
    options = next(each.options for each in runtime.members if each.name == name and not each.added)
    single = (each for each in model.joints.values() if len(each.description.axes) == 1 and each.type != "ball")
    positions = {} if model.static else {each.name: each.position for each in single}
    looks = {key: look for key, look in runtime.looks.items() if key[1].startswith(f"{name}::")}
    sim.remove(model)

    def put_back() -> Change:
        again = sim.spawn(
            description,
            name=name,
            namespace=options.namespace,
            controllers=[*options.controllers, *["auto"] * options.plain_controllers],
            activate=options.activate,
            run_code=options.run_code,
        )
        for joint, position in positions.items():
            _settle(sim, joint, position)
        if again.links:
            again.set_pose(pose)
        runtime.looks = runtime.looks | looks
        return partial(delete, sim, name)

    return put_back


def set_mass(sim: Simulation, links: Sequence[Link], mass: float) -> Change:
    """Scale the masses and inertias of some links, so that together they have `mass` kilograms."""
    inertials = {link.name: link.description.inertial for link in links}
    if not (total := sum(each.mass for each in inertials.values())):
        raise InputError("it has no mass to scale. Give it an <inertial>.")
    scale = bounded(mass, "a mass", above=0) / total
    scaled = {
        Key("link", name, "inertial"): Inertial.from_tensor(scale * each.mass, each.center, scale * each.tensor)
        for name, each in inertials.items()
    }
    return override(sim, scaled)


def set_friction(sim: Simulation, links: Sequence[Link], mu: float) -> Change:
    """Give every collision of some links one coefficient of friction, in both directions."""
    mu = bounded(mu, "a coefficient of friction", at_least=0)
    changed = {
        Key("link", link.name, "collisions"): tuple(
            replace(each, surface=replace(each.surface, mu=mu, mu2=mu)) for each in link.description.collisions
        )
        for link in links
    }
    return override(sim, changed)


def set_rate(sim: Simulation, sensor: Sensor, rate: float) -> Change:
    """Set a sensor's rate in Hz: in the plugin that measures for it, and in its description, which is what is saved."""
    rate, placed = bounded(rate, "a sensor's rate", at_least=0), sim.runtime.layout.sensors[sensor.name]
    parameters = placed.sensor.parameters
    children = (*(each for each in parameters.children if each.tag != "update_rate"), Node("update_rate", repr(rate)))
    described = replace(placed.sensor, parameters=replace(parameters, children=children))
    carried = Key("link" if placed.joint is None else "joint", placed.carrier, "sensors")
    sensors = tuple(described if each.name == described.name else each for each in sim.runtime.overrides.get(carried))
    return override(sim, {carried: sensors, Key("setting", sim.runtime.plugin_of(sensor).name, "update_rate"): rate})


def override(sim: Simulation, values: Mapping[Key, Any]) -> Change:
    """Set parameters in one go, so that they outlast a reset."""
    overrides = sim.runtime.overrides
    try:
        earlier = {key: overrides.get(key) for key in values}
    except KeyError as error:
        raise InputError(f"{error.args[0]} is no longer in the world.") from None
    with overrides.for_good():
        overrides.apply(values)
    return partial(override, sim, earlier)


def _settle(sim: Simulation, name: str, position: float) -> None:
    """Put a joint at a position, and keep a manager that has just started from pulling it back to its first."""
    joint = sim.joint(name)
    joint.set_position(position)
    if (manager := sim.runtime.claimant(name)) and not joint.description.axes[0].mimic:
        joint.command(position=position, master=manager)
