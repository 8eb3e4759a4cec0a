"""How far a relay looks for peers. Humble reads only ROS_LOCALHOST_ONLY, and its setup file makes that 0."""

import pytest

from bandstand.bridges.relay.surroundings import limit_discovery

RANGE, ONLY = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"


@pytest.mark.parametrize(
    ("release", "given", "changes"),
    [
        ("jazzy", {}, {RANGE: "LOCALHOST"}),
        ("jazzy", {RANGE: "SUBNET"}, {}),
        ("humble", {}, {RANGE: "LOCALHOST", ONLY: "1"}),
        ("humble", {ONLY: "0"}, {}),
        ("humble", {ONLY: "0", RANGE: "LOCALHOST"}, {ONLY: "1"}),
    ],
)
def test_discovery_stays_on_this_machine_unless_it_is_given_a_range(release, given, changes):
    limit_discovery(variables := {"ROS_DISTRO": release, **given})
    assert variables == {"ROS_DISTRO": release, **given, **changes}
