"""Finds the installed Gazebos, and runs the code that drives them where it can reach no network.

Both Gazebos announce themselves by multicast and listen on every interface. So each job is a process in a network
namespace that has only loopback, which needs root.
"""

import contextlib
import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

PEERS = Path(os.environ.get("GAZEBO_PEERS", "")).resolve()
"""The folder that `install` filled."""
CLIENTS = PEERS / "clients"
NAMES = {"gz": "gz-sim", "classic": "Classic"}

_LOOPBACK = 'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && exec "$@"'
_ENVIRONMENT = {
    **dict.fromkeys(("GZ_IP", "IGN_IP", "GAZEBO_IP"), "127.0.0.1"),
    "GAZEBO_MASTER_URI": "http://127.0.0.1:11345",
    "GAZEBO_MODEL_DATABASE_URI": "",
    "DISPLAY": "",
    "PATH": "/usr/bin:/bin:/usr/sbin:/sbin",  # A sourced ROS would lend gz-sim its Python and its libraries.
    "LD_LIBRARY_PATH": "",
    "LIBGL_ALWAYS_SOFTWARE": "1",
    "HOME": str(PEERS / "home"),
    "PYTHONPATH": str(Path(__file__).resolve().parents[1]),
}


def installed() -> list[str]:
    """Return the keys of `NAMES` whose Gazebo is installed."""
    return [peer for peer in NAMES if (CLIENTS / f"{peer}_client").exists()]


def classic_environment(search: Sequence[str] = ()) -> dict[str, str]:
    """Return the environment in which Classic finds its own files, and models and media in the `search` folders."""
    share, plugins = PEERS / "classic/share/gazebo-11", str(PEERS / "classic/lib/gazebo-11/plugins")
    folders = [str(share / "models"), *search]
    return os.environ | {
        "GAZEBO_MODEL_PATH": ":".join(folders),
        "GAZEBO_RESOURCE_PATH": ":".join([str(share), *folders]),
        "GAZEBO_PLUGIN_PATH": plugins,
        "LD_LIBRARY_PATH": plugins,
        "OGRE_RESOURCE_PATH": str(PEERS / "classic/lib/OGRE"),
    }


def confined(job: Callable[..., dict], *arguments: object, log: str, limit: float = 300) -> dict:
    """Call a function of this package in gz-sim's Python, in a network namespace of its own.

    Args:
        job: The function. Its arguments and result travel as JSON, with paths as text.
        log: The name of the file in `PEERS/logs` that takes all output.
        limit: Wall seconds, after which the job and all that it started are ended.

    Returns:
        The job's result, or `{"error": ...}`.
    """
    for name in "home", "logs":
        (PEERS / name).mkdir(exist_ok=True)
    log_file = PEERS / "logs" / f"{log}.log"
    with tempfile.TemporaryDirectory() as folder, log_file.open("w") as output:
        request, result = Path(folder, "request.json"), Path(folder, "result.json")
        request.write_text(
            json.dumps([job.__module__.rpartition(".")[2], job.__name__, arguments, result], default=str)
        )
        python = [PEERS / "gz/bin/python", "-B", "-c", "from gazebo.peers import serve; serve()", request]
        process = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", _LOOPBACK, "sh", *python],
            env=os.environ | _ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            process.wait(limit)
        except subprocess.TimeoutExpired:
            return {"error": f"it did not finish in {limit:g} s. See {log_file}"}
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if result.exists():
            return json.loads(result.read_text())
    advice = "" if os.geteuid() == 0 else " A network namespace needs root."
    return {"error": f"it ended with status {process.returncode}.{advice} See {log_file}"}


def serve() -> None:
    """Do the job in the file that `confined` named on the command line."""
    module, name, arguments, result = json.loads(Path(sys.argv[1]).read_text())
    status = 1
    try:
        job = getattr(importlib.import_module(f"{__package__}.{module}"), name)
        Path(result).write_text(json.dumps(job(*arguments)))
        status = 0
    except Exception:
        traceback.print_exc()
    os._exit(status)  # gz-sim's destructors can hang
