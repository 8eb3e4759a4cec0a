"""The viewer: a web page that shows a live simulation or a recording. Importing this does not import viser."""
