"""The stand-in for ``gz sdf -k`` and ``gz sdf -p``, which check a description and print it as SDF."""

from bandstand.bridges.relay.control_socket import to_terminal
from bandstand.bridges.stand_ins.resources import add_exported_paths
from bandstand.formats.options import ReaderOptions
from bandstand.formats.reading import read
from bandstand.formats.writing.sdf import sdf_text_in_place
from bandstand.scene.single_model import laid_out
from bandstand.support.errors import Findings, InputError
from bandstand.support.finding_lines import finding_lines


def gz_sdf(file: str, *, printing: bool) -> int:
    """Say that a file is valid, or print it, and return the exit status. Findings go to standard error."""
    findings = Findings()
    try:
        add_exported_paths()
        description = read(file, findings, ReaderOptions.from_keywords(download=True, any_path=True))
        laid_out(description)
        text = sdf_text_in_place(description, findings) if printing else "Valid.\n"
    except InputError as error:
        to_terminal("error", str(error))
        return 2
    for line in finding_lines(findings, whole=True):
        to_terminal("warning", line)
    to_terminal("out", text)
    return 0
