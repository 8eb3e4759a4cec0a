"""Our own YAML files: read safely, checked against declarations, and described to editors."""

from bandstand.formats.documents.entries import read_entry
from bandstand.formats.documents.schema import schema_of
from bandstand.formats.documents.sections import EMPTY, Section, parse, read_document
from bandstand.support.yaml_tree import Entry

__all__ = ["EMPTY", "Entry", "Section", "parse", "read_document", "read_entry", "schema_of"]
