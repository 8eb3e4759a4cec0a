"""Reads Gazebo's messages from Protocol Buffers' text format, as its files and its command line write them."""

import re
from collections import deque
from typing import Any

from bandstand.messages.gz.schema import Fields, field_of, is_message, words_of
from bandstand.support.errors import InputError, suggest

_QUOTED = r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'"""
_TOKEN = re.compile(rf"""#[^\n]*|((?:(?:{_QUOTED})\s*)+|[^\s:,;{{}}<>\[\]#"']+|[{{}}<>\[\]"'])""", re.DOTALL)
"""Separators are skipped. Quoted pieces that follow each other are one text."""
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_LETTERS = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_RANGES = {"int32": (-(2**31), 2**31), "int64": (-(2**63), 2**63), "uint32": (0, 2**32), "uint64": (0, 2**64)}
_CLOSERS = {"{": "}", "<": ">"}
_QUOTES = ('"', "'")


def parse(kind: str, text: str) -> Any:
    """Return the `Fields` of a message or, for a `kind` such as ``double``, one value. Bad text is an `InputError`."""
    if kind == "string" and not text.strip().startswith(_QUOTES):
        return text.strip()
    tokens = deque(match[1] for match in _TOKEN.finditer(text) if match[1])
    if is_message(kind):
        return _fields(kind, tokens, "")
    value = _value(kind, tokens)
    if tokens:
        raise InputError(f"{text.strip()!r} is more than one value.")
    return value


def _fields(kind: str, tokens: deque[str], closer: str) -> Fields:
    found: Fields = {}
    while (name := tokens.popleft() if tokens else "") != closer:
        if not name:
            raise InputError(f"a {closer!r} is missing.")
        field = field_of(kind, name)
        if not field.repeats:
            found[name] = _value(field.type, tokens)
        elif _take(tokens, "["):
            while not _take(tokens, "]"):
                found.setdefault(name, []).append(_value(field.type, tokens))
        else:
            found.setdefault(name, []).append(_value(field.type, tokens))
    return found


def _take(tokens: deque[str], wanted: str) -> bool:
    return bool(tokens and tokens[0] == wanted and tokens.popleft())


def _value(kind: str, tokens: deque[str]) -> Any:
    if not tokens:
        raise InputError("it ends where a value should be.")
    token = tokens.popleft()
    if is_message(kind):
        if token not in _CLOSERS:
            raise InputError(f"a {kind} goes between braces, and here is {token[:80]!r}.")
        return _fields(kind, tokens, _CLOSERS[token])
    if kind not in ("string", "bytes"):
        return _scalar(kind, token)
    if token in _QUOTES:
        raise InputError(f"a closing {token} is missing.")
    if not token.startswith(_QUOTES):
        raise InputError(f"text goes between quotes, and {token[:80]!r} has none.")
    pieces = (each[1:-1].encode(errors="surrogateescape") for each in re.findall(_QUOTED, token, re.DOTALL))
    data = b"".join(_ESCAPE.sub(_unescaped, each) for each in pieces)
    return data if kind == "bytes" else data.decode(errors="replace")


def _unescaped(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, code_point, letter = match.groups()
    if code_point:
        return chr(int(code_point, 16)).encode(errors="replace")
    return _LETTERS.get(letter, letter) or bytes([(int(octal, 8) if octal else int(hexadecimal, 16)) % 256])


def _scalar(kind: str, token: str) -> float | int | bool:
    if token.upper() in (words := words_of(kind)):
        return words.index(token.upper())
    try:
        if kind == "bool":
            return _TRUTHS[token.lower()]
        if kind in ("double", "float"):
            return float(re.sub(r"(?<=[\d.])[fF]$", "", token))
        number = int(token, 16 if "x" in token.lower() else 10)
    except (KeyError, ValueError):
        if words:
            raise InputError(f"{token[:80]!r} is no {kind}. {suggest(token, words)}") from None
        wanted = "true or false" if kind == "bool" else "a whole number" if kind in _RANGES else "a number"
        raise InputError(f"{token[:80]!r} is not {wanted}.") from None
    if number not in range(*_RANGES.get(kind, (0, len(words)))):
        raise InputError(f"{token[:80]} is out of range for {kind}.")
    return number
