"""XML as people really save it, parsed into elements. Gazebo's own parser forgives much, so files depend on that.

Expat does the parsing, without namespaces, so that a prefix needs no declaration. It never expands an entity that a
file declares, and never opens another file.
"""

import re
from pathlib import Path
from xml.parsers import expat

from bandstand.formats import limits
from bandstand.formats.confinement import OUT_OF_REACH, within_reach
from bandstand.formats.element import XACRO_PREFIX, Element
from bandstand.formats.file_formats import readable_formats
from bandstand.support.errors import InputError, Source
from bandstand.support.text import decode

# Each alternative ends at the end of the text if not before, so that an unclosed one is passed over once only.
_ASIDE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)", re.DOTALL)
_START_TAG = re.compile(
    r"""<([^\s<>/!?]++)((?:\s*+[^\s<>=/]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>"'/]++))*+)\s*+(/?>)"""
)
_ATTRIBUTE = re.compile(r"""([^\s=]+)\s*=\s*("[^"]*"|'[^']*'|[^\s"']+)""")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
_TEMPLATE = re.compile(r"^[ \t]*+([<{])%", re.MULTILINE)
_ROOT = re.compile(r"<([^\s<>/!?]+)")


def read_text(path: Path, name: str, source: Source) -> str:
    """Return the text of a file. `source` is where it was asked for."""
    if not within_reach(path):
        raise InputError(f"cannot read {name}. {OUT_OF_REACH}", source)
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size or limits.FILE_BYTES, limits.FILE_BYTES) + 1)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}.", source) from None
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {limits.FILE_BYTES // 10**6} MB.", Source(name))
    return decode(data)


def first_tag(text: str) -> str:
    """Return the tag of the root element without parsing the rest, or nothing if there is none."""
    found = _ROOT.search(_ASIDE.sub("", text))
    return found[1] if found else ""


def parse(text: str, name: str) -> Element:
    """Return the root element of the text of the file `name`."""
    if len(text) > limits.FILE_BYTES:
        raise InputError(f"the text is larger than the limit of {limits.FILE_BYTES // 10**6} MB.", Source(name))
    try:
        return _ElementBuilder(name).build(text)
    except _MalformedError:
        pass
    try:
        return _ElementBuilder(name).build(_mend(text, name))
    except _MalformedError as error:
        if found := _TEMPLATE.search(text):
            language, line = "ERB" if found[1] == "<" else "Jinja", text.count("\n", 0, found.start(1)) + 1
            message = f"this is a template in {language}, not yet XML. Run that on it, and open the result."
            raise InputError(message, Source(name, line)) from None
        raise InputError(error.message, error.source) from None


def _mend(text: str, name: str) -> str:
    """Rewrite what Gazebo accepts and XML does not. Every line keeps its number."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\0\x1a \t\n")

    def blank(aside: re.Match[str]) -> str:
        if aside[0].startswith("<!--") and not aside[0].endswith("-->"):
            line = text.count("\n", 0, aside.start()) + 1
            raise InputError("this comment never ends. Close it with -->.", Source(name, line))
        return aside[0] if aside[0].startswith("<![") else "\n" * aside[0].count("\n")

    pieces = _CDATA.split(_ASIDE.sub(blank, text))
    pieces[::2] = [
        _START_TAG.sub(_mend_tag, _BARE_AMPERSAND.sub("&amp;", piece.replace("\xa0", " "))) for piece in pieces[::2]
    ]
    return "".join(pieces)


def _mend_tag(tag: re.Match[str]) -> str:
    """Quote bare values, put spaces between attributes, and escape ``<`` in them."""

    def attribute(found: re.Match[str]) -> str:
        value = found[2] if found[2][0] in "\"'" else f'"{found[2]}"'
        return f" {found[1]}={value.replace('<', '&lt;')}"

    mended = f"<{tag[1]}{_ATTRIBUTE.sub(attribute, tag[2])}"
    return mended + "\n" * (tag[0].count("\n") - mended.count("\n")) + tag[3]


class _MalformedError(InputError):
    """The text is not XML, though it may be once mended."""


class _ElementBuilder:
    """Builds elements with their lines from Expat's events, within the limits on their number and depth."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.count = 0
        self.document = Element("", Source(name))
        self.open = [self.document]
        self.texts: list[list[str]] = [[]]
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = lambda text: self.texts[-1].append(text)
        self.parser.EntityDeclHandler = self._refuse_entity
        self.parser.SkippedEntityHandler = self._refuse_entity

    def build(self, text: str) -> Element:
        """Return the root element, or raise `_MalformedError`."""
        try:
            self.parser.Parse(text.encode("utf-8", "replace"), True)
        except expat.ExpatError as error:
            raise _MalformedError(self._explain(error), Source(self.name, error.lineno)) from None
        finally:
            del self.parser  # its handlers refer back to this, which would keep every element until a collection
        return self.document.children[0]

    def _here(self) -> Source:
        return Source(self.name, self.parser.CurrentLineNumber)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self.count += 1
        if self.count > limits.ELEMENTS:
            raise InputError(f"the file has more than the limit of {limits.ELEMENTS:,} elements.", self._here())
        if len(self.open) > limits.NESTING:
            raise InputError(f"elements are nested deeper than the limit of {limits.NESTING}.", self._here())
        element = Element(tag, self._here(), attributes)
        if tag.startswith(XACRO_PREFIX):
            element.lead, self.texts[-1] = "".join(self.texts[-1]), []
        self.open[-1].children.append(element)
        self.open.append(element)
        self.texts.append([])

    def _end(self, tag: str) -> None:
        element, text = self.open.pop(), "".join(self.texts.pop())
        # Beside a xacro directive, a space may separate two numbers.
        spliced = tag.startswith(XACRO_PREFIX) or (
            element.children and element.children[-1].tag.startswith(XACRO_PREFIX)
        )
        element.text = text if spliced else text.strip()

    def _refuse_entity(self, name: str, *_: object) -> None:
        message = f"XML entities such as {name!r} are not expanded. Write the value out, or use a xacro property."
        raise InputError(message, self._here())

    def _explain(self, error: expat.ExpatError) -> str:
        reason, inner = expat.ErrorString(error.code), self.open[-1]
        if reason == expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
            return f"something follows the end of <{self.document.children[0].tag}>. Move it inside, or delete it."
        if not self.document.children:
            if reason == expat.errors.XML_ERROR_NO_ELEMENTS:
                return f"the file is empty. Give an {readable_formats()} file."
            return f"this is not XML, or its first tag is broken ({reason}). Give an {readable_formats()} file."
        opened = f"<{inner.tag}>, opened on line {inner.source.line}"
        if reason == expat.errors.XML_ERROR_TAG_MISMATCH:
            return f"broken XML: this closing tag does not match {opened}. Close that first, with </{inner.tag}>."
        if reason in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN):
            return f"broken XML: the file ends inside {opened}. If it was not cut short, add </{inner.tag}>."
        return f"broken XML: {reason} at column {error.offset + 1}. Check the quotes and the < and > around there."
