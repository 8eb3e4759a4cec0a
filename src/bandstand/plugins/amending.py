"""What a stock plugin needs to change its model's description, before there is a simulation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from bandstand.core.plugin import Plugin
from bandstand.formats.settings import read_settings
from bandstand.scene.dialect import library_name
from bandstand.scene.model import JointDescription, LinkDescription, ModelDescription, PluginRequest
from bandstand.support.errors import Findings, InputError, Source, suggest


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


def link_in(model: ModelDescription, name: str) -> LinkDescription:
    """Return one of a model's links, or of a model inside it, with its pose in the outer model."""
    outer, _, rest = name.partition("::")
    if inner := next((each for each in model.models if rest and each.name == outer), None):
        link = link_in(inner, rest)
        return replace(link, pose=inner.pose @ link.pose)
    links = {each.name: each for each in model.links}
    if name not in links:
        raise InputError(f"model {model.name!r} has no link {name!r}. {suggest(name, links)}")
    return links[name]


def with_joint_changed(
    model: ModelDescription, name: str, change: Callable[[JointDescription], JointDescription], source: Source
) -> ModelDescription:
    """Return a model with a change to a joint, which may be in a model inside it, or go by Classic's scoped name."""
    names = [joint.name for joint in model.joints]
    outer, _, rest = name.partition("::")
    if name in names:
        return replace(model, joints=tuple(change(each) if each.name == name else each for each in model.joints))
    if rest and any(each.name == outer for each in model.models):
        inner = (
            with_joint_changed(each, rest, change, source) if each.name == outer else each for each in model.models
        )
        return replace(model, models=tuple(inner))
    if rest and outer == model.name:
        return with_joint_changed(model, rest, change, source)
    raise InputError(f"model {model.name!r} has no joint {name!r}. {suggest(name, names)}", source)
