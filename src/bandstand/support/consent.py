"""Whether the user lets the Python files and FMUs that a world or a model names run."""

import os

from bandstand.support.errors import InputError

VARIABLE = "BANDSTAND_RUN_CODE"
HOW_TO_ALLOW = f"If you trust it, allow it with --run-code, run_code=True or {VARIABLE}=1."

_ANSWERS = {"1": True, "true": True, "yes": True, "on": True, "0": None, "false": None, "no": None, "off": None}


def may_run_code(run_code: bool | None) -> bool | None:
    """Return the keyword `run_code`, or without it True if the environment allows code, and otherwise None."""
    if run_code is not None:
        if not isinstance(run_code, bool):
            raise InputError(f"run_code= takes True or False, not {run_code!r}.")
        return run_code
    text = os.environ.get(VARIABLE, "").strip().lower() or "0"
    if text not in _ANSWERS:
        raise InputError(f"{VARIABLE} must be 1 or 0, not {text!r}.")
    return _ANSWERS[text]
