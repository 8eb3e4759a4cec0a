"""Which stock plugin a ``<plugin>`` element means, and what to say when it means none."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal

from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.loading.catalogue import PLUGINS, plugin_classes_for, sensor_class, sensor_types
from bandstand.loading.user_code import names_user_code
from bandstand.plugins.always_on import ALWAYS_ON, WINDOW_AND_LOGS
from bandstand.scene.dialect import library_name
from bandstand.scene.model import PluginRequest
from bandstand.support.errors import nearest

_QUIET = {library_name(filename) for filename in ALWAYS_ON}

Match = tuple[type[Plugin], Spelling]


def fate(
    request: PluginRequest, *, in_model: bool, sensor_type: str = ""
) -> Literal["runs", "not needed", "does not run"]:
    """Say what becomes of a plugin in a world, a model, or a sensor of some type."""
    if (sensor := sensor_class(sensor_type)) and match_stock(request, (sensor,)):
        return "runs"
    if (match := match_stock(request)) and (in_model or not match[0].needs_model):
        return "runs"
    if library_name(request.filename) in _QUIET or window_or_log_purpose(request):
        return "not needed"
    return "runs" if names_user_code(request) else "does not run"


def window_or_log_purpose(request: PluginRequest) -> str | None:
    """Return what a plugin is for, if that is only Gazebo's window or its logs. Playing a log back moves models."""
    return None if request.name.endswith("LogPlayback") else WINDOW_AND_LOGS.get(library_name(request.filename))


def match_stock(request: PluginRequest, kinds: Sequence[type[Plugin]] | None = None) -> Match | None:
    """Find the spelling with the request's library. Among several, take the one that knows most of its parameters."""
    kinds = plugin_classes_for(request.filename, request.name) if kinds is None else kinds
    library = library_name(request.filename)
    class_name = request.name.rpartition("::")[2] if "::systems::" in request.name else None
    spellings = [(kind, spelling) for kind in kinds for spelling in kind.spellings]
    matches = [match for match in spellings if library_name(match[1].filename) == library]
    matches = matches or [match for match in spellings if match[1].name == class_name]
    return max(matches, key=lambda match: match[1].fit(request.parameters), default=None)


def why_not(request: PluginRequest, *, misplaced: bool) -> str:
    """Return the finding for a plugin that does not run. A `misplaced` one is stock, and stands outside any model."""
    what = f"plugin {request.filename!r} does not run"
    if misplaced:
        return f"{what}: it belongs inside a <model>."
    # This hint costs the import of every sensor, so it is sought only for the libraries that sensors hold.
    for sensor_type in sensor_types() if library_name(request.filename).startswith("gazebo_ros_") else ():
        if (sensor := sensor_class(sensor_type)) and match_stock(request, (sensor,)):
            return f"{what}: it belongs inside a <sensor> of type {sensor_type!r}."
    known = [name for names in PLUGINS.values() for name in names]
    close = [name for name in nearest(library_name(request.filename), known) if _one_slip(name, request.filename)]
    hint = f" Did you mean {close[0]!r}?" if close else ""
    stand_in = f"write a bandstand.Plugin with replaces = {request.filename!r}, and pass it with --plugin or plugins="
    return f"{what}: it is compiled for Gazebo, and is not built in here.{hint} To stand in for it, {stand_in}."


def _one_slip(known: str, filename: str) -> bool:
    """Library names share long beginnings, so only a very close one is worth offering."""
    return SequenceMatcher(None, known, library_name(filename)).ratio() > 0.93
