"""Tells the environment variables that configure a robot from those that hold a secret."""

import re

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|(^|_)(PASS|PAT|PWD(?<!^PWD)|AUTH\w*|DSN|JWT|\w*KEYS?)($|_)", re.I
)
_SECRET_VALUE = re.compile(r"://[^/\s]*@|-----BEGIN |^(?!/).*?(?=[a-z0-9]*\d)(?=[a-z0-9]*[a-z])[a-z0-9]{20}", re.I)
"""A URL with a login, a key in PEM, or a long run of letters and digits outside a path."""


def looks_secret(name: str, value: str) -> bool:
    """Whether a variable's name or value is like that of a password or a token. A switch, such as 1, is none."""
    if value.strip().lower() in ("", "0", "1", "true", "false"):
        return False
    return bool(_SECRET_NAME.search(name) or _SECRET_VALUE.search(value[:1000]))
