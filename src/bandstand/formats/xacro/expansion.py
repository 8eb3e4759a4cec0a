"""Expands xacro's elements: properties, macros, blocks, conditions and includes."""

import glob
import keyword
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bandstand.formats import limits, markup
from bandstand.formats.context import Reading
from bandstand.formats.element import XACRO_PREFIX, Element
from bandstand.formats.xacro.expressions import ExpressionError, Namespace
from bandstand.formats.xacro.substitution import Substituter
from bandstand.formats.xacro.tables import Lazy, Macro, MacroParameter, SymbolTable, literal
from bandstand.support.errors import InputError, Source, suggest
from bandstand.support.storage import absolute

_PARAMETER = re.compile(
    r"""([^\s:=]+)(?:\s*:?=\s*(\^\|?)?(\$\{[^}]*\}(?!\S)|\$\([^)]*\)(?!\S)|(?:\$\{[^}]*\}|\$\([^)]*\)|'[^']*'|"[^"]*"|[^\s'"]|['"](?!\S))*+))?"""
)
# Until ROS Melodic the prefix could be left out. Each of these is told from SDF's own tags by an attribute.
_UNPREFIXED = {
    "include": "filename",
    "property": "name",
    "macro": "name",
    "insert_block": "name",
    "if": "value",
    "unless": "value",
}
_VERBATIM = ("plugin", "ros2_control")
_DIRECTIVES = ("property", "macro", "arg", "if", "unless", "include", "insert_block", "element", "attribute", "call")
_REAL_TAGS = ("link", "joint", "material", "gazebo", "transmission", "ros2_control", "inertial", "visual", "collision")
_ELEMENT_STEPS = 5

_Bodies = Iterator[tuple[Element, SymbolTable]]
"""Elements whose contents are to be expanded in place of a directive, each with its scope."""


def expand(root: Element, reading: Reading) -> Element:
    """Return a new tree with no xacro left in it."""
    expansion = _Expansion(reading)
    expansion.substituter.file = root.source.file
    expansion.open[os.path.realpath(root.source.file)] = root.source.file
    expansion.look_ahead(root)
    # The root's name may use an argument or property that the file goes on to define.
    table, body = SymbolTable(), Element(root.tag, root.source, text=root.text)
    body.children = root.children
    expanded = expansion.element(body, table, 1)
    expanded.attributes |= expansion.element(Element(root.tag, root.source, root.attributes), table, 1).attributes
    return expanded


