"""What the readers and writers of text share: byte order marks, the errors of YAML and the numbers of JSON."""

import codecs

from bandstand.support.errors import InputError, Source

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def wide_encoding(data: bytes) -> str | None:
    """Return UTF-16 or UTF-32 if the data begins with its byte order mark. Each format guesses at the rest itself."""
    return next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)


def broken_yaml(error: Exception, file: object) -> InputError:
    """Word what PyYAML raised, with the line if it tells one."""
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
    problem = problem or "it is nested too deeply, or has a character that YAML does not allow"
    return InputError(f"broken YAML: {problem}. Correct it.", Source(str(file), mark.line + 1 if mark else 0))
