"""The registry that lets a `Simulation` spawn models without knowing any format, sensor or plugin."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bandstand.core.plugin import Blueprint
from bandstand.core.plugin_manager import Member
from bandstand.core.simulation import Simulation
from bandstand.formats.fuel import cache_folders
from bandstand.formats.options import ReaderOptions, Search
from bandstand.formats.search import Finder
from bandstand.geometry.pose import PoseLike
from bandstand.loading.actors import spawned_actor
from bandstand.loading.catalogue import CONTROLLER_MANAGER, plugin_classes_for, stock_class
from bandstand.loading.overlays import apply_overlays
from bandstand.loading.sources import Loadable, description_of
from bandstand.loading.unserved import report_unserved_parts
from bandstand.loading.user_code import UserPlugins
from bandstand.loading.wiring import Wiring
from bandstand.scene.layout import Layout
from bandstand.scene.model import ModelDescription
from bandstand.scene.world import World
from bandstand.support.errors import Findings, InputError


def amended(model: ModelDescription, findings: Findings) -> ModelDescription:
    """Return a model with the changes that stock plugins make to it and to those inside it."""
    if model.models:
        model = replace(model, models=tuple(amended(inner, findings) for inner in model.models))
    kinds = [stock_class(CONTROLLER_MANAGER)] if model.control else []
    sensors = (sensor for joint in model.joints for sensor in joint.sensors)
    requests = (*model.plugins, *(request for sensor in sensors for request in sensor.plugins))
    kinds += [kind for request in requests for kind in plugin_classes_for(request.filename, request.name)]
    for kind in dict.fromkeys(kinds):
        model = kind.amend(model, findings)
    return model


@dataclass(frozen=True, slots=True)
class StockRegistry:
    """Reads spawned models with the options of `load`, and serves them with stock plugins and the user's."""

    options: ReaderOptions
    code: UserPlugins

    def read_model(
        self,
        source: Loadable,
        findings: Findings,
        *,
        args: Mapping[str, object] | None,
        search: Search,
        any_path: bool | None,
        world: World | None = None,
        pose: PoseLike | None = None,
    ) -> ModelDescription:
        """Read a model to spawn, with the changes that its plugins make to it. A world is refused.

        An actor's path depends on the `world` that it joins, and on the `pose` that it is given there.
        """
        description = description_of(
            source, findings, self.options.for_model(search=search, args=args, any_path=any_path)
        )
        if isinstance(description, World) and len(description.actors) == 1 and not description.models:
            description = spawned_actor(description, world, pose, findings)
        if isinstance(description, World) and len(description.lights) == 1 and not description.models:
            raise InputError("this is a light, and only a model can be spawned. Put it on a link.", description.source)
        if isinstance(description, World):
            raise InputError("this is a world, and only a model can be spawned. Load it instead.", description.source)
        return amended(description, findings)

    def settle(self, sim: Simulation, model: ModelDescription, findings: Findings) -> None:
        """Apply the overlays of a model that has just been spawned."""
        apply_overlays(sim, model, findings, spawned=True)

    def search_path(self) -> tuple[Path, ...]:
        """Return the folders in which a client may name files."""
        return (*Finder(self.options.search).search_path(self.options.near), *cache_folders())

    def models_on_search_path(self) -> dict[str, Path]:
        """Return the folder of each model that the search can find, by name."""
        return Finder(self.options.search).models(self.options.near)

    def blueprints(self, layout: Layout, member: Member, findings: Findings) -> list[Blueprint]:
        """Return the sensors and plugins to start for one model or for the world, and report what none serves."""
        report_unserved_parts(layout, member.name, findings)
        code = self.code if member.options.run_code is None else replace(self.code, run=member.options.run_code)
        return list(Wiring(layout, member, code, findings).blueprints())
