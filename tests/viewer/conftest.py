import shutil
from contextlib import ExitStack

import pytest

import bandstand
from bandstand.viewer import viewing

CHROMIUM_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    """One Chromium for a module, which can reach nothing but loopback."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright: pip install playwright")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium on the PATH: .ci/setup/viewer.sh installs it")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def servers(monkeypatch):
    """The viser server of each viewer that the test starts."""
    started, start = [], viewing.start_server

    def start_and_keep(*arguments):
        started.append(start(*arguments))
        return started[-1]

    monkeypatch.setattr(viewing, "start_server", start_and_keep)
    return started


@pytest.fixture
def visit(caplog):
    """Loads a world, views it unpaced, and connects. No part of the page may fail meanwhile."""
    from helpers.visitor import Visitor

    with ExitStack() as stack:

        def visit(source, *, load=None, **options):
            sim = stack.enter_context(bandstand.load(source, **load or {}))
            visitor = Visitor(bandstand.view(sim, **{"port": 0, "rate": None, **options}).url, sim)
            stack.callback(visitor.vanish)
            return sim, visitor

        yield visit
    assert not [each.getMessage() for each in caplog.get_records("call") if each.module == "page"]
