"""Reads a description in any format."""

from bandstand.formats.reading import read as open_description

__all__ = ["open_description"]
