"""xacro's scopes: where properties, blocks and macros are looked up."""

from dataclasses import dataclass
from typing import Any

from bandstand.formats.element import Element
from bandstand.support.errors import Source


@dataclass(slots=True)
class Lazy:
    """The text of a property that is evaluated when it is first used."""

    text: str
    source: Source
    evaluating: bool = False


@dataclass(frozen=True, slots=True)
class MacroParameter:
    """One word of a macro's ``params``."""

    name: str
    forwarded: bool
    """Whether it takes the value of a property of its name in the caller's scope, as ``^`` asks."""
    default: str | None


@dataclass(frozen=True, slots=True)
class Macro:
    """A ``<xacro:macro>`` as it was defined, not yet expanded."""

    body: Element
    parameters: tuple[MacroParameter, ...]


class SymbolTable:
    """One scope. A macro's parent is the scope of its caller, not the one that it was defined in."""

    def __init__(self, parent: "SymbolTable | None" = None, *, namespace: bool = False) -> None:
        self.parent = parent
        self.namespace = namespace
        self.values: dict[str, Any] = {}
        self.macros: dict[str, Macro] = {}
        self.namespaces: dict[str, SymbolTable] = {}

    def chain(self) -> list["SymbolTable"]:
        """Return this scope and those around it, from the innermost to the global one."""
        tables = [self]
        while tables[-1].parent is not None:
            tables.append(tables[-1].parent)
        return tables

    def holder(self, name: str) -> "SymbolTable | None":
        """Return the innermost scope that has the property or block `name`."""
        table: SymbolTable | None = self
        while table is not None and name not in table.values:
            table = table.parent
        return table

    def macro(self, name: str) -> "tuple[Macro, SymbolTable] | None":
        """Return a macro, and the scope in which its body runs."""
        first, _, rest = name.partition(".")
        for table in self.chain():
            if name in table.macros:
                return table.macros[name], self
            if rest and first in table.namespaces:
                return table.namespaces[first].macro(rest)
        return None

    def caller(self) -> "SymbolTable | None":
        """Return the scope that ``scope="parent"`` means."""
        table = self.parent
        while not self.namespace and table is not None and table.namespace:
            table = table.parent
        return table


def literal(value: Any) -> Any:
    """Return the number or boolean that a text spells, as xacro does, or else the text. Single quotes keep it text."""
    if not isinstance(value, str):
        return value
    if len(value) >= 2 and value[0] == value[-1] == "'":
        return value[1:-1]
    if "_" not in value:
        for kind in (int, float):
            try:
                return kind(value)
            except ValueError:
                continue
    return {"true": True, "True": True, "false": False, "False": False}.get(value, value)
