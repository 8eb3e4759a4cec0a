"""The corpus of real robots and worlds, as its manifest lists them."""

import json


def manifest(corpus):
    """Return each entry by its id."""
    return {entry["id"]: entry for entry in json.loads((corpus / "manifest.json").read_text())}


def reading(corpus, entry):
    """Return the keywords with which an entry's file is read."""
    return {"search": [corpus / folder for folder in entry["search"]], "args": entry["args"]}