class _Expansion:
    """The expansion of one file and all that it includes, which share their limits."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.substituter = Substituter(reading)
        self.open: dict[str, str] = {}
        self._parsed: dict[Path, Element] = {}
        self._least: dict[Element, int] = {}
        self._incomplete = False
        """Whether an include was left out."""
        self._calls = 0
        self._includes = 0
        self._characters = 0

    def look_ahead(self, root: Element) -> None:
        """Note a file's top-level properties and macros, which old xacro let be used above their definition."""
        later = self.substituter.later
        for child in root.children:
            name, kind = child.attributes.get("name", ""), child.tag.removeprefix(XACRO_PREFIX)
            if kind == "property" and "value" in child.attributes:
                later.values[name] = Lazy(child.attributes["value"], child.source)
            elif kind == "macro":
                later.macros[name] = _macro(child)

    def element(self, template: Element, table: SymbolTable, depth: int, tag: str = "") -> Element:
        """Return the expansion of an ordinary element in the scope `table`, renamed to `tag` if that is given."""
        source = template.source
        if depth > limits.NESTING:
            raise InputError(f"elements are nested deeper than the limit of {limits.NESTING}.", source)
        attributes = {
            name: self._text(value, table, source)
            for name, value in template.attributes.items()
            if not name.startswith(XACRO_PREFIX) and name != "xmlns:xacro"
        }
        element = Element(tag or template.tag, source, attributes)
        self._fill(element, template, table, depth)
        element.text = element.text.strip()
        return element

    def _text(self, text: str, table: SymbolTable, source: Source) -> str:
        text = self.substituter.text(text, table, source)
        self._characters += len(text)
        if self._characters > limits.FILE_BYTES:
            raise InputError(f"the file expands to more than the limit of {limits.FILE_BYTES // 10**6} MB.", source)
        return text

    def _fill(self, target: Element, template: Element, table: SymbolTable, depth: int) -> None:
        """Add to `target` what the contents of `template` expand to.

        A loop in xacro is a macro that calls itself, so calls are kept on a stack of our own, and not on Python's.
        """
        stack = [self._contents(target, template, table, depth)]
        while stack:
            if body := next(stack[-1], None):
                stack.append(self._contents(target, *body, depth))
            else:
                stack.pop()

    def _contents(self, target: Element, template: Element, table: SymbolTable, depth: int) -> _Bodies:
        interpreter = self.substituter.interpreter
        for child in template.children:
            try:
                interpreter.spend(_ELEMENT_STEPS + self._calls // 10)  # Each call is one more scope to look through.
                if child.tag.startswith(XACRO_PREFIX):
                    interpreter.foresee(self._least_steps(child, table))
            except ExpressionError as error:
                raise InputError(f"{error}. Look for macros that multiply.", child.source) from None
            self._append(target, child.lead, table, template.source)
            if directive := self._directive(child, target, table):
                yield from self._obey(directive, child, target, table, depth)
            else:
                target.children.append(self.element(child, table, depth + 1))
        self._append(target, template.text, table, template.source)

    def _least_steps(self, element: Element, table: SymbolTable, depth: int = 0) -> int:
        """Count the steps that lie inside an element and under no condition, without taking them."""
        if element not in self._least and depth < limits.NESTING:
            self._least[element] = 0  # A macro may call itself.
            inside = element.children
            if element.tag.startswith(XACRO_PREFIX):
                name = element.tag.removeprefix(XACRO_PREFIX)
                found = name not in _DIRECTIVES and table.macro(name)
                inside = found[0].body.children if found else []
            self._least[element] = sum(_ELEMENT_STEPS + self._least_steps(each, table, depth + 1) for each in inside)
        return self._least.get(element, 0)

    def _append(self, target: Element, text: str, table: SymbolTable, source: Source) -> None:
        if not text or (text.isspace() and not target.text[-1:].strip()):
            return
        if len(target.text) > limits.XACRO_VALUE:
            raise InputError(f"a text grows beyond the limit of {limits.XACRO_VALUE:,} characters.", source)
        target.text += self._text(text, table, source)

    def _directive(self, element: Element, parent: Element, table: SymbolTable) -> str:
        tag = element.tag
        if tag.startswith(XACRO_PREFIX):
            return tag.removeprefix(XACRO_PREFIX) or tag
        if parent.tag in _VERBATIM:
            return ""
        if tag in _UNPREFIXED:
            return tag if _UNPREFIXED[tag] in element.attributes else ""
        # A macro may share its name with a real tag, as "inertial" or "material" often do.
        from_old_xacro = parent.tag in ("robot", "link") and tag not in _REAL_TAGS
        return tag if from_old_xacro and (table.macro(tag) or tag in self.substituter.later.macros) else ""

    def _obey(self, directive: str, element: Element, target: Element, table: SymbolTable, depth: int) -> _Bodies:
        match directive:
            case "property":
                self._property(element, table)
            case "macro":
                self._least.clear()
                table.macros[_needed(element, "name").removeprefix(XACRO_PREFIX)] = _macro(element)
            case "arg":
                name = self._attribute(element, "name", table)
                self.reading.used_args.add(name)
                if name not in self.substituter.args and "default" in element.attributes:
                    self.substituter.args[name] = self._attribute(element, "default", table)
            case "if" | "unless":
                if self._condition(element, "value", table) == (directive == "if"):
                    yield element, table
            case "include":
                yield from self._include(element, table)
            case "insert_block":
                yield from self._insert(element, target, table, depth)
            case "element":
                target.children.append(
                    self.element(element, table, depth + 1, self._attribute(element, "xacro:name", table))
                )
            case "attribute":
                target.attributes[self._attribute(element, "name", table)] = self._attribute(element, "value", table)
            case "call":
                arguments = {name: value for name, value in element.attributes.items() if name != "macro"}
                yield from self._call(self._attribute(element, "macro", table), arguments, element, table, depth)
            case _:
                yield from self._call(directive, element.attributes, element, table, depth)

    def _attribute(self, element: Element, name: str, table: SymbolTable) -> str:
        return self._text(_needed(element, name), table, element.source)

    def _condition(self, element: Element, name: str, table: SymbolTable, default: bool | None = None) -> bool:
        if default is not None and name not in element.attributes:
            return default
        value = self.substituter.value(_needed(element, name), table, element.source)
        value = literal(value.strip()) if isinstance(value, str) else value
        if isinstance(value, str):
            fault = f"the {name} of <{element.tag}> is {value[:60]!r}, which is neither true nor false."
            raise InputError(f"{fault} Compare it with something, as in ${{side == 'left'}}.", element.source)
        return bool(value)

    def _property(self, element: Element, table: SymbolTable) -> None:
        name, given, source = self._attribute(element, "name", table), element.attributes, element.source
        if not name.isidentifier() or keyword.iskeyword(name):
            self.reading.findings.ignored(source, f"no expression can use a property named {name!r}. Rename it.")
        if self._condition(element, "remove", table, default=False):
            for each in table.chain():
                each.values.pop(name, None)
            return
        if "default" in given and table.holder(name):
            return
        text = given.get("value", given.get("default"))
        scope = {"global": table.chain()[-1], "parent": table.caller()}.get(given.get("scope", ""), table) or table
        if text is None:
            scope.values[f"**{name}"] = element
        elif given.get("scope") in ("global", "parent") or not self._condition(
            element, "lazy_eval", table, default=True
        ):
            scope.values[name] = literal(self.substituter.value(text, table, source))
        else:
            value = literal(text)
            scope.values[name] = Lazy(value, source) if isinstance(value, str) else value

    def _insert(self, element: Element, target: Element, table: SymbolTable, depth: int) -> _Bodies:
        name = self._attribute(element, "name", table)
        key = next((key for key in (f"**{name}", f"*{name}") if table.holder(key)), None)
        holder = table.holder(key) if key else None
        if key is None or holder is None:
            blocks = [other.lstrip("*") for each in table.chain() for other in each.values if other.startswith("*")]
            raise InputError(f"there is no block {name!r} to insert. {suggest(name, blocks)}", element.source)
        block = holder.values[key]
        with self._nested(element):
            if key.startswith("**"):
                yield block, table
            else:
                target.children.append(self.element(block, table, depth + 1))

    @contextmanager
    def _nested(self, element: Element) -> Iterator[None]:
        self._calls += 1
        if self._calls > limits.MACRO_DEPTH:
            fault = f"macros are nested deeper than the limit of {limits.MACRO_DEPTH:,}."
            raise InputError(f"{fault} Give <{element.tag}> a condition that stops it.", element.source)
        yield
        self._calls -= 1

    def _call(self, name: str, arguments: dict[str, str], call: Element, table: SymbolTable, depth: int) -> _Bodies:
        later, source = self.substituter.later, call.source
        found = table.macro(name) or (name in later.macros and (later.macros[name], table))
        if not found and self._incomplete:
            self.reading.findings.ignored(source, f"macro {name!r} is left out, as is an include that may define it.")
            return
        if not found:
            known = [other for each in table.chain() for other in each.macros]
            raise InputError(f"there is no macro {name!r}. {suggest(name, [*known, *_DIRECTIVES])}", source)
        macro, outer = found
        inner, names = SymbolTable(outer), [parameter.name for parameter in macro.parameters]
        for key, text in arguments.items():
            if key not in names and not key.startswith("xmlns"):
                raise InputError(f"macro {name!r} has no parameter {key!r}. {suggest(key, names)}", source)
            inner.values[key] = literal(self.substituter.value(text, table, source))
        given = Element(call.tag, source)
        self._fill(given, call, table, depth)
        blocks = iter(given.children)
        for parameter in macro.parameters:
            if parameter.name.startswith("*"):
                if (block := next(blocks, None)) is None:
                    raise InputError(
                        f"macro {name!r} needs the block {parameter.name!r}. Put it inside the call.", source
                    )
                inner.values[parameter.name] = block
            elif parameter.name not in inner.values:
                inner.values[parameter.name] = literal(self._default(parameter, name, macro, source, table))
        for block in blocks:
            self.reading.findings.ignored(block.source, f"macro {name!r} has no block parameter for <{block.tag}>.")
        with self._nested(call):
            yield macro.body, inner

    def _default(self, parameter: MacroParameter, name: str, macro: Macro, source: Source, table: SymbolTable) -> Any:
        if parameter.forwarded and table.holder(parameter.name):
            return self.substituter.value(f"${{{parameter.name}}}", table, source)
        if parameter.default is None:
            raise InputError(f"macro {name!r} needs the parameter {parameter.name!r}. Add it to the call.", source)
        return self.substituter.value(parameter.default, table, macro.body.source)

    def _include(self, element: Element, table: SymbolTable) -> _Bodies:
        uri, source = self._attribute(element, "filename", table), element.source
        if element.attributes.get("ns"):
            name, inner = self._attribute(element, "ns", table), SymbolTable(table, namespace=True)
            table.namespaces[name] = inner
            table.values[name] = Namespace(lambda key: self.substituter.lookup(key, inner))
            table = inner
        for path in self._files(uri, source, optional=self._condition(element, "optional", table, default=False)):
            real = os.path.realpath(path)
            self._includes += 1
            if self._includes > limits.INCLUDES:
                raise InputError(f"there are more includes than the limit of {limits.INCLUDES:,}.", source)
            if len(self.open) > limits.INCLUDE_DEPTH:
                raise InputError(f"includes are nested deeper than the limit of {limits.INCLUDE_DEPTH}.", source)
            if real in self.open:
                chain = " -> ".join([*self.open.values(), str(path)])
                raise InputError(f"these files include each other in a cycle: {chain}. Remove one include.", source)
            if path not in self._parsed:
                self._parsed[path] = markup.parse(markup.read_text(path, str(path), source), str(path))
                self.look_ahead(self._parsed[path])
            self.open[real] = str(path)
            outer, self.substituter.file = self.substituter.file, str(path)
            yield self._parsed[path], table
            self.substituter.file = outer
            del self.open[real]

    def _files(self, uri: str, source: Source, *, optional: bool) -> list[Path]:
        uri, source = self.substituter.from_caller(uri, source)
        pattern = absolute(source.file).parent / uri
        if re.search(r"[*?[]", pattern.name) and not pattern.is_file():
            paths = sorted(map(Path, glob.glob(os.path.join(glob.escape(str(pattern.parent)), pattern.name))))  # noqa: PTH207, PTH118
            if not paths and not optional:
                self.reading.findings.ignored(source, f"no file matches the include {uri!r}.")
            return paths
        path = self.reading.locate(uri, source, "the include", "optional" if optional else "required")
        self._incomplete |= not (path or optional)
        return [path] if path else []


def _needed(element: Element, name: str) -> str:
    if name not in element.attributes:
        raise InputError(f"<{element.tag}> needs the attribute {name}. Add it.", element.source)
    return element.attributes[name]


def _macro(element: Element) -> Macro:
    found = _PARAMETER.finditer(element.attributes.get("params", ""))
    return Macro(element, tuple(MacroParameter(each[1], bool(each[2]), each[3] or None) for each in found))
