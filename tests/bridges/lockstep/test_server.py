"""The protocol as its page specifies it, spoken by hand, and what the server does with bad requests."""

import json
import socket
import struct
from contextlib import suppress

import numpy as np
import pytest
from helpers.serving import served, server_process
from helpers.small_worlds import rover, turntable, world
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

import bandstand
from bandstand import InputError
from bandstand.bridges.lockstep.server import token_for
from bandstand.bridges.lockstep.session import LockstepSession
from bandstand.bridges.lockstep.wire import parse_address
from bandstand.cli.main import main
from bandstand.messages import Float64MultiArray

SCENE = world(rover(), turntable())
PUSH = {"table::pivot.effort": 1.0}
STATE = ["time", "table::pivot.velocity", "rover.pose", "rover::left_joint.velocity"]


def frame(request, data=b""):
    text = request if isinstance(request, bytes) else json.dumps(request).encode()
    return b"BSLS" + struct.pack("<II", len(text), len(data)) + text + data


class ByHand:
    def __init__(self, port, hello=True):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self.file = self.socket.makefile("rb")
        if hello:
            assert self.ask({"op": "hello", "version": 1})["version"] == 1

    def ask(self, request, data=b""):
        self.socket.sendall(frame(request, data))
        return self.reply()

    def reply(self):
        magic, text_size, data_size = struct.unpack("<4sII", self.file.read(12))
        assert magic == b"BSLS"
        text, self.data = self.file.read(text_size), self.file.read(data_size)
        return json.loads(text, parse_constant=pytest.fail)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.file.close()
        self.socket.close()


@pytest.fixture(scope="module")
def server():
    with served(SCENE) as port:
        yield port


@pytest.fixture
def port(server):
    with bandstand.connect(port=server) as client:
        client.reset()
    return server


def assert_untouched(client):
    """Whatever had been commanded or set would show after some steps."""
    request = {"op": "step", "steps": 20, "read": STATE}
    first = client.ask(request), client.data
    client.ask({"op": "reset"})
    assert first == (client.ask(request), client.data)


def test_one_round_trip_commands_steps_and_reads(port):
    with ByHand(port) as client:
        place = {"rover.position": {"ndarray": "float64", "shape": [3], "at": 0}}
        read = ["table::pivot.velocity", "rover.position", "table::pivot.upper"]
        request = {"op": "step", "steps": 100, "set": place, "command": PUSH, "read": read}
        reply = client.ask(request, struct.pack("<3d", 4, 5, 0))
    arrays = [{"ndarray": "float64", "shape": [3], "at": 0}, {"ndarray": "float64", "shape": [], "at": 24}]
    assert reply == {"time": 0.1, "steps": 100, "values": [approx(0.2), *arrays]}
    assert np.frombuffer(client.data) == approx([4, 5, 0, np.inf], abs=1e-3)


def test_frames_may_come_in_pieces_or_several_at_once(port):
    with ByHand(port) as client:
        for byte in frame({"op": "step"}):
            client.socket.sendall(bytes([byte]))
        client.socket.sendall(frame({"op": "step"}) * 3)
        assert [client.reply()["steps"] for _ in range(4)] == [1, 2, 3, 4]


def pushing(**more):
    return {"op": "step", **more, "command": {**PUSH, **more.get("command", {})}}


