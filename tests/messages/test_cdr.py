import pkgutil
import random
from dataclasses import field

import numpy as np
import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import bandstand.messages
from bandstand.messages import Header, Imu, LaserScan, Message, String, Time, Vector3, cdr
from bandstand.messages.base import array, message
from bandstand.messages.classes import classes_for, message_class, stock_classes
from bandstand.messages.conversion import field_types
from bandstand.messages.definitions import NUMBERS, definition_text, definitions_of
from bandstand.support.errors import InputError

PACKAGES = [each.name for each in pkgutil.iter_modules(bandstand.messages.__path__)]
KINDS = {name: kind for package in PACKAGES for name, kind in stock_classes(package).items()}


def filled(kind, seed):
    """A message with something in every field, and with strings and lists of lengths that upset the alignment."""
    definitions, draw = definitions_of(kind), random.Random(seed)
    classes = classes_for(definitions, kind)

    def one(name):
        if name == "string":
            return "aé€bcdefg"[: draw.randrange(9)]
        if name in NUMBERS:
            return {"b": draw.random() < 0.5, "f": draw.randrange(-999, 999) / 8}.get(
                np.dtype(NUMBERS[name]).kind, draw.randrange(100)
            )
        made = classes[name]()
        for each in definitions[name].fields:
            if each.length is None:
                setattr(made, each.name, one(each.type))
                continue
            items = [one(each.type) for _ in range(draw.randrange(4) if each.sequence else each.length)]
            default = getattr(made, each.name)
            setattr(made, each.name, np.array(items, default.dtype) if isinstance(default, np.ndarray) else items)
        return made

    return one(next(iter(definitions)))


def same(ours, theirs):
    if isinstance(ours, Message):
        return all(same(getattr(ours, name), getattr(theirs, name)) for name in field_types(type(ours)))
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    return np.array_equal(ours, theirs)


def peer(kind):
    """rosbags, knowing nothing of a type but our text."""
    store, name = get_typestore(Stores.EMPTY), f"{kind.ros_type.partition('/')[0].strip('_')}/msg/UnderTest"
    store.register(get_types_from_msg(definition_text(kind), name))
    return store, name


@pytest.mark.parametrize("name", KINDS)
def test_every_type_has_the_bytes_that_rosbags_gives_it(name):
    kind = KINDS[name]
    assert [each.name for each in definitions_of(name)[name].fields] == list(field_types(kind))
    store, registered = peer(kind)
    for ours in (kind(), *(filled(kind, seed) for seed in range(4))):
        data = cdr.encode(ours)
        theirs = store.deserialize_cdr(data, registered)
        assert type(ours) is kind
        assert same(ours, theirs)
        assert bytes(store.serialize_cdr(theirs, registered)) == data
        assert cdr.decode(kind, data) == ours
    assert cdr.decode(kind, bytes(store.serialize_cdr(theirs, registered, little_endian=False))) == ours
    assert cdr.stored_decoder(name, definition_text(kind))(data) == ours


def test_standard_types_have_the_hashes_that_they_have_in_jazzy():
    jazzy, ours = get_typestore(Stores.ROS2_JAZZY), get_typestore(Stores.EMPTY)
    standard = [name for name in KINDS if name in jazzy.fielddefs]
    assert len(standard) > 40
    for name in standard:
        ours.register(get_types_from_msg(definition_text(name), name))
        assert ours.hash_rihs01(name) == jazzy.hash_rihs01(name)


def test_a_header_is_laid_out_as_the_standard_says():
    assert cdr.encode(Header(Time(1, 2), "ab")).hex(" ", 4) == "000100 00010000 00020000 00030000 00616200"


@message
class Reading(Message):
    at: Vector3 = field(default_factory=Vector3)
    count: int = 0
    flags: list[int] = field(default_factory=list)
    corners: np.ndarray = array(np.float32, 4)


def test_a_users_own_class_is_defined_by_its_annotations():
    assert definition_text(Reading).startswith(
        "geometry_msgs/Vector3 at\nint64 count\nint64[] flags\nfloat32[4] corners\n"
    )
    reading = Reading(Vector3(1, 2, 3), -5, [1, 2], np.arange(4, dtype=np.float32))
    assert cdr.decode(Reading, cdr.encode(reading)) == reading


def test_a_type_that_we_have_no_class_for_gets_one():
    wrapper = message_class("control_msgs/action/GripperCommand_SendGoal_Request")
    request = wrapper()
    request.goal.command.position = 0.5
    assert type(request.goal) is KINDS["control_msgs/action/GripperCommand_Goal"]
    assert len(cdr.encode(request)) == 4 + 16 + 16
    assert cdr.decode(wrapper, cdr.encode(request)) == request


def test_a_bag_of_another_release_is_read_by_its_own_definition():
    humble = get_typestore(Stores.ROS2_HUMBLE)
    name, types = "sensor_msgs/msg/Range", humble.types
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](3, 0), "sonar")
    data = bytes(humble.serialize_cdr(types[name](header, 1, 0.5, 0.25, 4.0, 1.5), name))
    read = cdr.stored_decoder(name, humble.generate_msgdef(name, ros_version=2)[0])(data)
    assert (read.header, read.range) == (Header(Time(3, 0), "sonar"), 1.5)


def test_a_number_too_large_for_a_float32_is_infinite():
    assert cdr.decode(LaserScan, cdr.encode(LaserScan(range_max=1e300))).range_max == np.inf


def test_a_message_cut_anywhere_is_refused():
    data = cdr.encode(filled(KINDS["trajectory_msgs/msg/JointTrajectory"], 5))
    for end in range(len(data)):
        with pytest.raises(InputError, match="JointTrajectory"):
            cdr.decode(KINDS["trajectory_msgs/msg/JointTrajectory"], data[:end])
    with pytest.raises(InputError, match="no whole"):
        cdr.decode(String, cdr.HEADER + b"\xff\xff\xff\xff")


def test_a_field_of_the_wrong_size_is_named():
    with pytest.raises(InputError, match="orientation_covariance must have 9"):
        cdr.encode(Imu(orientation_covariance=np.zeros(4)))


@pytest.mark.parametrize("text", ["Loop inner", "float64 a.b", "float64 a\nfloat64 a", "Missing part"])
def test_a_broken_definition_is_refused(text):
    with pytest.raises(InputError):
        cdr.stored_decoder("mine/msg/Loop", text)
