"""Counts and lists as they stand in a message."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Return "1 file" or "2 files"."""
    return f"{count} {noun}{'s' * (count != 1)}"


def in_words(items: Sequence[str], last: str = "and") -> str:
    """Return "a", "a and b" or "a, b and c"."""
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if items[1:] else items[0]


def first_few(items: Sequence[object], most: int) -> str:
    """Return "a, b, c" or, of more than `most`, "a, b and 5 more"."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")
