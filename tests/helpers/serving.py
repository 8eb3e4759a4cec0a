"""Lock-step servers for tests, on loopback and on ports that the system picks."""

import os
import re
import subprocess
import sys
from concurrent.futures import Future
from contextlib import closing, contextmanager
from threading import Thread

import bandstand
from bandstand.bridges.lockstep.server import LockstepServer


@contextmanager
def served(source, *, token="", patience=10.0, prepare=None, **options):
    """Yield the port of a server on a thread of its own."""
    started = Future()

    def serve():
        try:
            sim = bandstand.load(source, **options)
            if prepare:
                prepare(sim)
            server = LockstepServer(sim, port=0, token=token, patience=patience)
        except Exception as error:
            started.set_exception(error)
            return
        with sim, closing(server):
            started.set_result((sim, server.port))
            server.serve()

    thread = Thread(target=serve, daemon=True)
    thread.start()
    sim, port = started.result()
    try:
        yield port
    finally:
        sim.runtime.control.interrupted = True
        thread.join(60)


@contextmanager
def connected(source, **options):
    with served(source, **options) as port, bandstand.connect(port=port) as client:
        yield client


@contextmanager
def server_process(*arguments, **environment):
    """Yield ``bandstand run … --serve`` and its port."""
    command = [sys.executable, "-m", "bandstand", "run", *map(str, arguments), "--serve-at", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=os.environ | environment, **pipes) as process:
        try:
            said = ""
            while not (found := re.search(r"Serving on 127\.0\.0\.1:(\d+)", said)):
                said += (line := process.stderr.readline())
                assert line, said
            yield process, int(found[1])
        finally:
            process.kill()
