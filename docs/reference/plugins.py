"""Writes the reference pages of plugins and sensors from the tables that the parser itself reads."""

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, is_dataclass
from inspect import cleandoc
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from bandstand.core.spelling import Spelling
from bandstand.formats.settings import Converted, Meaning, NoEffect, Setting, Unread, declared, own_parameters
from bandstand.geometry.pose import Pose
from bandstand.loading.catalogue import PLUGINS, SENSORS, stock_class
from bandstand.plugins.always_on import ALWAYS_ON, WINDOW_AND_LOGS
from bandstand.scene.node import Node
from bandstand.sensors.base import SensorSettings
from bandstand.sensors.noise.model import Noise

FOLDER = Path(__file__).parent
GENERATED = "This page is generated from the code by `make reference`."
ERRORS = "bandstand:errors"
WORTH_REFERRING = 5
"""So many rows in common are not repeated."""

Row = tuple[str, str, str]


def pages() -> dict[Path, str]:
    return {FOLDER / "plugins.md": "\n\n".join(plugins()) + "\n", FOLDER / "sensors.md": "\n\n".join(sensors()) + "\n"}


def plugins() -> Iterator[str]:
    yield "# Stock plugins"
    yield (
        f"{GENERATED} A gz-sim name covers its `ignition-gazebo-` and `lib….so` forms. In defaults, `{{world}}`, "
        "`{model}` and `{link}` stand for the names of the world, the model and its canonical link. Every `gazebo_ros` "
        "plugin also takes `<ros>` or `<robotNamespace>`. Those inside a sensor are [with the sensors](sensors.md)."
    )
    stock = [kind for kind in map(stock_class, PLUGINS) if kind.spellings]
    index = [
        (link(kind.__name__), libraries(kind), "A model" if kind.needs_model else "The world, or a model")
        for kind in stock
    ]
    yield table(("Behaviour", "Answers to", "Goes in"), index)
    yield "These only switch on what is always on here: " + ", ".join(f"`{name}`" for name in ALWAYS_ON) + "."
    unneeded = ", ".join(f"`{name}`" for name in WINDOW_AND_LOGS)
    yield f"These serve only Gazebo's window or logs, and are findings of no impact: {unneeded}."
    yield "Any other plugin does not run, and is a finding. [You can stand in for it](../plugins.md)."
    for kind in stock:
        yield f"## {kind.__name__}"
        yield cleandoc(kind.__doc__)
        yield from spelt(kind.Settings, kind.spellings, {})


def sensors() -> Iterator[str]:
    yield "# Sensors"
    yield f"{GENERATED} In defaults, `{{sensor}}` and `{{link}}` stand for the names of the sensor and its link."
    stock = {", ".join(f"`{name}`" for name in kind.types): kind for kind in map(stock_class, SENSORS)}
    yield table(("Type", "Plugins that it may hold"), [(link(title), libraries(kind)) for title, kind in stock.items()])
    yield "## Every sensor"
    yield f"Each takes these, and [`<{ERRORS}>`](../sensor-errors.md)."
    common = list(rows(SensorSettings, own_parameters(SensorSettings), {}))
    yield table(("Element", "Default", "Meaning"), common)
    shown: dict[str, list[Row]] = {}
    outlets: dict[str, list[Row]] = {}
    for title, kind in stock.items():
        yield f"## {title}"
        yield cleandoc(kind.__doc__)
        own = [row for row in rows(kind.Settings, own_parameters(kind.Settings), {}) if row not in common]
        yield from unless_shown("Element", link(title), own, shown)
        yield from spelt(kind.OutletSettings, kind.spellings, outlets, f" under {link(title)}")
    yield "## Noise"
    yield cleandoc(Noise.__doc__)
    yield table(("Element", "Default", "Meaning"), list(rows(Noise, own_parameters(Noise), {})))


def link(heading: str) -> str:
    return f"[{heading}](#{re.sub('[`,]', '', heading.lower()).replace(' ', '-')})"


def libraries(kind: Any) -> str:
    return ", ".join(dict.fromkeys(f"`{each.filename}`" for each in kind.spellings))


