"""The programs ``gz topic``, ``gz service`` and ``gz model``, which pass their request on and print the answer.

They wait and exit as Gazebo's do: with status 0 unless the command line is wrong, whatever became of the request.
Scripts call them many times, so this imports only the control socket.
"""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from bandstand.bridges.relay.control_socket import Say, UnreachableError, call, connect
from bandstand.bridges.stand_ins.gz_tools.classic_client import CLASSIC_TOOLS, is_classic, run_classic

TOOLS = ("topic", "service", "model", *CLASSIC_TOOLS)
DISCOVERY = 0.8
"""The wall seconds for which a publisher waits for a subscriber."""

_PATIENCE = {"topic": 2.0, "service": 2.0, "model": 5.0}
"""The wall seconds for which each tool looks for a simulator, unless its request says."""
_LACKING, _EXCLUDED, _UNREADABLE = 107, 108, 109
_NEEDS = {
    "topic": {"info": "topic", "echo": "topic", "frequency": "topic", "pub": "msgtype topic"},
    "service": {"info": "service", "req": "service"},
    "model": {"pose": "model", "link": "model", "joint": "model", "sensor": "model link"},
}
_COMMANDS = ("list", "info", "echo", "frequency", "pub", "req", "model")


class _ToolParser(ArgumentParser):
    def error(self, message: str, status: int = _UNREADABLE) -> NoReturn:
        self.exit(status, f"{message}\nRun with --help for more information.\n")


def run_tool(words: Sequence[str], say: Say) -> int:
    """Run a command line such as ``gz topic -l``, show what it gives through `say`, and return its exit status."""
    if is_classic(words):
        return run_classic(words, say)
    tool, parser = words[1], _parser(words)
    try:
        options = parser.parse_args(words[2:])
        given = {name for name, value in vars(options).items() if value is not None and value is not False}
        for name, needed in _NEEDS[tool].items():
            for other in needed.split() if name in given else ():
                if other not in given:
                    parser.error(f"--{name} requires --{other}", _LACKING)
        if {"duration", "num"} <= given:
            parser.error("--duration excludes --num", _EXCLUDED)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    if not (command := next((each for each in _COMMANDS if each in given), None)):
        parser.print_help(sys.stdout)
        return 0
    package = "ignition.msgs" if words[0] == "ign" else "gz.msgs"
    options.command, options.package = command, package
    return _listen(options, say) if command in ("echo", "frequency") else _ask(tool, options, say)


def _ask(tool: str, options: Namespace, say: Say) -> int:
    began = time.monotonic()
    patience = options.timeout / 1000 if options.command == "req" else _PATIENCE[tool]
    try:
        stream = connect(say, patience)
        return int(call(stream, say, f"gz {tool}", **vars(options), left=began + patience - time.monotonic())["status"])
    except UnreachableError as error:
        say("warning", str(error))
        if options.command == "req":
            say("info", "Service call timed out")
        return 0


def _listen(options: Namespace, say: Say) -> int:
    """Like any subscriber, it waits for a simulator to come, and for the next if that one ends."""
    end = None if options.duration is None or options.duration < 0 else time.monotonic() + options.duration

    def counting(level: str, text: str) -> None:
        say(level, text)
        if level == "out" and options.num:
            options.num -= 1

    while end is None or time.monotonic() < end:
        try:
            stream = connect(say, end and end - time.monotonic())
        except UnreachableError as error:
            say("warning", str(error))
            break
        with suppress(UnreachableError):
            return int(
                call(stream, counting, "gz topic", **vars(options), left=end and end - time.monotonic())["status"]
            )
        if options.num == 0:
            break
    return 0


def _parser(words: Sequence[str]) -> _ToolParser:
    parser = _ToolParser(prog=" ".join(words[:2]), description="bandstand stands in for this tool of Gazebo's.")
    add = parser.add_argument
    add("--force-version", help="Has no effect.")
    if words[1] == "model":
        add("--list", action="store_true", help="List the models.")
        add("-m", "--model", help="Show this model.")
        add("-p", "--pose", action="store_true", help="Show its pose.")
        for part in ("link", "joint", "sensor"):
            add(f"-{part[0]}", f"--{part}", nargs="?", const="", help=f"Show this {part}, or all of them.")
        return parser
    add("-l", "--list", action="store_true", help=f"List the {words[1]}s.")
    add("-i", "--info", action="store_true", help=f"Show the types of one {words[1]}.")
    add(f"-{words[1][0]}", f"--{words[1]}", help="Its name.")
    if words[1] == "service":
        add("-r", "--req", help="Send this request, in Protocol Buffers' text format.")
        add("--reqtype", help="The request's type, such as gz.msgs.WorldControl.")
        add("--reptype", help="The reply's type, such as gz.msgs.Boolean.")
        add("--timeout", type=int, default=1000, help="The milliseconds to wait for the service.")
        return parser
    add("-e", "--echo", action="store_true", help="Print each message.")
    add("-f", "--frequency", action="store_true", help="Print how often messages come.")
    add("-n", "--num", type=int, help="Exit after this many messages.")
    add("-d", "--duration", type=float, help="Exit after this many seconds.")
    add("--json-output", action="store_true", help="Print each message as a line of JSON.")
    add("-p", "--pub", help="Publish this message, in Protocol Buffers' text format.")
    add("-m", "--msgtype", help="Its type, such as gz.msgs.Twist.")
    return parser
