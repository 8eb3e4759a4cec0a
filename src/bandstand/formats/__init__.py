"""Readers and writers of description files. `file_formats` is the table of them, and `reading.read` the way in."""
