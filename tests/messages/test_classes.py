"""A user's ROS package may share its name with any module of `bandstand.messages`, as ``interfaces`` often does."""

from dataclasses import field
from pathlib import Path

import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import bandstand.messages
from bandstand.messages import Header, Message, Time, cdr
from bandstand.messages.base import message
from bandstand.messages.definitions import definition_text, type_name

NAMES = sorted({path.stem for path in Path(bandstand.messages.__file__).parent.glob("[a-z]*")})


def peer(package):
    """rosbags, knowing two types of a user's package. Both have the names of classes of ours."""
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(get_types_from_msg("float32 level", f"{package}/msg/Field"))
    store.register(get_types_from_msg("std_msgs/Header header\nField[] tanks", f"{package}/msg/Message"))
    return store


@pytest.mark.parametrize("package", NAMES)
def test_a_bag_of_a_users_package_is_read_whatever_it_is_called(package):
    store, name = peer(package), f"{package}/msg/Message"
    header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](3, 0), "base")
    data = store.serialize_cdr(store.types[name](header, [store.types[f"{package}/msg/Field"](0.25)]), name)
    read = cdr.stored_decoder(name, store.generate_msgdef(name, ros_version=2)[0])(bytes(data))
    assert (read.ros_type, read.header) == (name, Header(Time(3, 0), "base"))
    assert [(each.ros_type, each.level) for each in read.tanks] == [(f"{package}/msg/Field", 0.25)]


@pytest.mark.parametrize("package", NAMES)
def test_a_class_in_a_users_module_is_a_type_of_that_package(package):
    @message
    class Tank(Message):
        __module__ = package
        header: Header = field(default_factory=Header)
        level: float = 0.0

    store, name, tank = get_typestore(Stores.EMPTY), f"{package}/msg/Tank", Tank(Header(Time(3, 0), "base"), 0.25)
    store.register(get_types_from_msg(definition_text(Tank), name))
    theirs = store.deserialize_cdr(cdr.encode(tank), name)
    assert (type_name(Tank), theirs.header.frame_id, theirs.level) == (name, "base", 0.25)
    assert cdr.decode(Tank, bytes(store.serialize_cdr(theirs, name))) == tank
