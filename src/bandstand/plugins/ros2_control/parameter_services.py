"""The six services by which ``ros2 param`` and a spawner reach the parameters of the manager or of a controller."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from bandstand.core.plugin import Plugin
from bandstand.core.topic_names import TopicResolver
from bandstand.messages import rcl_interfaces as types
from bandstand.plugins.ros2_control.parameters import Declaration, Value
from bandstand.support.errors import InputError, suggest

MOST_PARAMETERS = 2000
MOST_CHARACTERS = 16_384
"""In the name and the value of one parameter that a client sets."""

_ITEMS = (bool, int, float, str)
_FIELDS = [each.name for each in fields(types.ParameterValue)]
"""By the number of their type."""
_BYTES = 5
_ALWAYS = {"use_sim_time": Declaration(True, bool, "Controllers run on simulated time.")}


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Return whether a parameter's name fits one of some patterns, in which ``*`` stands for anything."""
    return any(fnmatchcase(name, pattern) for pattern in patterns)


@dataclass(frozen=True, slots=True, kw_only=True)
class ParameterNode:
    """A node's parameters, as its services show them.

    Args:
        declared: Returns those that it has now.
        change: Sets some, all or none. It refuses with an `InputError`.
        read_only: Returns the patterns of those that cannot be set.
        takes_any: Whether a client may set one that it does not have, or give one another type.
    """

    declared: Callable[[], Mapping[str, Declaration]]
    change: Callable[[dict[str, Value]], object]
    read_only: Callable[[], Iterable[str]]
    takes_any: bool = False

    def serve(self, plugin: Plugin, names: TopicResolver) -> None:
        """Offer the services through a plugin, beneath the node's `names`."""
        for service, kind, handler in (
            ("list_parameters", types.ListParameters, self._list),
            ("get_parameters", types.GetParameters, self._get),
            ("get_parameter_types", types.GetParameterTypes, self._get_types),
            ("describe_parameters", types.DescribeParameters, self._describe),
            ("set_parameters", types.SetParameters, self._set_each),
            ("set_parameters_atomically", types.SetParametersAtomically, self._set_all),
        ):
            plugin.serve(names.within_model(f"~/{service}"), kind, handler)

    def _all(self) -> dict[str, Declaration]:
        return {**self.declared(), **_ALWAYS}

    def _named(self, names: list[str]) -> list[Declaration | None]:
        """As in ROS, a node that takes only its own parameters gives no answers at all if one name is unknown."""
        found = list(map(self._all().get, _not_too_many(names)))
        return found if self.takes_any or None not in found else []

    def _list(self, request: Any) -> Any:
        def within(rest: str) -> bool:
            return not request.depth or rest.count(".") < request.depth

        def wanted(name: str) -> bool:
            beneath = (name[len(each) + 1 :] for each in prefixes if name.startswith(f"{each}."))
            return name in prefixes or any(map(within, beneath)) if prefixes else within(name)

        prefixes = _not_too_many(request.prefixes)
        names = sorted(filter(wanted, self._all()))
        groups = dict.fromkeys(name.rpartition(".")[0] for name in names if "." in name)
        return types.ListParameters.Response(types.ListParametersResult(names, list(groups)))

    def _get(self, request: Any) -> Any:
        return types.GetParameters.Response(list(map(_message, self._named(request.names))))

    def _get_types(self, request: Any) -> Any:
        return types.GetParameterTypes.Response(np.array(list(map(_type, self._named(request.names))), np.uint8))

    def _describe(self, request: Any) -> Any:
        descriptors = [
            types.ParameterDescriptor(name, _type(each), each.doc if each else "", read_only=self._is_fixed(name))
            for name, each in zip(request.names, self._named(request.names), strict=False)
        ]
        return types.DescribeParameters.Response(descriptors)

    def _set_each(self, request: Any) -> Any:
        return types.SetParameters.Response([self._set([each]) for each in _not_too_many(request.parameters)])

    def _set_all(self, request: Any) -> Any:
        return types.SetParametersAtomically.Response(self._set(_not_too_many(request.parameters)))

    def _set(self, parameters: list[types.Parameter]) -> types.SetParametersResult:
        declared = self._all()
        try:
            changes = {each.name: self._checked(each, declared) for each in parameters}
            if len(declared.keys() | changes) > max(MOST_PARAMETERS, len(declared)):
                raise InputError(f"a node may have at most {MOST_PARAMETERS:,} parameters.")
            self.change({name: value for name, value in changes.items() if name not in _ALWAYS})
        except InputError as error:
            return types.SetParametersResult(False, error.message)
        return types.SetParametersResult(True)

    def _is_fixed(self, name: str) -> bool:
        return matches(name, self.read_only())

    def _checked(self, parameter: types.Parameter, declared: Mapping[str, Declaration]) -> Value:
        name, code = parameter.name, parameter.value.type
        if not 0 < code < len(_FIELDS) or code == _BYTES:
            raise InputError(f"the parameter {name[:200]!r} cannot be unset, or hold bytes.")
        value = getattr(parameter.value, _FIELDS[code])
        value = tuple(value.tolist() if isinstance(value, np.ndarray) else value) if code > _BYTES else value
        if len(name) + len(str(value)) > MOST_CHARACTERS:
            raise InputError(f"a parameter may have at most {MOST_CHARACTERS:,} characters.")
        if name not in declared and not self.takes_any:
            raise InputError(f"the parameter {name!r} is not declared. {suggest(name[:200], declared)}")
        if self._is_fixed(name):
            raise InputError(f"the parameter {name!r} is read-only.")
        if name in declared and code != _type(declared[name]) and not self.takes_any:
            has, given = (_FIELDS[each].removesuffix("_value") for each in (_type(declared[name]), code))
            raise InputError(f"the parameter {name!r} is of the type {has}, and cannot take one of the type {given}.")
        if name in _ALWAYS and value != _ALWAYS[name].value:
            raise InputError(_ALWAYS[name].doc)
        return value


def _not_too_many(items: list[Any]) -> list[Any]:
    if len(items) > MOST_PARAMETERS:
        raise InputError(f"a request may name at most {MOST_PARAMETERS:,} parameters.")
    return items


def _type(parameter: Declaration | None) -> int:
    if parameter is None:
        return 0
    return _ITEMS.index(parameter.item) + 1 + (_BYTES if isinstance(parameter.value, tuple) else 0)


def _message(parameter: Declaration | None) -> types.ParameterValue:
    message = types.ParameterValue(_type(parameter))
    if parameter is not None:
        empty, value = getattr(message, _FIELDS[message.type]), parameter.value
        filled = np.array(value, empty.dtype) if isinstance(empty, np.ndarray) else type(empty)(value)
        setattr(message, _FIELDS[message.type], filled)
    return message
