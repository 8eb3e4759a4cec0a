"""Each diagnosis, from the evidence of a healthy launch with one fault put in."""

from dataclasses import replace

import pytest

from bandstand.bridges.facts import Participant, SimulatorFacts, Surroundings, TopicFacts, UnmatchedName
from bandstand.tools.doctor.diagnosis import diagnose, summary
from bandstand.tools.doctor.examination import SetupEvidence
from bandstand.tools.doctor.graph import Graph, GraphEndpoint, Topic
from bandstand.tools.doctor.processes import RunningProcess

FAST, CYCLONE, ZENOH = "rmw_fastrtps_cpp", "rmw_cyclonedds_cpp", "rmw_zenoh_cpp"
TWIST, SCAN, CLOCK = "geometry_msgs/msg/Twist", "sensor_msgs/msg/LaserScan", "rosgraph_msgs/msg/Clock"
TF, RANGE = "tf2_msgs/msg/TFMessage", "ROS_AUTOMATIC_DISCOVERY_RANGE"


def where(middleware=FAST, pid=1, network=1, **variables):
    return Surroundings(pid=pid, network=network, middleware=middleware, variables={"ROS_DISTRO": "jazzy"} | variables)


def topic(kind, publishers, subscribers, offer=None, demand=None):
    return Topic(
        [GraphEndpoint(**{"node": name, "type": kind} | (offer or {})) for name in publishers.split()],
        [GraphEndpoint(**{"node": name, "type": kind} | (demand or {})) for name in subscribers.split()],
    )


def bridge(name="/bridge", middleware=FAST, **variables):
    return Participant(nodes=[name], surroundings=where(middleware, 3, **{RANGE: "LOCALHOST"} | variables))


def process(role="node", middleware=FAST, **variables):
    return RunningProcess(role=role, name="amcl", surroundings=where(middleware, 9, **variables))


SIMULATOR = SimulatorFacts(
    world="yard",
    gazebo="gz-sim",
    surroundings=where("", 2),
    participants=[bridge()],
    topics=[
        TopicFacts(name="/scan", type=SCAN),
        TopicFacts(name="/cmd_vel", type=TWIST, command=True),
        TopicFacts(name="/enable", type="std_msgs/msg/Bool", command=True, carried=False),
    ],
)
TOPICS = {
    "/clock": topic(CLOCK, "/bridge", "/amcl"),
    "/scan": topic(SCAN, "/bridge", "/amcl"),
    "/cmd_vel": topic(TWIST, "/teleop", "/bridge"),
    "/tf": topic(TF, "/bridge /state_publisher", "/amcl"),
    "/robot_description": topic("std_msgs/msg/String", "/state_publisher", ""),
}
SIM_TIME = {"/amcl": True, "/teleop": False, "/state_publisher": False}


def evidence(here=None, processes=(), topics=None, sim_time=None, nodes=("/bridge", *SIM_TIME), others=(), **facts):
    here = here or where()
    graph = Graph(
        middleware=here.middleware,
        nodes=list(nodes),
        topics=TOPICS | (topics or {}),
        sim_time=SIM_TIME | (sim_time or {}),
    )
    simulators = [*others, replace(SIMULATOR, **facts)]
    return SetupEvidence(here=here, stand_ins=True, simulators=simulators, processes=list(processes), graph=graph)


UNCARRIED = [replace(each, carried=False) for each in SIMULATOR.topics]
ELSEWHERE = replace(
    SIMULATOR, paused=True, surroundings=where("", 5, GZ_PARTITION="b"), participants=[bridge(ROS_DOMAIN_ID="4")]
)
HUMBLE = {"ROS_DISTRO": "humble"}

HEALTHY = {
    "as it is": evidence(processes=[process(), process("daemon"), process("stand-in")]),
    "a domain written otherwise": evidence(where(ROS_DOMAIN_ID="00")),
    "Fast DDS's other form": evidence(where("rmw_fastrtps_dynamic_cpp")),
    "Classic's usual master": evidence(where(GAZEBO_MASTER_URI="http://localhost:11345")),
    "a second simulation": evidence(others=[ELSEWHERE], processes=[process(ROS_DOMAIN_ID="4")]),
    "a node in another container": evidence(processes=[process(network=8, ROS_DOMAIN_ID="4")]),
    "another domain's daemon": evidence(processes=[process("daemon", CYCLONE, ROS_DOMAIN_ID="4")]),
    "a Gazebo that is set apart": evidence(processes=[process("gazebo", ROS_DOMAIN_ID="4", GZ_PARTITION="b")]),
    "a modest subscriber": evidence(topics={"/scan": topic(SCAN, "/bridge", "/amcl", demand={"reliable": False})}),
    "endless deadlines": evidence(topics={"/scan": topic(SCAN, "/bridge", "/amcl", demand={"deadline": 9.2e9})}),
    "a tuned middleware that works": evidence(where(FASTRTPS_DEFAULT_PROFILES_FILE="big.xml")),
    "no clock, and none wanted": evidence(clock=False, topics={"/clock": Topic()}, sim_time={"/amcl": False}),
}

