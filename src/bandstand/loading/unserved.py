"""Findings for the parts of a description, such as wind and batteries, that lack the plugin that they need."""

from collections.abc import Iterable, Iterator

from bandstand.loading.matching import Match, match_stock, window_or_log_purpose
from bandstand.scene.layout import Layout
from bandstand.scene.model import ModelDescription, PluginRequest
from bandstand.scene.world import World
from bandstand.support.errors import Findings

_ADD_WIND = "Add gz-sim-wind-effects-system to the world"


def report_unserved_parts(layout: Layout, model: str, findings: Findings) -> None:
    """Report unserved wind and batteries, and needless plugins, in a top-level model or, with no name, the world."""
    world = layout.world
    for request in _requests_in(layout.models[model].model) if model else world.plugins:
        if purpose := window_or_log_purpose(request):
            message = f"plugin {request.filename!r} is not needed: it is only for {purpose}."
            findings.ignored(request.source, message, impact="none")
    unblown = any(world.wind) and not _has_wind_effects(world)
    if not model:
        if unblown and not _feels_wind(layout):
            findings.ignored(world.source, f"nothing feels the <wind>. {_ADD_WIND}, and <enable_wind> to links.")
        return
    for link in (layout.links[index].link for index in layout.models[model].links):
        if link.enable_wind and unblown:
            findings.ignored(link.source, f"link {link.name!r} has <enable_wind>, and is not pushed. {_ADD_WIND}.")
        for battery in link.batteries:
            if (name := battery.attributes.get("name", "")) not in _named_batteries(layout, model):
                message = f"battery {name!r} does nothing until a plugin such as libLinearBatteryPlugin.so names it."
                findings.ignored(battery.source, message)


def _requests_in(model: ModelDescription) -> Iterator[PluginRequest]:
    yield from model.plugins
    for link in model.links:
        yield from (request for sensor in link.sensors for request in sensor.plugins)
        yield from (request for visual in link.visuals for request in visual.plugins)
    for nested in model.models:
        yield from _requests_in(nested)


def _named_batteries(layout: Layout, model: str) -> set[str]:
    inside = (each.model for name, each in layout.models.items() if name.partition("::")[0] == model)
    names = (
        name for each in inside for request in each.plugins for name in request.parameters.find_all("battery_name")
    )
    return {name.text.strip() for name in names}


def _has_wind_effects(world: World) -> bool:
    from bandstand.plugins.environment.wind import WindEffects

    return any(issubclass(kind, WindEffects) for kind, _ in _stock(world.plugins))


def _feels_wind(layout: Layout) -> bool:
    """Whether an air speed sensor, or a plugin such as a wing or a rotor, takes the wind from the world by itself."""
    from bandstand.plugins.environment.wind import InWind

    requests = (request for each in layout.models.values() for request in each.model.plugins)
    return any(each.sensor.type == "air_speed" for each in layout.sensors.values()) or any(
        issubclass(kind, InWind) and spelling.defaults.get("feels_wind", True) for kind, spelling in _stock(requests)
    )


def _stock(requests: Iterable[PluginRequest]) -> Iterator[Match]:
    return filter(None, map(match_stock, requests))
