"""``bandstand run``: simulates a world or a robot, with whatever the options attach to it."""

import sys
from contextlib import ExitStack, suppress
from functools import partial
from typing import Annotated, Any

from cyclopts import Parameter

from bandstand.cli import output, values
from bandstand.cli.attachments.recording import RecordingOptions
from bandstand.cli.attachments.ros2 import Ros2Options
from bandstand.cli.attachments.serving import ServingOptions
from bandstand.cli.attachments.viewing import ViewingOptions
from bandstand.cli.attachments.waiting import WaitingOptions
from bandstand.cli.findings import showing_findings
from bandstand.cli.main import DONE, FAILED
from bandstand.cli.options import File, Json, ReadingOptions, SimulationOptions
from bandstand.cli.publishing import Pub, keep_publishing, read_messages
from bandstand.cli.summary import print_summary, summary_data
from bandstand.cli.watching import catching_interrupt
from bandstand.messages.conversion import to_plain
from bandstand.support.errors import InputError


def run(
    file: File,
    /,
    *,
    duration: Annotated[str | None, Parameter(name="--for")] = None,
    rate: float | None = None,
    pub: Pub = None,
    echo: list[str] | None = None,
    json: Json = False,
    simulation: SimulationOptions | None = None,
    reading: ReadingOptions | None = None,
    recording: RecordingOptions | None = None,
    viewing: ViewingOptions | None = None,
    serving: ServingOptions | None = None,
    ros2: Ros2Options | None = None,
    waiting: WaitingOptions | None = None,
    stand_in: Annotated[str | None, Parameter(show=False)] = None,
) -> int:
    """Simulate a world or a robot.

    Args:
        duration: How much simulated time, such as 10s or 2min. By default, until Ctrl-C.
        rate: Pace the run: 1 is real time. By default, as fast as possible.
        echo: Print a topic's messages. May repeat.
        stand_in: The command line of the Gazebo in whose place it runs.
    """
    seconds = None if duration is None else values.duration(duration, "--for")
    commands = read_messages(pub)
    simulation, reading, ros2 = simulation or SimulationOptions(), reading or ReadingOptions(), ros2 or Ros2Options()
    waiting = waiting or WaitingOptions()
    with ExitStack() as opened:
        if stand_in:
            from bandstand.cli.attachments.standing_in import standing_in

            loading = standing_in(stand_in, file, simulation, reading, viewing or ViewingOptions(), waiting, ros2.ros2)
            (sim, gazebos_seconds), viewing = opened.enter_context(loading), None
            seconds = gazebos_seconds if seconds is None else seconds
        else:
            if waiting.wait_for_nodes and not ros2.ros2:
                raise InputError("--wait-for-nodes is for ROS. Add --ros2, or give it to 'bandstand exec'.")
            sim = opened.enter_context(simulation.load(file, reading))
            opened.enter_context(waiting.attached(sim))
        if waiting.pace_nodes:  # the nodes set the pace, and not the world's file
            sim.runtime.control.rate = None
        opened.enter_context(catching_interrupt(sim))
        output.summarize_findings(sim.runtime.findings.take_unshown())
        (recording or RecordingOptions()).attach(sim, file)
        keep_publishing(sim, commands, may_spawn=bool(stand_in or ros2.ros2 or (serving and serving.wanted)))
        for topic in echo or ():
            sim.read(topic)  # refuses a topic that does not exist
            sim.subscribe(topic, partial(_echo, topic, json=json))
        ros2.attach(sim, reading)
        (viewing or ViewingOptions()).attach(sim, file)
        with suppress(BrokenPipeError):  # whatever read the messages, such as `head`, has had enough
            with showing_findings(sim, live=True):
                outcome = (serving if serving and serving.wanted else ros2).watch(sim, seconds, rate)
            if json:
                output.print_json(summary_data(sim, outcome))
            else:
                print_summary(sim, outcome)
        if failure := sim.runtime.failure:
            output.error(f"the run failed before it was stopped: {failure}")
        return FAILED if failure else DONE


def _echo(topic: str, message: Any, *, json: bool) -> None:
    if json:
        output.print_json({"topic": topic, "message": message})
    else:
        import yaml

        text = yaml.safe_dump(to_plain(message), sort_keys=False, default_flow_style=None, width=120)
        sys.stdout.write(f"--- # {topic}\n{text}")
    sys.stdout.flush()
