"""What a connected viewer costs at real time, in the AWS warehouse with a TurtleBot3 that drives in circles.

    python benchmarks/viewer.py

The figure is this process's CPU time, in all its threads, as a share of wall time, less that of the same run with no
viewer. The other end is a process that takes all that a browser would get. What a browser spends on drawing it
depends on the GPU, may be on another machine, and is not counted.
"""

import multiprocessing
import time
from statistics import median

import msgspec
import viser
from websockets.sync.client import connect
from worlds import SHARED, print_table

import bandstand

WAREHOUSE = "aws_small_warehouse/aws_robomaker_small_warehouse_world/worlds/small_warehouse/small_warehouse.world"
ROBOT = "turtlebot3_classic/turtlebot3_gazebo/models/turtlebot3_waffle_pi/model.sdf"
SECONDS, ROUNDS, TARGET = 4.0, 3, 0.15
OVERLAYS = {"Lidar points", "Paths", "Contacts", "camera/image_raw"}


def browser(url: str, switches: set[str], received, pictures) -> None:
    import zstandard

    camera = {"wxyz": (1, 0, 0, 0), "position": (9, 9, 9), "look_at": (0, 0, 0), "up_direction": (0, 0, 1)}
    camera |= {"fov": 1.0, "near": 0.1, "far": 100.0, "image_height": 720, "image_width": 1280}
    with connect(url.replace("http", "ws"), subprotocols=[f"viser-v{viser.__version__}"], max_size=None) as socket:
        socket.send(msgspec.msgpack.encode({"type": "ViewerCameraMessage", **camera}))
        for packet in socket:
            window = zstandard.decompress(packet[16 : 16 + int.from_bytes(packet[8:16], "little")])
            for message in msgspec.msgpack.decode(window)["messages"]:
                pictures.value += "_data" in message.get("updates", ())
                if (label := message.get("props", {}).get("label")) in switches:
                    switches.remove(label)
                    update = {"type": "GuiUpdateMessage", "uuid": message["uuid"], "updates": {"value": True}}
                    socket.send(msgspec.msgpack.encode(update))
            received.value += 0 if switches else len(packet)


def share_of_a_core(sim: bandstand.Simulation) -> float:
    cpu, wall = time.process_time(), time.monotonic()
    sim.run(SECONDS, rate=1)
    return (time.process_time() - cpu) / (time.monotonic() - wall)


def watched(sim: bandstand.Simulation, switches: set[str]) -> tuple[float, float, float]:
    """Return the share of a core, and the bytes and the camera's pictures that are sent a second."""
    processes = multiprocessing.get_context("spawn")
    with bandstand.view(sim, port=0) as viewer:
        received, pictures = processes.Value("q", 0), processes.Value("q", 0)
        other = processes.Process(target=browser, args=(viewer.url, switches, received, pictures), daemon=True)
        other.start()
        deadline = time.monotonic() + 60
        while not received.value:
            if time.monotonic() > deadline:
                raise SystemExit(f"the page does not have all of {switches}")
            sim.run(0.2)
        sim.run(1)
        before, pictures.value = received.value, 0
        share = share_of_a_core(sim)
        sent, shown = (received.value - before) / SECONDS, pictures.value / SECONDS
        other.terminate()
    return share, sent, shown


def main() -> None:
    corpus = SHARED / "corpus"
    with bandstand.load(corpus / WAREHOUSE, search=[corpus / "gazebo_models"]) as sim:
        sim.spawn(corpus / ROBOT, pose=bandstand.Pose((0.6, 0, 0.05)))
        sim.publish("/cmd_vel", {"linear": {"x": 0.2}, "angular": {"z": 0.6}}, rate=10)
        sim.run(1)
        rounds = [(share_of_a_core(sim), watched(sim, set()), watched(sim, OVERLAYS)) for _ in range(ROUNDS)]
    print(f"With no viewer, the run takes {median(each[0] for each in rounds):.1%} of a core.")
    rows = []
    for column, name in enumerate(("As it opens", "With lidar points, paths, contacts and a camera"), 1):
        cost = median(each[column][0] - each[0] for each in rounds)
        target = f"{TARGET:.0%}, {'met' if cost < TARGET else 'missed'}"
        sent, shown = (median(each[column][index] for each in rounds) for index in (1, 2))
        rows.append([name, f"{cost:.1%}", target, f"{sent / 1000:.0f}", f"{shown:.1f}"])
    print_table(["Viewer", "More, of a core", "Target", "kB a second", "Pictures a second"], rows)


if __name__ == "__main__":
    main()
