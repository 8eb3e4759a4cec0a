"""Opens one of our own YAML files, such as a scenario, as a tree of entries."""

import os
from pathlib import Path

from bandstand.support.errors import InputError, Source, nearest
from bandstand.support.text import decode
from bandstand.support.yaml_tree import MOST_CHARACTERS, Entry, parse_yaml


def read_entry(path: str | os.PathLike[str]) -> Entry:
    """Read a file of one YAML document. A key that is given twice is an error."""
    file = os.fspath(path)
    return parse_yaml(_text_of(Path(file)), file)


def _text_of(path: Path) -> str:
    source = Source(str(path))
    try:
        if path.exists() and not path.is_file():
            raise InputError("this is a folder." if path.is_dir() else "this is not an ordinary file.", source)
        with path.open("rb") as file:
            data = file.read(MOST_CHARACTERS + 1)
    except FileNotFoundError:
        close = nearest(path.name, (other.name for other in path.parent.glob("*.y*ml")))
        remedy = f" Did you mean {str(path.with_name(close[0]))!r}?" if close else ""
        raise InputError(f"there is no such file.{remedy}", source) from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', error)}.", source) from None
    if len(data) > MOST_CHARACTERS:
        raise InputError(f"the file is larger than the limit of {MOST_CHARACTERS >> 20} MiB.", source)
    return decode(data)
