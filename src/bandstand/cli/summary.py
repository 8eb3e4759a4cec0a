"""Sums up a run when it ends: its speed, its topics and where its models are."""

from typing import Any

from bandstand.cli import output
from bandstand.cli.watching import RunOutcome
from bandstand.core.simulation import Simulation

_ROWS_SHOWN = 30


def summary_data(sim: Simulation, outcome: RunOutcome) -> dict[str, Any]:
    """Return the summary as ``--json`` prints it."""
    poses = {name: model.pose for name, model in sim.models.items()}
    return {
        "version": 1,
        "time": sim.time,
        "wall_time": outcome.wall,
        "real_time_factor": outcome.real_time_factor,
        "interrupted": outcome.interrupted,
        "seed": sim.seed,
        "topics": {
            name: {"type": topic.type and topic.type.ros_type, "rate": topic.rate, "messages": topic.count}
            for name, topic in sim.topics.items()
        },
        "models": {
            name: {"position": pose.xyz, "quaternion": pose.wxyz, "rpy": pose.rpy} for name, pose in poses.items()
        },
        "findings": sim.findings,
    }


def print_summary(sim: Simulation, outcome: RunOutcome) -> None:
    """Print the summary as a line and two tables."""
    ending = "Stopped after" if outcome.interrupted else "Simulated"
    speed = f"{outcome.real_time_factor:,.1f}× real time"
    output.results.print(f"{ending} {outcome.simulated:,.10g} s in {outcome.wall:.2f} s: {speed}.", style="bold")
    topics = [
        (
            name,
            topic.type.ros_type if topic.type else "",
            f"{topic.rate:g} Hz" if topic.rate else "input" if topic.subscribers else "",
            f"{topic.count:,}" if topic.count or not topic.publishers else "no listener",
        )
        for name, topic in sim.topics.items()
    ]
    _section(("Topic", "Type", "Rate", "Messages"), topics, 2)
    moving = {name: model.pose for name, model in sim.models.items() if not model.static}
    poses = [(name, *(f"{value:z.3f}" for value in (*pose.xyz, *pose.rpy))) for name, pose in moving.items()]
    _section(("Model", "x", "y", "z", "roll", "pitch", "yaw"), poses, 1)


def _section(columns: tuple[str, ...], rows: list[Any], numbers_from: int) -> None:
    if rows:
        output.results.print()
        output.table(columns, rows[:_ROWS_SHOWN], numbers_from=numbers_from)
    if len(rows) > _ROWS_SHOWN:
        output.results.print(f"and {len(rows) - _ROWS_SHOWN} more, which --json lists")
