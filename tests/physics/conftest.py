import pytest

from bandstand.loading.engines import engine_named


@pytest.fixture
def engine_class(engine_name):
    """Tests that take this are the conformance suite: they run on every engine."""
    return engine_named(engine_name)
