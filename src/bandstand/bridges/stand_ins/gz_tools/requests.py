"""What the simulator's sides of the tools share: reading a message, and keeping a caller waiting."""

from collections.abc import Callable, Iterable
from time import monotonic
from typing import NamedTuple

from bandstand.bridges.connection import LocalConnection
from bandstand.bridges.stand_ins.control import refuse
from bandstand.messages.gz.parsing import parse
from bandstand.messages.gz.schema import Fields, type_named
from bandstand.support.errors import InputError

ADDRESS = "inproc://bandstand"
"""What stands where Gazebo gives the address of a publisher or a server."""


def lines(texts: Iterable[str]) -> str:
    """Join texts, and end each with a newline."""
    return "".join(f"{text}\n" for text in texts)


def parsed(noun: str, kind: str, text: str) -> tuple[str, Fields]:
    """Return the short name of a type and a message's fields. An error ends with the sentence that Gazebo prints."""
    try:
        return type_named(kind), parse(type_named(kind), text)
    except InputError as error:
        raise InputError(f"{error}\nUnable to create {noun} of type[{kind}] with data[{text[:500]}].") from None


class _Caller(NamedTuple):
    connection: LocalConnection
    attempt: Callable[[], bool]
    deadline: float
    give_up: Callable[[], object]


class Waiting:
    """The callers whose service or subscriber has not come yet. Each exits with status 0, as Gazebo's would."""

    def __init__(self) -> None:
        self._callers: list[_Caller] = []

    def add(
        self, connection: LocalConnection, attempt: Callable[[], bool], seconds: float, give_up: Callable[[], object]
    ) -> None:
        """Call `attempt` until it returns true or raises, or else `give_up` after some wall seconds. Then finish."""
        self._try(_Caller(connection, attempt, monotonic() + seconds, give_up))

    def attend(self) -> None:
        """Try again for each caller."""
        callers, self._callers = self._callers, []
        for caller in callers:
            if not caller.connection.closed:
                self._try(caller)

    def _try(self, caller: _Caller) -> None:
        try:
            if not caller.attempt():
                if monotonic() < caller.deadline:
                    self._callers.append(caller)
                    return
                caller.give_up()
        except InputError as error:
            caller.connection.say("error", str(error))
        except Exception as error:
            refuse(caller.connection, error)
            return
        caller.connection.finish()
