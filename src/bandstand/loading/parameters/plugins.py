"""The numeric settings of plugins and sensors, and sensors' errors."""

from dataclasses import is_dataclass
from typing import Any, get_args

from bandstand.core.overrides import Key
from bandstand.core.plugin import Plugin
from bandstand.formats.settings import Setting, check_range, declared, without_none
from bandstand.loading.parameters.base import XYZ, Draft, Lookup, Quantity
from bandstand.sensors.instrument import Instrument
from bandstand.support.errors import NOWHERE

_SCALARS = (float, int, bool)


def of_plugin(plugin: Plugin) -> dict[str, Quantity]:
    """Return a plugin's settings that are numbers or booleans, and for a sensor its errors too."""
    quantities = {}
    for name, facts in declared(type(plugin.settings)).items() if is_dataclass(plugin.settings) else ():
        kind = without_none(facts.type)
        if kind in _SCALARS or set(get_args(kind)) - {Ellipsis} == {float}:
            quantities[name] = _setting(plugin.name, facts, kind)
    if isinstance(plugin, Instrument):
        quantities |= {name: _error(plugin.name, name, value) for name, value in plugin.errors.items()}
    return quantities


def _setting(plugin: str, facts: Setting, kind: Any) -> Quantity:
    """One that may repeat, as a wheel's radius does for each axle, is read from the first and set for all."""
    key, repeats = Key("setting", plugin, facts.name), Ellipsis in get_args(kind)

    def read(get: Lookup) -> Any:
        return next(iter(get(key) or ()), None) if repeats else get(key)

    def write(draft: Draft, value: Any, _: object) -> None:
        for number in value if isinstance(value, tuple) else (value,):
            check_range(facts, number, f"the {facts.name} of {plugin!r}", NOWHERE)
        draft.changes[key] = (value,) * max(len(draft(key) or ()), 1) if repeats else value

    components = () if repeats else _components(len(get_args(kind)))
    return Quantity(
        read=read, write=write, unit=facts.unit, components=components, type=kind if kind in _SCALARS else float
    )


def _error(plugin: str, name: str, example: Any) -> Quantity:
    key = Key("error", plugin, name)

    def write(draft: Draft, value: Any, _: object) -> None:
        draft.changes[key] = value

    count = len(example) if isinstance(example, tuple) else 0
    kind = type(example) if type(example) in _SCALARS else float
    return Quantity(read=lambda get: get(key), write=write, components=_components(count), type=kind)


def _components(count: int) -> tuple[str, ...]:
    return XYZ if count == 3 else tuple(map(str, range(count)))
