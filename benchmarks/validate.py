"""Prints each engine's error against closed-form answers, as the table of docs/validation.md.

The cases are the tests' own. It fails if MuJoCo, the default engine, passes a bound.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from physics.bounds import ROWS, Row
from physics.rigs import refusing
from worlds import print_table

from bandstand.loading.engines import engine_named
from bandstand.support.errors import InputError

SHORTFALL = "cannot"
"""A word of every finding by which an engine declines part of a case."""


def errors_of(engine: type, row: Row) -> list[float | None]:
    try:
        return row.errors(refusing(engine, SHORTFALL))
    except InputError as error:
        print(f"{row.name}: {error}", file=sys.stderr)
        return [None] * len(row.measures)


def cell(error: float | None, bound: float) -> str:
    if error is None:
        return "cannot"
    text = "< 1e-12" if error < 1e-12 else f"{error:.1e}".replace("e-0", "e-")
    return text if error <= bound else f"**{text}**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=["mujoco", "dart"], metavar="ENGINE")
    engines = {}
    for name in parser.parse_args().engines:
        try:
            engines[name] = engine_named(name)
        except InputError as error:
            print(error, file=sys.stderr)
    if not engines:
        sys.exit(2)
    lines, missed = [], []
    for row in ROWS:
        errors = {name: errors_of(engine, row) for name, engine in engines.items()}
        for index, measure in enumerate(row.measures):
            cells = [cell(each[index], measure.bound) for each in errors.values()]
            lines.append([row.name, measure.what, f"{measure.bound:.1e}".replace("e-0", "e-"), *cells])
            if "mujoco" in errors and not ((error := errors["mujoco"][index]) is not None and error <= measure.bound):
                missed.append(row.name)
    print_table(["Case", "Error of", "Bound", *(f"`{name}`" for name in engines)], lines)
    if missed:
        sys.exit(f"MuJoCo passes the bound in: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
