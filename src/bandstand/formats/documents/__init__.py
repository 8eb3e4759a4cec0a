"""Our own YAML files: read safely, checked against declarations, and described to editors."""

from bandstand.formats.documents.entries import Entry, read_entry
from bandstand.formats.documents.schema import schema_of
from bandstand.formats.documents.sections import EMPTY, Section, parse, read_document

__all__ = ["EMPTY", "Entry", "Section", "parse", "read_document", "read_entry", "schema_of"]
