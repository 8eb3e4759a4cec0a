"""Makes names unique by numbering them, and safe as the names of files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)
_LONGEST = 60


class UniqueNames:
    """Hands out each name once. One that is taken gets a number, counting from `first`."""

    def __init__(self, taken: Iterable[str] = (), *, first: int = 2) -> None:
        self._first = first
        self._taken = set(taken)
        self._clashes: Counter[str] = Counter()

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def claim(self, wanted: str) -> str:
        """Return `wanted`, or if that is taken the first free ``wanted_N``, and mark it as taken."""
        name = wanted
        while name in self._taken:
            name = f"{wanted}_{self._first + self._clashes[wanted]}"
            self._clashes[wanted] += 1
        self._taken.add(name)
        return name


def portable(name: str) -> str:
    """Return a word like `name` that means the same in a URI, in a shell and on every file system."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    word = re.sub(r"[^A-Za-z0-9_-]+", "_", letters).strip("_-")[:_LONGEST] or "unnamed"
    return f"{word}_" if _DEVICE.fullmatch(word) else word
