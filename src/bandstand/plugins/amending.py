"""Reads a stock plugin's settings before there is a simulation, for one that changes its model's description."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bandstand.core.plugin import Plugin
from bandstand.formats.settings import read_settings
from bandstand.scene.dialect import library_name
from bandstand.scene.model import ModelDescription, PluginRequest
from bandstand.support.errors import Findings


def requested_settings(kind: type[Plugin], model: ModelDescription) -> Iterator[tuple[PluginRequest, Any]]:
    """Yield each of a model's requests for a plugin, with its settings. Their findings are made when it is wired."""
    for request in model.plugins:
        library, node = library_name(request.filename), replace(request.parameters, source=request.source)
        if spellings := [each for each in kind.spellings if library_name(each.filename) == library]:
            spelling, owner = max(spellings, key=lambda each: each.fit(node)), f"plugin {request.name!r}"
            table, defaults = spelling.parameters, spelling.defaults
            yield (
                request,
                read_settings(kind.Settings, node, Findings(), owner=owner, parameters=table, defaults=defaults),
            )
