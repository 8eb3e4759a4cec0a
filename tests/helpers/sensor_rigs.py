"""Helpers for tests of sensors."""

from math import pi

from helpers.small_worlds import box, inertial, tags


def xyz(vector):
    return [vector.x, vector.y, vector.z]


def errors(inside="", **values):
    return f"<bandstand:errors>{inside}{tags(**values)}</bandstand:errors>"


def mast(on_link, pose="0 0 1 0 0 0", name="mast"):
    """A static box, with sensors at its centre."""
    return box(name, pose, static=True, on_link=on_link)


def slab(name, x, y, z, size, **options):
    return box(name, f"{x} {y} {z} 0 0 0", size=size, static=True, **options)


def bracket(on_joint="", on_link="", inside="", kind="fixed"):
    """2 kg that stick out half a metre along the world's x from a joint named `mount`, in a link rolled by 90°."""
    mass = inertial(2, 0.1).replace("<mass>", "<pose>0.5 0 0 0 0 0</pose><mass>")
    link = f"<link name='arm'><pose>0 0 1 {pi / 2} 0 0</pose>{mass}{on_link}</link>"
    axis = "" if kind == "fixed" else "<axis><xyz>0 0 1</xyz></axis>"
    joint = f"<joint name='mount' type='{kind}'>{tags(parent='world', child='arm')}{axis}{on_joint}</joint>"
    return f"<model name='bracket'>{link}{joint}{inside}</model>"


def wrench(message):
    return [*xyz(message.force), *xyz(message.torque)]
