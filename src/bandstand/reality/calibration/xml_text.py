"""Edits to XML that leave every other byte as it was: comments, quotes, line ends and all."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from bandstand.support.text import decode

Place = tuple[int, ...]
"""An element, by its index among its parent's children at each level. Adding children does not change it."""

_START_TAG = re.compile(r"""<[^\s/>]+(?:\s+[^\s=]+\s*=\s*(?:"[^"]*"|'[^']*'))*(\s*/?>)""", re.ASCII)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""", re.ASCII)


class NotPlainError(Exception):
    """The file is not well-formed XML in an encoding that extends ASCII."""


@dataclass
class XmlTag:
    """An element, with its line and the offset in the file at which it starts."""

    name: str
    attributes: dict[str, str]
    line: int
    start: int
    close: int = 0
    """Where its end tag starts, or where it ends if it has none."""
    text: str = ""
    children: list["XmlTag"] = field(default_factory=list)


class XmlText:
    """An XML file that can be edited in place. Raises `NotPlainError` if it is not well-formed.

    Its bytes are held as Latin-1, whatever their encoding, so that an offset in the text is one in the file.
    """

    def __init__(self, data: bytes) -> None:
        self._mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self._text = data.removeprefix(self._mark).decode("latin-1")
        self._newline = "\r\n" if "\r\n" in self._text else "\n"
        self._root = _parsed(self._text)

    def data(self) -> bytes:
        """Return the bytes of the file, with the edits so far."""
        return self._mark + self._text.encode("latin-1", "xmlcharrefreplace")

    def at(self, place: Place) -> XmlTag:
        """Return the element at a place. The empty place is the root."""
        tag = self._root
        for index in place:
            tag = tag.children[index]
        return tag

    def walk(self, place: Place = ()) -> Iterator[tuple[Place, XmlTag]]:
        """Yield an element and all within it, each with its place, in the file's order."""
        yield place, self.at(place)
        for index in range(len(self.at(place).children)):
            yield from self.walk((*place, index))

    def children(self, place: Place, name: str) -> list[Place]:
        """Return the places of an element's children that have the tag `name`."""
        return [(*place, index) for index, each in enumerate(self.at(place).children) if each.name == name]

    def find(self, place: Place, path: str) -> Place | None:
        """Follow a path of tags, such as ``inertial/mass``, by the first child of each name. None if one is missing."""
        for name in filter(None, path.split("/")):
            if not (found := self.children(place, name)):
                return None
            place = found[0]
        return place

    def get(self, place: Place, key: str) -> str | None:
        """A key is a path of tags that may end in an attribute, as ``origin/@xyz`` does."""
        path, _, attribute = key.partition("@")
        if (found := self.find(place, path)) is None:
            return None
        return self.at(found).attributes.get(attribute) if attribute else self.at(found).text.strip()

    def put(self, place: Place, key: str, value: str) -> None:
        """Set a text or an attribute, making whatever elements it takes."""
        path, _, attribute = key.partition("@")
        for name in filter(None, path.split("/")):
            place = self.find(place, name) or self.add(place, name)
        tag = self.at(place)
        opening = self._opening(tag)
        if attribute:
            given = _ATTRIBUTE.finditer(self._text, tag.start, opening.end())
            if found := next((each for each in given if each[1] == attribute), None):
                quoted = escape(value, {'"': "&quot;", "'": "&apos;"})
                self._replace(found.start(2) + 1, found.end(2) - 1, _ascii(quoted))
            else:
                self._replace(opening.start(1), opening.start(1), f" {attribute}={_ascii(quoteattr(value))}")
        elif "/" in opening[1]:
            self._replace(opening.start(1), opening.end(), f">{_ascii(escape(value))}</{tag.name}>")
        else:
            inner = self._text[opening.end() : tag.close]
            first = opening.end() + (inner.find(tag.text.strip()) if inner.count(tag.text.strip()) == 1 else -1)
            span = (first, first + len(tag.text.strip())) if first >= opening.end() else (opening.end(), tag.close)
            self._replace(*span, _ascii(escape(value)))

    def put_numbers(self, place: Place, key: str, numbers: Sequence[float], *, absent: Sequence[float] = ()) -> None:
        """Set the first numbers of a list. Those that do not change keep their spelling.

        `absent` is what a file means that leaves the key out.
        """
        written = self.get(place, key)
        words = (written or "").split() or [f"{each:g}" for each in absent]
        new = [*words, *[""] * (len(numbers) - len(words))]
        for index, number in enumerate(numbers):
            if not _means(new[index], number):
                new[index] = f"{round(number, 15) + 0.0:.12g}"
        if new != words:
            self.put(place, key, " ".join(new))

    def add(self, place: Place, name: str) -> Place:
        """Append an empty element, laid out as its neighbours are."""
        tag = self.at(place)
        opening, indent = self._opening(tag), self._indent(tag)
        ending = self._text[opening.end() : tag.close]
        inline = indent is None or ("/" not in opening[1] and "\n" not in ending)
        unit = next((self._indent(each) for each in self._root.children), None) or "  "
        inner = (self._indent(tag.children[-1]) if tag.children else None) or f"{indent}{unit}"
        new = f"<{name}/>" if inline else f"{self._newline}{inner}<{name}/>"
        if "/" in opening[1]:
            self._replace(
                opening.start(1), opening.end(), f">{new}{'' if inline else f'{self._newline}{indent}'}</{tag.name}>"
            )
        else:
            end = opening.end() + len(ending.rstrip(" \t\r\n"))
            self._replace(end, end, new)
        return (*place, len(tag.children))

    def _opening(self, tag: XmlTag) -> re.Match[str]:
        found = _START_TAG.match(self._text, tag.start)
        assert found
        return found

    def _indent(self, tag: XmlTag) -> str | None:
        """Return what is before a tag on its line, if that is only space."""
        before = self._text[self._text.rfind("\n", 0, tag.start) + 1 : tag.start]
        return None if before.strip(" \t") else before

    def _replace(self, start: int, end: int, text: str) -> None:
        self._text = self._text[:start] + text + self._text[end:]
        self._root = _parsed(self._text)


def as_written(text: str) -> str:
    """Return what a text or an attribute says, decoded from the bytes that it holds."""
    try:
        return decode(text.encode("latin-1"))
    except UnicodeEncodeError:  # A character reference has already been read as its character.
        return text


def _ascii(text: str) -> str:
    return text.encode("ascii", "xmlcharrefreplace").decode()


def _means(word: str, number: float) -> bool:
    try:
        return abs(float(word) - number) <= 1e-15 + 1e-11 * abs(number)
    except ValueError:
        return False


def _parsed(text: str) -> XmlTag:
    parser, open_tags = expat.ParserCreate("iso-8859-1"), [XmlTag("", {}, 0, 0)]

    def start(name: str, attributes: dict[str, str]) -> None:
        tag = XmlTag(name, attributes, parser.CurrentLineNumber, parser.CurrentByteIndex)
        open_tags[-1].children.append(tag)
        open_tags.append(tag)

    def end(_: str) -> None:
        open_tags.pop().close = parser.CurrentByteIndex

    def characters(data: str) -> None:
        open_tags[-1].text += data

    def refuse(*_: object) -> None:
        raise NotPlainError

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, characters
    parser.EntityDeclHandler = refuse
    try:
        if "\0" in text:
            raise NotPlainError
        parser.Parse(text.encode("latin-1"), True)
    except expat.ExpatError:
        raise NotPlainError from None
    return open_tags[0].children[0]
