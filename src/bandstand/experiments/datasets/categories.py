"""Names the category of each model in a data set. Only copies of one model share one."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from bandstand.scene.layout import Layout
from bandstand.support.errors import InputError, suggest

_LAST_MARK = re.compile(r"(?<=.)([-_ ]?(?<!\d)\d+|_clone)$")
_COPY_MARKS = re.compile(r"(?<=.)([-_ ]\d+|_clone)+$")


Named = tuple[tuple[str, tuple[str, ...]], ...]
"""Categories that the user has named, each with its patterns."""


def named_from(given: Mapping[str, str | Sequence[str]] | None) -> Named:
    """Check the user's categories, each of which has one pattern or several."""
    if isinstance(given, Mapping | None):
        pairs = [(name, (own,) if isinstance(own, str) else own) for name, own in (given or {}).items()]
        if all(
            isinstance(own, Sequence) and own and all(isinstance(each, str) and each for each in (name, *own))
            for name, own in pairs
        ):
            return tuple((name, tuple(own)) for name, own in pairs)
    raise InputError(f"categories need names with patterns, as in {{'seat': ['sofa', 'chair*']}}, not {given!r}.")


def renamed(categories: Mapping[str, str], named: Named) -> dict[str, str]:
    """Return the new category of each model that a pattern matches, by its name or its category. The first counts."""
    found: dict[str, str] = {}
    for name, patterns in named:
        for pattern in patterns:
            matched = [model for model, own in categories.items() if fnmatchcase(model, pattern) or own == pattern]
            if not matched:
                problem = f"no model with a visual matches {pattern!r}, of the category {name!r}."
                raise InputError(f"{problem} {suggest(pattern, sorted({*categories, *categories.values()}))}")
            found = dict.fromkeys(matched, name) | found
    return found


def categories_of(layout: Layout, models: Sequence[str]) -> dict[str, str]:
    """Return each model's category, by the model's name.

    Copies look the same, and their names differ only in a number at the end. The category is what their names share,
    with as much of that number as tells it from the others: ``can_2`` is a ``can``, and ``ur5_2`` is a ``ur5``.
    """
    alike: dict[tuple[str, str], list[str]] = {}
    for name in models:
        alike.setdefault((_stems(name)[-1], _looks(layout, name)), []).append(name)
    groups = [group for names in alike.values() for group in _by_stem(layout, names).items()]
    users = Counter(stem for _, names in groups for stem in {stem for name in names for stem in _stems(name)})
    categories: dict[str, str] = {}
    for shortest, names in groups:
        shared = set.intersection(*(set(_stems(name)) for name in names))
        free = [stem for stem in shared if users[stem] == 1 and len(stem) >= len(shortest)]
        categories |= dict.fromkeys(names, min(free or sorted(names), key=len))
    return categories


def _by_stem(layout: Layout, names: list[str]) -> dict[str, list[str]]:
    """Group models that look the same by their names without the marks of a copy.

    Digits with no separator belong to the name, as in ``ur5`` and ``ur10``, unless something shows that they count
    copies: one model has none, they run from 0 or 1, or all the models are included from one file.
    """
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(_COPY_MARKS.sub("", name), []).append(name)
    root, count = _stems(names[0])[-1], len(groups)
    numbers = sorted(int(stem.removeprefix(root)) for stem in groups if stem.removeprefix(root).isdecimal())
    counting = numbers in (list(range(count)), list(range(1, count + 1)))
    origins = {layout.links[index].link.source for name in names for index in layout.models[name].links[:1]}
    included = len(origins) == 1 and origins.pop().file not in ("", layout.world.source.file)
    return {root: names} if count > 1 and (root in groups or counting or included) else groups


def _stems(name: str) -> list[str]:
    """Return a name, and what is left as each number or Gazebo's ``_clone`` is taken off its end."""
    stems = [name]
    while (shorter := _LAST_MARK.sub("", stems[-1])) != stems[-1]:
        stems.append(shorter)
    return stems


def _looks(layout: Layout, model: str) -> str:
    """Return a text that is the same for models with the same visuals, wherever their links stand."""
    visuals = (visual for index in layout.models[model].links for visual in layout.links[index].link.visuals)
    return repr([(each.shape, each.pose, each.material, each.transparency) for each in visuals])
