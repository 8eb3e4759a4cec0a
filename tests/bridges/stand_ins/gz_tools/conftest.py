import pytest
from helpers.gz_terminal import terminal


@pytest.fixture
def gz(monkeypatch):
    with terminal(monkeypatch) as opened:
        yield opened
