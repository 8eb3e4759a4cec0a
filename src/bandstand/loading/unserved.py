"""Parts of a description that do something only through a plugin, where no such plugin is."""

from collections.abc import Iterable, Iterator

from bandstand.core.spelling import Spelling
from bandstand.loading.matching import match_stock
from bandstand.scene.layout import Layout
from bandstand.scene.model import PluginRequest
from bandstand.support.errors import Findings

_ADD_WIND = "Add gz-sim-wind-effects-system to the world"


def report_idle_parts(layout: Layout, model: str, findings: Findings) -> None:
    """Look at a model at the top of the world or, with no name, at the world itself."""
    world = layout.world
    unblown = any(world.wind) and not any(_spellings(world.plugins, "WindEffects"))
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


def _named_batteries(layout: Layout, model: str) -> set[str]:
    inside = (each.model for name, each in layout.models.items() if name.partition("::")[0] == model)
    names = (
        name for each in inside for request in each.plugins for name in request.parameters.find_all("battery_name")
    )
    return {name.text.strip() for name in names}


def _feels_wind(layout: Layout) -> bool:
    requests = (request for each in layout.models.values() for request in each.model.plugins)
    return any(each.sensor.type == "air_speed" for each in layout.sensors.values()) or any(
        each.defaults.get("feels_wind", True) for each in _spellings(requests, "LiftDrag", "MulticopterMotor")
    )


def _spellings(requests: Iterable[PluginRequest], *classes: str) -> Iterator[Spelling]:
    """Classes go by name, so that a world imports only those that it has."""
    return (match[1] for match in map(match_stock, requests) if match and match[0].__name__ in classes)
