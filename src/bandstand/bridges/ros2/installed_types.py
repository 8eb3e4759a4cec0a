"""Turns CDR between bandstand's layout of a type and that of the installed ROS, where a release has changed it."""

from collections.abc import Callable
from typing import Any

from bandstand.bridges.ros2.message_conversion import convert_message
from bandstand.messages.cdr import decode, encode, stored_decoder, stored_encoder
from bandstand.messages.classes import classes_for, message_class
from bandstand.messages.definitions import NUMBERS, Definitions, definitions_of, parse_definitions
from bandstand.support.errors import InputError

Translate = Callable[[bytes], bytes]


def translations(kind: str, installed: str, *, ros_1: bool = False) -> tuple[Translate, Translate]:
    """Return the functions to ROS and from it, for a type whose definition there is the text `installed`.

    Fields go by name. One that only the receiver has stays at zero. Where the layouts agree, ROS 2's bytes pass
    untouched.
    """
    theirs = parse_definitions(kind, installed)
    try:
        agree = _layout(definitions_of(kind), kind) == _layout(theirs, kind)
    except InputError:  # a user's own class, which its annotations define
        agree = True
    if agree and not ros_1:
        return bytes, bytes
    write, read = stored_encoder(kind, installed, ros_1=ros_1), stored_decoder(kind, installed, ros_1=ros_1)
    if agree:
        write_cdr, read_cdr = stored_encoder(kind, installed), stored_decoder(kind, installed)
        return lambda data: write(read_cdr(data)), lambda data: write_cdr(read(data))
    own_class, their_class = message_class(kind), classes_for(theirs, stock=False)[kind]
    return (
        lambda data: write(convert_message(their_class, decode(own_class, data))),
        lambda data: encode(convert_message(own_class, read(data))),
    )


def installed_encoder(kind: str, installed: str) -> Callable[[Any], bytes]:
    """Return `encode` for the installed layout of a type. It also fills fields that only a subclass of ours has."""
    if translations(kind, installed)[0] is bytes:
        return encode
    their_class, write = (
        classes_for(parse_definitions(kind, installed), stock=False)[kind],
        stored_encoder(kind, installed),
    )
    return lambda message: write(convert_message(their_class, message))


def _layout(definitions: Definitions, kind: str) -> object:
    """Return all that decides a type's bytes, and the names of its fields."""
    if kind not in definitions:
        return NUMBERS.get(kind, kind)
    fields = definitions[kind].fields
    return [(each.name, each.sequence or str(each.length), _layout(definitions, each.type)) for each in fields]
