"""Resolves a name, perhaps with wildcards, to the parameters that it means."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, get_args

from bandstand.loading.parameters.base import Kind, Parameter
from bandstand.loading.parameters.owners import Owner
from bandstand.support.errors import InputError, nearest, suggest

_KIND = re.compile(rf"({'|'.join(get_args(Kind))}):(?!:)(.*)", re.DOTALL)
_MOST_DOTS = 20


class _Match(NamedTuple):
    matched: Owner
    owner: Owner
    quantity: str
    component: str


def matching(owners: Sequence[Owner], pattern: str) -> list[Parameter]:
    """Return the parameters that ``[KIND:]OWNER.QUANTITY[.COMPONENT]`` means, or raise if there are none.

    An owner's name may hold dots, so each way to split the pattern is tried, longest owner first.
    """
    if not isinstance(pattern, str) or len(pattern) > 1000 or pattern.count(".") > _MOST_DOTS:
        raise InputError(f"a parameter's name is a line of text, such as 'wheel.mass', not {str(pattern)[:60]!r}.")
    kind, name = found.groups() if (found := _KIND.fullmatch(pattern)) else ("", pattern)
    words, among = name.split("."), [owner for owner in owners if kind in ("", owner.kind)]
    for count in reversed(range(len(words))):
        owner, rest = ".".join(words[:count]), ".".join(words[count:])
        for named in _named(among, owner):
            if matches := [match for each in named for match in _offered(each, each, rest)]:
                matches = _sifted(matches, pattern, wild=is_wild(owner))
                return [_parameter(owners, match) for match in matches]
    raise InputError(_nothing(among, pattern, words))


def fits(name: str, pattern: str) -> bool:
    """Tell whether a pattern matches. Only ``*`` and ``?`` are special, since names may hold brackets."""
    return fnmatchcase(name, pattern.replace("[", "[[]"))


def is_wild(pattern: str) -> bool:
    """Tell whether a name has wildcards."""
    return "*" in pattern or "?" in pattern


def _named(owners: Sequence[Owner], pattern: str) -> Iterator[list[Owner]]:
    """Yield those with that very name, and then those whose names end so."""
    if is_wild(pattern):
        patterns = (pattern, f"*::{pattern}")
        yield [each for each in owners if each.kind != "world" and any(fits(each.name, one) for one in patterns)]
        return
    yield [each for each in owners if each.name == pattern]
    ending = [each for each in owners if pattern and each.name.endswith(f"::{pattern}")]
    yield [each for each in ending if not each.is_detail]
    yield ending


def _offered(matched: Owner, owner: Owner, rest: str) -> list[_Match]:
    quantities, (quantity, _, component) = owner.quantities, rest.rpartition(".")
    if rest in quantities:
        return [_Match(matched, owner, rest, "")]
    if quantity in quantities and component in quantities[quantity].components:
        return [_Match(matched, owner, quantity, component)]
    if owner.kind in ("sensor", "plugin"):
        # As in Sensor.set_errors: "stddev" is that of every channel, and "force.stddev" that of three.
        patterns = (rest, f"{quantity}.*.{component}" if quantity else f"*.{component}")
        errors = [name for name in quantities if "." in name and any(fits(name, each) for each in patterns)]
        return [_Match(matched, owner, name, "") for name in errors]
    return [match for part in owner.parts for match in _offered(matched, part, rest)]


def _sifted(matches: list[_Match], pattern: str, *, wild: bool) -> list[_Match]:
    """Keep each parameter once, and refuse a pattern that could mean different things."""
    matched = dict.fromkeys(match.matched for match in matches)
    if not wild:
        if len(names := list(dict.fromkeys(owner.name for owner in matched))) > 1:
            raise InputError(
                f"{pattern!r} could mean {' or '.join(map(repr, names[:4]))}. Give its scope, or '*::' for all."
            )
        return [match for match in matches if match.matched is matches[0].matched]
    # A link stands for its collisions and visuals, and takes the place of its model.
    covered = {owner for owner in matched if owner.is_detail and owner.holder in matched}
    for owner in matched:
        holder = None if owner.is_detail else owner.holder
        while holder and (owner.kind == "link" or matches[0].quantity == "mass"):
            covered.add(holder)
            holder = holder.holder
    if matches[0].quantity != "mass":
        covered |= {owner for owner in matched if owner.kind == "model" and owner.holder in matched}
    unique = {match[1:]: match for match in matches if match.matched not in covered}
    kinds = sorted({_family(match) for match in unique.values()})
    if len(kinds) > 1:
        choices = " or ".join(repr(f"{kind}:{pattern}") for kind in kinds)
        raise InputError(f"{pattern!r} matches things of different kinds. Write {choices}.")
    return list(unique.values())


def _family(match: _Match) -> str:
    """A model's mass is like a link's, and a plugin's latency like a sensor's."""
    return "link" if match.quantity == "mass" else "sensor" if match.owner.kind == "plugin" else match.owner.kind


def _parameter(owners: Sequence[Owner], match: _Match) -> Parameter:
    owner, name = match.owner, match.owner.short_name
    first = next(each for each in owners if each.name == name and _offered(each, each, match.quantity))
    prefix = "" if first in (owner, owner.holder) else f"{owner.kind}:"
    if prefix and owner.kind == "visual":
        name = owner.name
    return Parameter(
        name=prefix + ".".join(filter(None, (name, match.quantity, match.component))),
        kind=owner.kind,
        owner=name,
        quantity=match.quantity,
        component=match.component,
        source=owner.source,
        matched=match.matched.name,
        accessor=owner.quantities[match.quantity],
    )


def _all_quantities(owner: Owner) -> Iterator[str]:
    for name, quantity in owner.quantities.items():
        yield name
        yield from (f"{name}.{component}" for component in quantity.components)
        if owner.kind in ("sensor", "plugin") and "." in name:
            yield name.rpartition(".")[2]
    for part in owner.parts:
        yield from _all_quantities(part)


def _nothing(owners: Sequence[Owner], pattern: str, words: list[str]) -> str:
    """Say which half of a name is wrong, and offer the nearest whole one."""
    start = f"no parameter matches {pattern!r}."
    for count in reversed(range(1, len(words))):
        owner, rest = ".".join(words[:count]), ".".join(words[count:])
        if named := next(filter(None, _named(owners, owner)), None):
            offered = list(dict.fromkeys(name for each in named[:50] for name in _all_quantities(each)))
            if rest.partition(".")[0] in ("mass", "inertia", "center_of_mass") and "mass" not in offered:
                return f"{start} Only links that move and have a mass, and their models, have that."
            if close := nearest(rest, offered):
                return f"{start} Did you mean '{owner}.{close[0]}'?"
            wholes = [name for name in offered if "." not in name]
            return f"{start} {owner!r} has no {rest!r}. {suggest(rest, wholes, shown=40)}"
    if close := nearest(".".join(words), _all_quantities(owners[0])) if owners and not owners[0].name else []:
        return f"{start} Did you mean {close[0]!r}?"
    if len(words) == 1:
        return f"{start} A name is an owner and a quantity, as in 'wheel.mass'."
    owner, rest = words[0], ".".join(words[1:])
    able = [each.name for each in owners if each.name and not each.is_detail and _offered(each, each, rest)]
    names = able or [each.name for each in owners if each.name]
    depth = owner.count("::") + 1
    endings = {"::".join(name.split("::")[-depth:]): name for name in reversed(names)}
    if close := nearest(owner, endings):
        return f"{start} Did you mean '{endings[close[0]]}.{rest}'?"
    return f"{start} {suggest(owner, names)}"