@pytest.mark.parametrize(
    ("request_", "complaint"),
    [
        (b"", "cannot be read"),
        (b"\xff\xfe", "cannot be read"),
        (b'{"op": "step"', "cannot be read"),
        (b"[" * 100_000, "cannot be read"),
        ([1, 2], "one JSON object"),
        ({}, "no op None"),
        ({"op": "stepp"}, "Did you mean 'step'"),
        ({"op": "restore"}, "needs the field 'snapshot'"),
        (pushing(stesp=2), "Did you mean 'steps'"),
        (pushing(steps=-1), "steps must be from 0 to"),
        (pushing(steps=1.5), "whole number"),
        (pushing(duration=-1), "duration"),
        (pushing(read="time"), "must be a list"),
        (pushing(read=["rover::lft_joint.position"]), "Did you mean 'rover::left_joint'"),
        (pushing(read=["/odom.pse"]), "Did you mean 'pose'"),
        (pushing(read=["time"] * 10_001), "at most 10,000"),
        (pushing(collect=["time"]), "whole topic"),
        (pushing(command={"rover::left_joint.velocity": float("nan")}), "finite"),
        (pushing(command={"rover::left_joint.velocity": 10**400}), "finite"),
        (pushing(command={"rover::left_joint.voltage": 1}), "motor"),
        (pushing(command={"/cmd_vel": {"linear": {"x": "fast"}}}), "must be a number"),
        (pushing(command={"/cmd_vell": {}}), "Did you mean '/cmd_vel'"),
        (pushing(set={"rover.position.z": 3, "rover::base.mass": -1}), "mass"),
        (pushing(set={"rover.position": {"ndarray": "float64", "shape": [3], "at": 0}}), "cannot be read"),
        (pushing(set={"rover.position": {"ndarray": "object", "shape": [], "at": 0}}), "needs a type"),
        ({"op": "spawn", "source": "<sdf"}, "<text>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_an_error_and_changes_nothing(port, request_, complaint):
    with ByHand(port) as client:
        reply = client.ask(request_)
        assert reply["kind"] == "input"
        assert complaint in reply["error"]
        assert_untouched(client)


def test_no_request_fails_in_any_other_way():
    names = ("rover", "rover::base", "table::pivot", "/cmd_vel", "/cmd_vel.linear.x", "rover.pose", *PUSH, *STATE)
    words = st.sampled_from((*names, "", ".", "/", "é", "\0"))
    leaves = st.none() | st.booleans() | st.integers(-2, 3) | st.floats(-2, 2) | words | st.just(np.zeros((1, 3)))
    values = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=4)
    with bandstand.load(SCENE) as sim:
        session = LockstepSession(sim, lambda: False)
        for op, (_, fields) in session._ops.items():

            @settings(suppress_health_check=list(HealthCheck))
            @given(st.fixed_dictionaries({"op": st.just(op)}, optional=dict.fromkeys(fields, values)))
            def check(request):
                with suppress(InputError):
                    assert session.answer(request).startswith(b"BSLS")

            check()


def test_an_oversized_request_is_refused_at_its_header_and_skipped(port):
    with ByHand(port) as client:
        whole = frame(pushing(), bytes(17 * 2**20))
        client.socket.sendall(whole[:12])
        assert "past the limit" in client.reply()["error"]
        client.socket.sendall(whole[12:])
        assert_untouched(client)


@pytest.mark.parametrize(
    ("opening", "kind"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", "protocol"),
        (frame(pushing()), "protocol"),
        (frame({"op": "hello", "version": 1}, bytes(5000)), "protocol"),
        (frame({"op": "hello", "version": 2}), "version"),
    ],
    ids=["no frame", "no hello", "a long hello", "a later version"],
)
def test_a_wrong_opening_is_answered_and_closed(port, opening, kind):
    with ByHand(port, hello=False) as stranger:
        stranger.socket.sendall(opening + frame(pushing()))
        assert stranger.reply()["kind"] == kind
        assert stranger.file.read() == b""
    with ByHand(port) as client:
        assert_untouched(client)


@pytest.mark.parametrize("length", [2, 12, -1])
def test_a_client_that_dies_in_a_message_leaves_the_world_whole(port, length):
    with ByHand(port) as client:
        client.socket.sendall(frame(pushing())[:length])
    with ByHand(port) as client:
        assert_untouched(client)


def test_a_client_that_dies_in_an_endless_run_leaves_it_paused(port):
    with ByHand(port) as client:
        client.socket.sendall(frame({"op": "step", "steps": 10**15}))
    with bandstand.connect(port=port) as client:
        found = client.steps
        client.step(5)
        assert client.steps == found + 5


def test_a_client_that_stalls_in_a_message_is_dropped():
    with served(SCENE, patience=2) as port, ByHand(port) as client:
        client.socket.sendall(frame(pushing())[:20])
        assert client.file.read() == b""
        with ByHand(port) as other:
            assert_untouched(other)


def test_one_client_owns_time_and_silent_strangers_do_not_hold_it_up(port):
    with ByHand(port, hello=False), bandstand.connect(port=port) as client:
        with pytest.raises(InputError, match="another client"):
            bandstand.connect(port=port)
        client.step(3)
        assert client.steps == 3


def test_a_reply_too_large_for_the_socket_s_buffer_holds_back_the_next():
    class Bulk(bandstand.Plugin):
        def setup(self):
            self.provide("bulk", Float64MultiArray, lambda: Float64MultiArray(data=np.arange(3e6)), rate=1)

    with served(world(), prepare=lambda sim: sim.add_plugin(Bulk())) as port, ByHand(port) as client:
        client.socket.sendall(frame({"op": "step", "read": ["/bulk.data"]}) + frame({"op": "step"}))
        assert client.reply()["steps"] == 1
        assert np.array_equal(np.frombuffer(client.data), np.arange(3e6))
        assert client.reply()["steps"] == 2


def test_off_loopback_there_is_always_a_token():
    assert token_for("127.0.0.1", "") == token_for("::1", "") == ""
    assert len({token_for(address, "") for address in ("0.0.0.0", "::", "192.0.2.1")} - {""}) == 3
    assert token_for("0.0.0.0", "mine") == "mine"


def test_the_command_wants_its_token_and_records_what_its_client_does(tmp_path):
    (file := tmp_path / "scene.sdf").write_text(SCENE)
    with server_process(file, "--record", tmp_path / "run.mcap", BANDSTAND_TOKEN="sésame") as (process, port):
        for wrong in ("", "sesame"):
            with pytest.raises(InputError, match="wants its token"):
                bandstand.connect(port=port, token=wrong)
        with bandstand.connect(port=port, token="sésame") as client:
            for _ in range(200):
                client.step(command={"/cmd_vel.linear.x": 0.2})
        process.terminate()
        assert process.wait() == 0
    from bandstand.recording.reading import Recording

    assert len(list(Recording(tmp_path / "run.mcap").messages(["/odom"]))) == 10


def test_a_viewer_is_attended_to_and_its_pause_holds_a_step():
    class Companion:
        asked = False

        def between_steps(self):
            if self.asked:
                self.steps.append(self.sim.steps)
            self.sim.runtime.control.paused = len(self.steps) < 3

        def close(self):
            pass

    def attach(sim):
        companion.sim, companion.steps, sim.runtime.control.paused = sim, [], True
        sim.runtime.control.attach(companion)

    companion = Companion()
    with served(SCENE, prepare=attach) as port, bandstand.connect(port=port) as client:
        companion.asked = True
        client.step()
    assert (companion.steps[:3], client.steps) == ([0, 0, 0], 1)


def test_a_port_in_use_and_a_time_limit_are_refused(port, capsys):
    assert main(["run", SCENE, "--serve-at", str(port)]) == 2
    assert main(["run", SCENE, "--serve", "--for", "1s"]) == 2
    said = capsys.readouterr().err
    assert "cannot listen on" in said
    assert "Leave out --for" in said


def test_addresses_have_defaults():
    texts = ("", "9", ":9", "lab", "lab:9", "::1", "[::1]:9")
    hosts = ("127.0.0.1",) * 3 + ("lab", "lab", "::1", "::1")
    assert [parse_address(text) for text in texts] == list(zip(hosts, (14581, 9, 9, 14581, 9, 14581, 9), strict=True))
    with pytest.raises(InputError, match="no address"):
        parse_address("lab:70000")
