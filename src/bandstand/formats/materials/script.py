"""Parses Ogre scripts into statements of words, each of which may own a block of further ones."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from bandstand.geometry.files.reading import Unreadable, decode, read_file
from bandstand.geometry.memo import Memo, Watch
from bandstand.support.errors import Source

MAX_SCRIPT_BYTES = 4 * 2**20

_TOKEN = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"|[{}\n]|:(?![/\\])|(?:[^\s{}":/]|:[/\\]+|/(?![/*]))+', re.DOTALL
)


@dataclass(slots=True)
class Statement:
    """One line of a script, with the statements in the braces that follow it."""

    words: list[str]
    source: Source
    block: list["Statement"] = field(default_factory=list)

    @property
    def keyword(self) -> str:
        """The first word, such as ``material`` or ``diffuse``."""
        return self.words[0]

    @property
    def name(self) -> str:
        """What stands between the keyword and the colon, as in ``material Name : Parent``."""
        return " ".join(self.words[1 : self.words.index(":") if ":" in self.words else None])

    @property
    def parent(self) -> str:
        """What it inherits from, which stands after the colon, or empty."""
        return " ".join(self.words[self.words.index(":") + 1 :]) if ":" in self.words else ""


@dataclass(frozen=True, slots=True)
class OgreScript:
    """A parsed file: its top-level statements, whether its braces pair up, and its length in characters."""

    statements: list[Statement]
    balanced: bool
    size: int


_SCRIPTS: Memo[OgreScript] = Memo(32 * 2**20, lambda script: 20 * script.size)


def read_script(path: Path) -> OgreScript:
    """Parse a file, or recall it. Raises `Unreadable`."""

    def read(watch: Watch) -> OgreScript:
        watch(path)
        return _parse(decode(read_file(path, MAX_SCRIPT_BYTES)), str(path))

    return _SCRIPTS.get(path, read)


def _parse(text: str, file: str) -> OgreScript:
    blocks: list[list[Statement]] = [[]]
    line, starts_statement, balanced = 1, True, True
    for token in _TOKEN.findall(text):
        if token == "{":
            if len(blocks) > 32:
                raise Unreadable("nests blocks more than 32 deep. Check its braces.", line)
            blocks.append(blocks[-1][-1].block if blocks[-1] else [])
        elif token == "}":
            balanced &= len(blocks) > 1
            del blocks[max(len(blocks) - 1, 1) :]
        elif token == "\n" or token.startswith(("//", "/*")):
            line += token.count("\n")
        else:
            if starts_statement:
                if token == "material" and len(blocks) > 1:  # the one before lacks a closing brace
                    blocks, balanced = blocks[:1], False
                blocks[-1].append(Statement([], Source(file, line)))
            if token != "abstract" or not starts_statement:
                blocks[-1][-1].words.append(token.strip('"'))
            starts_statement = False
            continue
        starts_statement |= token in "{}\n"
    return OgreScript(_without_empty(blocks[0]), balanced and len(blocks) == 1, len(text))


def _without_empty(statements: list[Statement]) -> list[Statement]:
    return [Statement(each.words, each.source, _without_empty(each.block)) for each in statements if each.words]
