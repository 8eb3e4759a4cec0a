"""What to say when a feature needs libraries that the base install leaves out."""

import os
import re
import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from bandstand.support.errors import NOWHERE, InputError, Source


def missing(extra: str, need: str, source: Source = NOWHERE) -> InputError:
    """Return an error that says `need`, such as "an FMU needs FMPy", and ends with a command that installs `extra`."""
    return InputError(f"{need}. Install the extra bandstand[{extra}] with: {install_command(extra)}", source)


def install_command(extra: str) -> str:
    """Return a command for the running Python. It names the extra's libraries, since no index has bandstand itself."""
    return pip_command(*(requirements(extra) or [f".[{extra}]"]))


def pip_command(*arguments: str) -> str:
    """Return ``pip install`` with these arguments, as it works for the running Python, even one without pip."""
    python, wanted = _quoted(sys.executable), " ".join(map(_quoted, arguments))
    if find_spec("pip"):
        return f"{python} -m pip install {wanted}"
    if shutil.which("uv"):
        return f"uv pip install --python {python} {wanted}"
    return f"{python} -m ensurepip && {python} -m pip install {wanted}"


def requirements(extra: str) -> list[str]:
    """List what an extra installs, with the extras that it includes. It is empty if that cannot be found out."""
    found: list[str] = []
    for requirement in _declared().get(extra, ()):
        if included := re.fullmatch(r"bandstand\[(.*)\]", requirement):
            found += [each for other in included[1].split(",") for each in requirements(other.strip())]
        else:
            found.append(requirement)
    return list(dict.fromkeys(found))


def _declared() -> dict[str, list[str]]:
    """Read the extras from a checkout's project file, which may be newer than the install, or else from the install."""
    import tomllib
    from importlib import metadata

    try:
        project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))["project"]
        if project["name"] == "bandstand":
            return dict(project["optional-dependencies"])
    except (OSError, KeyError, ValueError):
        pass
    extras: dict[str, list[str]] = {}
    for distribution in metadata.distributions(name="bandstand"):
        for line in distribution.requires or ():
            if match := re.fullmatch(r"""(.*?)\s*;\s*extra == ['"](.*)['"]""", line):
                extras.setdefault(match[2], []).append(match[1])
    return extras


def _quoted(word: str) -> str:
    if os.name != "nt":
        return shlex.quote(word)
    return f'"{word}"' if re.search(r"[\s<>&|^,;]", word) else word
