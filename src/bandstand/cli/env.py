"""``bandstand env``: prints the exports that put the stand-ins in Gazebo's place, for a shell to evaluate."""

import os
import shlex
from collections.abc import Sequence

from bandstand.support.errors import InputError


def env(*words: str) -> None:
    """Print the exports that put bandstand in Gazebo's place in this shell: eval "$(bandstand env)"

    Source ROS and your workspace first.

    Args:
        words: Options of 'bandstand run', such as --rate 2, for each simulator that is started in this shell.
    """
    if "--pace-nodes" in words:
        raise InputError("--pace-nodes would change the clock of the whole shell. Give it to 'bandstand exec'.")
    for name, value in stand_in_environment(words).items():
        print(f"export {name}={shlex.quote(value)}")


def stand_in_environment(run_options: Sequence[str]) -> dict[str, str]:
    """Return the stand-ins' variables. Options that the simulator would refuse are refused here."""
    if os.name != "posix":
        raise InputError("the stand-ins need Linux or macOS. On Windows, use WSL, or 'bandstand run --ros2'.")
    from bandstand.bridges.stand_ins.prefix import environment

    if run_options:
        from cyclopts import CycloptsError

        from bandstand.cli.main import application

        try:
            application().parse_args(["run", *run_options, "--", "WORLD"], exit_on_error=False, print_error=False)
        except CycloptsError as error:
            raise InputError(f"{error} These options are the simulator's: see 'bandstand run --help'.") from None
    return environment(run_options)
