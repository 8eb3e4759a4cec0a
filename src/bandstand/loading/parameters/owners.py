"""Lists everything in a simulation that has parameters, by scoped name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

from bandstand.core.signals import Signals
from bandstand.core.simulation import Simulation
from bandstand.loading.parameters import appearance, joints, masses, mjcf, placements, plugins, surfaces
from bandstand.loading.parameters.base import Kind, Quantity
from bandstand.scene.layout import Layout, scoped
from bandstand.support.errors import NOWHERE, InputError, Source

_PLACE = {"position": "m", "rpy": "rad"}
_MOTION = {"linear_velocity": "m/s", "angular_velocity": "rad/s"}


@dataclass(eq=False)
class Owner:
    """A part of a simulation that has parameters, such as a link, a joint or a plugin."""

    kind: Kind
    name: str
    make: Callable[[], dict[str, Quantity]]
    source: Source = NOWHERE
    parts: list["Owner"] = field(default_factory=list)
    """Those which answer for a quantity that it lacks: a model's links, and a link's collisions and visuals."""
    holder: "Owner | None" = None
    is_detail: bool = False
    """Whether it is a collision or a visual."""

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        """Its quantities by name, made when they are first needed."""
        return self.make()

    @property
    def short_name(self) -> str:
        """A link's only collision or visual goes by the link's name."""
        if not (self.is_detail and self.holder) or sum(each.kind == self.kind for each in self.holder.parts) > 1:
            return self.name
        return self.holder.name

    def hold(self, part: "Owner") -> "Owner":
        """Make `part` one of its parts, and return that."""
        self.parts.append(part)
        part.holder = self
        return part


def owners(sim: Simulation) -> list[Owner]:
    """Return them all. Of two that share a name and a quantity, the earlier is meant."""
    layout, signals = sim.runtime.layout, Signals(sim)
    links = [_link(sim, layout, index) for index in range(len(layout.links))]
    models = {
        name: Owner("model", name, partial(_of_model, layout, signals, name), placed.model.source)
        for name, placed in layout.models.items()
    }
    for link, placed in zip(links, layout.links, strict=True):
        models[placed.model].hold(link)
    for name, model in models.items():
        if holder := models.get(name.rpartition("::")[0]):
            holder.hold(model)
    return [
        Owner("world", "", surfaces.of_world, layout.world.source),
        Owner("world", "physics", surfaces.of_physics, layout.world.physics.source),
        Owner("world", "scene", partial(appearance.of_scene, sim), layout.world.source),
        *(owner for index in range(len(layout.joints)) for owner in _axes(sim, layout, signals, index)),
        *links,
        *models.values(),
        *(part for link in links for part in link.parts),
        *(
            Owner("sensor" if name in layout.sensors else "plugin", name, partial(_of_plugin, sim, name), each.source)
            for name, each in sim.plugins.items()
        ),
        *(Owner("light", name, partial(appearance.of_light, sim, name)) for name in sim.lights),
        *_of_mjcf(layout),
    ]


def _link(sim: Simulation, layout: Layout, index: int) -> Owner:
    placed = layout.links[index]
    name, link = placed.name, placed.link
    weighs = link.inertial.mass > 0 and not placed.static
    owner = Owner("link", name, partial(masses.of_link, name) if weighs else dict, link.source)
    for number, collision in enumerate(link.collisions):
        make = partial(surfaces.of_collision, name, number, collision.shape)
        owner.hold(Owner("link", scoped(name, collision.name), make, collision.source, is_detail=True))
    for visual in link.visuals:
        full_name = scoped(name, visual.name)
        owner.hold(
            Owner("visual", full_name, partial(appearance.of_visual, sim, full_name), visual.source, is_detail=True)
        )
    return owner


def _of_model(layout: Layout, signals: Signals, name: str) -> dict[str, Quantity]:
    links = [layout.links[index] for index in layout.models[name].links]
    moving = [placed.name for placed in links if placed.link.inertial.mass > 0 and not placed.static]
    states = (_PLACE | _MOTION if moving else _PLACE) if links else {}
    return masses.of_model(moving) | placements.wheels(layout, name) | placements.states(signals, name, states)


def _of_mjcf(layout: Layout) -> Iterator[Owner]:
    for model, placed in layout.models.items():
        for number, record in enumerate(placed.model.mjcf):
            for index, element in enumerate(record.elements):
                if element.kind == "actuator" or element.kind == "tendon":
                    make = partial(mjcf.of_element, model, number, index, element)
                    yield Owner(element.kind, scoped(model, element.name), make, element.source)


def _of_plugin(sim: Simulation, name: str) -> dict[str, Quantity]:
    return plugins.of_plugin(sim.plugins[name])


def _axes(sim: Simulation, layout: Layout, signals: Signals, index: int) -> Iterator[Owner]:
    placed = layout.joints[index]

    def make(number: int, name: str) -> dict[str, Quantity]:
        quantities = {} if number else placements.origin(layout, index)
        if number < len(placed.joint.axes):
            slides, driven = placed.joint.type in ("prismatic", "planar"), _is_driven(sim, index, number)
            quantities |= joints.of_axis(placed.name, number, slides=slides, driven=driven)
            if driven:
                unit = "m" if slides else "rad"
                quantities |= placements.states(signals, name, {"position": unit, "velocity": f"{unit}/s"})
        return quantities

    for number in range(max(len(placed.joint.axes), 1)):
        name = f"{placed.name}[{number}]" if number else placed.name
        yield Owner("joint", name, partial(make, number, name), placed.joint.source)


def _is_driven(sim: Simulation, joint: int, axis: int) -> bool:
    try:
        sim.runtime.engine.actuator(joint, axis)
    except InputError:
        return False
    return True
