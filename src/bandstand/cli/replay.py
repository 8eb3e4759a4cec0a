"""``bandstand replay``: plays a recording in the browser, or writes it as an HTML file."""

from pathlib import Path
from typing import Annotated

from bandstand.cli import output
from bandstand.cli.options import OUT, Flag, Json
from bandstand.support.errors import InputError


def replay(
    file: str,
    /,
    *,
    out: Annotated[str | None, OUT] = None,
    force: Flag = False,
    port: int | None = None,
    host: str | None = None,
    json: Json = False,
) -> None:
    """Play a recording in the browser with a time slider, or write it as one HTML file.

    Args:
        file: What run --record wrote.
        out: Write this HTML file, which plays with no server and no network.
        force: Replace a file that exists.
        port: The page's port. By default, the first that is free from 8080.
        host: The page's address, by default 127.0.0.1.
    """
    from bandstand.recording.reading import Recording
    from bandstand.viewer.serving import LOOPBACK, address, require_viser, start_server, stop_server

    require_viser()
    from bandstand.viewer.replaying import Player, write_html

    if out is not None and (port, host) != (None, None):
        raise InputError("--out writes a file and serves nothing, so it takes no --port or --host.")
    with Recording(file) as recording:
        recording.scene_at(recording.start)  # refuses a bag that has none
        if out is not None:
            output.summarize_findings(write_html(recording, Path(out), force=force))
            output.print_written(out, json=json)
            return
        server = start_server(LOOPBACK if host is None else host, port, Path(file).name)
        try:
            player = Player(recording, server)
            output.summarize_findings(player.findings)
            output.remarks.print(f"Watch it at {address(server)}, and press Ctrl-C to stop.", markup=False)
            if json:
                output.print_result({"url": address(server)})
            player.serve()
        finally:
            stop_server(server)
