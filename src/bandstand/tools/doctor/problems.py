"""`SetupProblem`, and the order of its kinds."""

from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal[
    "no_ros",
    "hidden_stand_ins",
    "real_gazebo",
    "no_simulator",
    "no_answer",
    "network",
    "partition",
    "domain",
    "range",
    "discovery_server",
    "release",
    "middleware",
    "no_bridge",
    "unseen",
    "paused",
    "no_clock",
    "two_clocks",
    "type",
    "qos",
    "unmatched",
    "unbridged",
    "name",
    "use_sim_time",
    "daemon",
]
"""The worst comes first: what stops everything, then what stops time, then what stops one topic or one node."""


@dataclass(frozen=True, slots=True)
class SetupProblem:
    """One thing that is wrong, and what to do about it, each as a sentence."""

    kind: Kind
    text: str
    remedy: str

    @property
    def rank(self) -> int:
        """The place of its kind, where 0 is the worst."""
        return get_args(Kind).index(self.kind)