def spelt(
    settings: type, spellings: tuple[Spelling, ...], shown: dict[str, list[Row]], place: str = ""
) -> Iterator[str]:
    for spelling in spellings:
        parameters = own_parameters(settings) if spelling.parameters is None else spelling.parameters
        given = {name for meaning in parameters.values() for name in targets(meaning)}
        topics = (
            (name, spelling.defaults.get(name, each.default))
            for name, each in declared(settings).items()
            if name.endswith("topic") and name not in given
        )
        fixed = "".join(f" Its {words(name)} is `{value}`." for name, value in topics if value)
        yield f"**`{spelling.filename}`** ({spelling.dialect}).{fixed}"
        title = f"{spelling.dialect}'s `{spelling.filename}`{place}"
        yield from unless_shown("Parameter", title, list(rows(settings, parameters, spelling.defaults)), shown)


def unless_shown(noun: str, title: str, body: list[Row], shown: dict[str, list[Row]]) -> Iterator[str]:
    """Yield a table, or only how it differs from an earlier one whose elements it has too."""
    elements = {element for element, *_ in body}
    for other, earlier in shown.items():
        rest = [row for row in body if row not in earlier]
        if len(body) - len(rest) >= WORTH_REFERRING and elements.issuperset(element for element, *_ in earlier):
            yield f"It takes the same as {other}{', with these changed or added:' if rest else '.'}"
            body = rest
            break
    else:
        shown[title] = body
    if body:
        yield table((noun, "Default", "Meaning"), body)


def words(name: str) -> str:
    return name.replace("_", " ").replace("tf ", "TF ")


def targets(meaning: Meaning) -> tuple[str, ...]:
    if isinstance(meaning, NoEffect):
        return ()
    return (meaning.setting,) if isinstance(meaning, Converted) else (meaning,) if isinstance(meaning, str) else meaning


def rows(
    settings: Any, parameters: Mapping[str, Meaning], defaults: Mapping[str, Any], prefix: str = ""
) -> Iterator[Row]:
    seen: dict[Any, str] = {}
    for path, meaning in parameters.items():
        element = f"`{prefix}{path}`"
        if path == ERRORS:
            continue
        if isinstance(meaning, Unread):
            yield element, "", f"Gazebo never reads it. {meaning.reason}"
        elif isinstance(meaning, NoEffect):
            only = f" if it is `{meaning.only[0]}`" if meaning.only else ""
            yield element, "", f"Accepted{only}. {meaning.reason}"
        elif len(names := targets(meaning)) > 1:
            yield element, "", f"Sets {' and '.join(map(words, names))}."
        elif (first := seen.setdefault(id(meaning) if isinstance(meaning, Converted) else meaning, element)) != element:
            yield element, "", f"The same as {first}."
        else:
            facts = declared(settings)[names[0]]
            inner = next((part for part in parts(facts.type) if is_dataclass(part) and part is not Node), None)
            if isinstance(meaning, Converted):
                unset = defaults.get(facts.name, facts.default)
                plain = not inner and unset not in (MISSING, None, "", ())
                ending = f" Without it, that is {default(unset, facts.unit).strip()}." if plain else ""
                yield element, "", f"{meaning.doc} It sets *{words(facts.name)}*.{ending}"
            elif inner and issubclass(inner, Noise):
                yield element, "", f"[Noise](sensors.md#noise){f', in {facts.unit}' if facts.unit else ''}. {facts.doc}"
            elif inner:
                yield element, "", facts.doc
                yield from rows(inner, own_parameters(inner), {}, f"{prefix}{path}/")
            else:
                yield element, default(defaults.get(facts.name, facts.default), facts.unit), meaning_of(facts)


def parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for part in get_args(annotation) if get_origin(annotation) is not Literal else ():
        yield from parts(part)


def meaning_of(facts: Setting) -> str:
    doc = facts.doc or f"The {words(facts.name)}."
    choices = [choice for part in parts(facts.type) if get_origin(part) is Literal for choice in get_args(part)]
    return f"{doc} One of {', '.join(f'`{each}`' for each in choices)}." if choices else doc


def default(value: Any, unit: str) -> str:
    if value is MISSING:
        return f"required, in {unit}" if unit else "required"
    values = (*value.xyz, *value.rpy) if isinstance(value, Pose) else value if isinstance(value, tuple) else (value,)
    texts = (
        f"{each:zg}" if isinstance(each, float) else str(each).lower() if isinstance(each, bool) else str(each)
        for each in values
    )
    text = "" if value is None else " ".join(texts)
    return f"`{text}` {unit}" if text else unit and f"in {unit}"


def table(columns: tuple[str, ...], body: list[Any]) -> str:
    lines = (columns, ("---",) * len(columns), *body)
    return "\n".join("| " + " | ".join(cell.strip().replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, encoding="utf-8")
        print(page, file=sys.stderr)
