"""Runs the stand-ins as a launch file would: by their paths in the generated prefix, with ``--ros-args`` at the end."""

import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

import yaml
from helpers.ros2_peers import PATIENCE, clean_environment
from helpers.waiting import until

import bandstand

PROBE = Path(__file__).parents[1] / "bridges/stand_ins/probe.py"


class Started:
    """A process whose output goes to a file."""

    def __init__(self, words, variables, log, **more):
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(words, env=variables, stdout=file, stderr=file, cwd=log.parent, **more)

    @property
    def said(self):
        return self.log.read_text()

    def says(self, text):
        """Wait until it has printed a text."""
        until(lambda: self.process.poll() is not None or text in self.said)
        assert text in self.said, self.said
        return self

    def status(self):
        return self.process.wait(PATIENCE)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.status()

    def result(self):
        """Wait for a node's job to end well, and return what it has found."""
        assert self.status() == 0, self.said
        return json.loads(self.said.splitlines()[-1])

    def end(self, quiet):
        try:
            if self.process.poll() is None:
                self.interrupt()
        finally:
            self.process.kill()
            if not quiet:
                print(self.process.args, self.said, file=sys.stderr)


class Launch:
    """One shell in which `bandstand env` has been evaluated, with a domain and a partition of its own."""

    def __init__(self, stack, folder, variables, options, quiet):
        self._stack, self.folder, self._quiet = stack, folder, quiet
        script = '. <("$0" -m bandstand env "$@") && "$0" -c "import json, os; print(json.dumps(dict(os.environ)))"'
        words = ["bash", "-c", script, sys.executable, *options]
        self.variables = json.loads(subprocess.run(words, env=variables, capture_output=True, check=True).stdout)

    def start(self, *words, **more):
        log = self.folder / f"{uuid4().hex}.log"
        started = Started(list(map(str, words)), self.variables | more.pop("variables", {}), log, **more)
        self._stack.callback(started.end, self._quiet)
        return started

    def node(self, package, executable, *arguments, parameters=None, remappings=(), namespace=""):
        """Start what a launch file's `Node` would."""
        prefixes = self.variables["AMENT_PREFIX_PATH"].split(os.pathsep)
        prefix = next(
            each for each in prefixes if Path(each, "share/ament_index/resource_index/packages", package).exists()
        )
        ros = ["--ros-args", *(word for rule in remappings for word in ("-r", rule))]
        ros += ["-r", f"__ns:={namespace}"] if namespace else []
        if parameters:
            (file := self.folder / f"launch_params_{uuid4().hex}").write_text(
                yaml.safe_dump({"/**": {"ros__parameters": parameters}})
            )
            ros += ["--params-file", file]
        return self.start(Path(prefix, "lib", package, executable), *arguments, *ros)

    def probe(self, job, *arguments):
        """Run one job of a real rclpy node, and return what it found."""
        return self.start_probe(job, *arguments).result()

    @property
    def ros_python(self):
        """The Python that the generated scripts name."""
        return shlex.split(Path(self.variables["BANDSTAND_STAND_INS"], "lib/ros_gz_sim/create").read_text())[2]

    def start_probe(self, job, *arguments):
        return self.start(self.ros_python, PROBE, job, *map(json.dumps, arguments))


@contextmanager
def launching(folder, domain, peer="", options=(), quiet=False):
    """Yield a `Launch`, with the ROS of a `peer` sourced. All that it has started is interrupted in the end."""
    variables = clean_environment(domain, peer) | {"GZ_PARTITION": uuid4().hex, "COLUMNS": "1000"}
    variables["PYTHONPATH"] = os.pathsep.join(
        [str(Path(bandstand.__file__).parents[1]), *domain.get("PYTHONPATH", "").split()]
    )
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        variables.pop(name, None)
    with ExitStack() as stack:
        yield Launch(stack, folder, variables, options, quiet)
