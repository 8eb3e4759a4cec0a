"""Turns the bytes of a user's file into text, by one rule for every format."""

import codecs
import json
import re

_NOT_UTF_8 = "bandstand.windows-1252"
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,80}encoding\s*=\s*["']([\w.-]{1,40})""")
_USUAL_CLAIMS = ("utf-8", "ascii", "iso8859-1", "cp1252")
"""Editors leave these in a declaration whatever they save, and the bytes themselves tell them apart."""


def decode(data: bytes) -> str:
    """Return the text of a file, without its byte-order mark. It never fails: what cannot be read becomes U+FFFD.

    UTF-8, UTF-16 and UTF-32 are read with or without a mark. What is not UTF-8 is Windows-1252, which has all of
    Latin-1's letters and signs. XML may declare another encoding, such as Shift_JIS.
    """
    # Despite its home, detect_encoding needs only a mark, or text that starts with an ASCII character.
    return data.decode(_declared_by_xml(data) or json.detect_encoding(data), _NOT_UTF_8)


def _declared_by_xml(data: bytes) -> str | None:
    """Return the encoding that an XML declaration names, unless the file is plainly in another.

    Editors save as UTF-8 without changing the declaration, and text in another encoding is hardly ever valid UTF-8.
    """
    if not (declaration := _XML_DECLARATION.match(data)) or data.decode("utf-8", "ignore").encode() == data:
        return None
    try:
        name = codecs.lookup(declaration[1].decode()).name
        return name if name not in _USUAL_CLAIMS and b"<?xml".decode(name, _NOT_UTF_8) == "<?xml" else None
    except (LookupError, ValueError):
        return None


def _read_on(error: UnicodeError) -> tuple[str, int]:
    """Decode from a byte that does not fit. All the rest goes at once, as a binary file has millions of such bytes."""
    assert isinstance(error, UnicodeDecodeError)
    if not error.encoding.startswith("utf-"):
        return "\ufffd", error.end
    encoding = "cp1252" if error.encoding == "utf-8" else error.encoding
    return error.object[error.start :].decode(encoding, "replace"), len(error.object)


codecs.register_error(_NOT_UTF_8, _read_on)
