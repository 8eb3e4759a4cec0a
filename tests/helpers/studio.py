"""Small worlds with a camera at the origin that looks along x."""

import numpy as np
from helpers.small_worlds import box, sensor, tags, world

import bandstand

RED, GREEN, GREY = "1 0 0 1", "0 1 0 1", "0.5 0.5 0.5 1"
BLACK_SKY = "<scene><background>0 0 0 1</background><ambient>1 1 1 1</ambient></scene>"


def view(inside="", *, width=160, height=120, fov=1.047, form="R8G8B8", name="eye"):
    image = f"<image>{tags(width=width, height=height, format=form)}</image>"
    return f"<camera name='{name}'>{tags(horizontal_fov=fov)}{image}{inside}</camera>"


def camera(kind="camera", inside="", *, beside="", topic="cam", **options):
    return sensor(kind, view(inside, **options) + beside, update_rate=10, **({"topic": topic} if topic else {}))


def tripod(*sensors, inside=""):
    link = f"<link name='link'>{''.join(sensors)}</link>"
    return f"<model name='rig'>{link}{inside}</model>"


def block(name, pose, size, color=GREY, *, inside="", on_visual=""):
    """A static box, which takes no light and so has exactly its colour."""
    material = f"<material>{tags(ambient=color, diffuse=color, lighting=0)}</material>{on_visual}</visual>"
    return box(name, pose, size=size, static=True, inside=inside, parts=("visual",)).replace("</visual>", material)


def wall(distance, color=GREY):
    return block("wall", f"{distance + 0.5} 0 0 0 0 0", "1 100 100", color)


def studio(sensors, *models, **options):
    return bandstand.load(world(BLACK_SKY, tripod(sensors), *models, gravity=0, ground=False), **options)


def pixels(sim, topic="/cam"):
    return sim.read(topic).to_array()


def centroid(mask):
    """The mean column and row."""
    return np.argwhere(mask).mean(axis=0)[::-1]


def lens(**values):
    return f"<lens><intrinsics>{tags(**values)}</intrinsics></lens>"


def distortion(**values):
    return f"<distortion>{tags(**values)}</distortion>"