FAULTS = [
    ("domain", "Export ROS_DOMAIN_ID=0 here", evidence(where(ROS_DOMAIN_ID="7"))),
    ("domain", "amcl (process 9) is in ROS domain 7", evidence(processes=[process(ROS_DOMAIN_ID="7")])),
    ("domain", "in domain 2. Start /late again", evidence(participants=[bridge(), bridge("/late", ROS_DOMAIN_ID="2")])),
    ("range", "has discovery turned off", evidence(where(**{RANGE: "OFF"}))),
    ("range", "whose discovery is off", evidence(participants=[bridge(**{RANGE: "OFF"})])),
    (
        "range",
        "ROS_LOCALHOST_ONLY=1",
        evidence(where(CYCLONE, **HUMBLE), participants=[bridge("/bridge", CYCLONE, ROS_LOCALHOST_ONLY="1", **HUMBLE)]),
    ),
    ("network", "another network namespace", evidence(where(network=2))),
    ("partition", "Unset GZ_PARTITION here", evidence(where(GZ_PARTITION="mine"))),
    ("partition", "amcl (process 9) has GZ_PARTITION=b", evidence(processes=[process("stand-in", GZ_PARTITION="b")])),
    ("partition", "XDG_RUNTIME_DIR=/run/1", evidence(processes=[process("simulator", XDG_RUNTIME_DIR="/run/1")])),
    ("discovery_server", "Unset ROS_DISCOVERY_SERVER", evidence(where(ROS_DISCOVERY_SERVER="127.0.0.1:11811"))),
    ("release", "on ROS kilted", evidence(where(ROS_DISTRO="kilted"))),
    ("middleware", "nothing passes", evidence(where(ZENOH), nodes=[])),
    ("middleware", "services and actions", evidence(processes=[process("node", CYCLONE)])),
    (
        "middleware",
        "/far is on rmw_cyc",
        evidence(nodes=["/bridge", "/far"], topics={"/a": topic(TF, "/far", "", {"vendor": "0110"})}),
    ),
    ("no_bridge", "ros_gz_bridge", evidence(participants=[], nodes=[], clock=False)),
    ("unseen", "differ in CYCLONEDDS_URI", evidence(where(CYCLONEDDS_URI="wifi.xml"), nodes=[])),
    ("unseen", "rmw_zenohd", evidence(where(ZENOH), participants=[bridge(middleware=ZENOH)], nodes=[])),
    ("unseen", "firewall", evidence(nodes=[])),
    ("real_gazebo", "process 9", evidence(processes=[process("gazebo")])),
    ("daemon", "another middleware", evidence(processes=[process("daemon", CYCLONE)])),
    ("daemon", "another discovery range", evidence(processes=[process("daemon", **{RANGE: "OFF"})])),
    ("paused", "-r", evidence(paused=True)),
    ("paused", "/unpause_physics", evidence(paused=True, gazebo="Classic")),
    ("no_clock", "still for /amcl. Add '/clock@", evidence(clock=False, topics={"/clock": topic(CLOCK, "", "/amcl")})),
    ("two_clocks", "/bridge and /player", evidence(topics={"/clock": topic(CLOCK, "/player /bridge", "/amcl")})),
    (
        "type",
        "stamped:=false",
        evidence(topics={"/cmd_vel": topic(TWIST, "/amcl", "/bridge", {"type": f"{TWIST}Stamped"})}),
    ),
    ("qos", "best effort", evidence(topics={"/scan": topic(SCAN, "/bridge", "/amcl", {"reliable": False})})),
    ("qos", "transient local", evidence(topics={"/scan": topic(SCAN, "/bridge", "/amcl", demand={"latched": True})})),
    ("qos", "of 0.5 s", evidence(topics={"/scan": topic(SCAN, "/bridge", "/amcl", demand={"deadline": 0.5})})),
    ("unmatched", "(a.yaml:3)", evidence(unmatched=[UnmatchedName(name="/scna", place="a.yaml:3")])),
    ("unmatched", "/world/yard/clock", evidence(unmatched=[UnmatchedName(name="/world/default/clock", clock=True)])),
    (
        "name",
        "-r /r1/cmd_vel:=/cmd_vel",
        evidence(topics={"/cmd_vel": topic(TWIST, "", "/bridge"), "/r1/cmd_vel": topic(TWIST, "/teleop", "")}),
    ),
    ("use_sim_time", "false in /amcl,", evidence(sim_time={"/amcl": False})),
]


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_system_raises_no_alarm(name):
    assert diagnose(HEALTHY[name]) == []
    assert len(summary(HEALTHY[name])) < 8


@pytest.mark.parametrize(("kind", "said", "found"), FAULTS, ids=[each[0] for each in FAULTS])
def test_one_fault_is_one_problem(kind, said, found):
    (problem,) = diagnose(found)
    assert problem.kind == kind
    assert said in f"{problem.text} {problem.remedy}"


@pytest.mark.parametrize(("publisher", "said"), [("/teleop", "/teleop publishes /cmd_vel"), ("", "no node can drive")])
def test_what_no_bridge_carries_is_reported_once(publisher, said):
    found = evidence(topics={"/cmd_vel": topic(TWIST, publisher, ""), "/scan": topic(SCAN, "", "/amcl")})
    scan, command = diagnose(replace(found, simulators=[replace(SIMULATOR, topics=UNCARRIED)]))
    assert "gz_topic_name /scan" in scan.remedy and "GZ_TO_ROS" in scan.remedy
    assert said in command.text and "ROS_TO_GZ" in command.remedy


def test_the_worst_comes_first_and_parties_share_a_sentence():
    found = diagnose(evidence(where(ROS_DOMAIN_ID="7"), [process(ROS_DOMAIN_ID="7"), process("gazebo")], paused=True))
    assert [each.kind for each in found] == ["real_gazebo", "domain", "paused"]
    assert "the same goes for amcl (process 9)" in found[1].text
