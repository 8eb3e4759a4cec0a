import pytest
from mcap.writer import CompressionType, Writer

from bandstand.messages import Float64
from bandstand.messages.cdr import encode
from bandstand.recording.bags import Bag
from bandstand.support.errors import InputError

WAYS = [{"compression": each} for each in CompressionType] + [{"use_chunking": False}]


@pytest.mark.parametrize("options", WAYS)
def test_another_writers_messages_come_in_order_of_time(tmp_path, options):
    with (tmp_path / "other.mcap").open("wb") as file:
        writer = Writer(file, chunk_size=100, **options)
        writer.start("ros2")
        channel = writer.register_channel(
            "/n", "cdr", writer.register_schema("std_msgs/Float64", "ros2msg", b"float64 data")
        )
        for second in (3, 1, 7, 2, 5, 4, 9, 8, 6):
            writer.add_message(channel, second * 10**9, encode(Float64(second)), 0)
        writer.finish()
    with Bag(tmp_path / "other.mcap") as bag:
        assert [entry.message.data for entry in bag.messages(start=2, end=8)] == [2, 3, 4, 5, 6, 7, 8]
        assert [bag.latest("/n", time) for time in (0.5, 6.5, 20)] == [None, Float64(6), Float64(9)]


def test_what_is_not_mcap_is_named(tmp_path):
    (tmp_path / "empty.mcap").touch()
    with pytest.raises(InputError, match=r"empty\.mcap: this is not an MCAP file"):
        Bag(tmp_path / "empty.mcap")
