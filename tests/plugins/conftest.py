import pytest
from helpers.real_files import manifest, reading

import bandstand


@pytest.fixture
def demo(corpus):
    """Loads an entry of the corpus, all of whose plugins must be honoured. What it has on Fuel is left out."""
    entries = manifest(corpus)

    def load(name, *, reported=()):
        entry = entries[name]
        sim = bandstand.load(corpus / entry["path"], skip_missing="remote" in entry, **reading(corpus, entry))
        lost = [each.message for each in sim.findings if each.kind == "ignored" and "plugin" in each.message]
        assert [message for message in lost if not any(words in message for words in reported)] == []
        return sim

    return load
