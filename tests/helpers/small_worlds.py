"""Tiny worlds and robots as SDF text, for tests that need a whole simulation."""

from math import pi

RADIUS, TRACK = 0.05, 0.3
GROUND = "<include><uri>model://ground_plane</uri></include>"


def world(*contents, gravity=-9.8, ground=True):
    inside = f"<gravity>0 0 {gravity}</gravity>{GROUND if ground else ''}{''.join(contents)}"
    return f"<sdf version='1.9'><world name='test'>{inside}</world></sdf>"


def sdf(model):
    return f"<sdf version='1.9'>{model}</sdf>"


def tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())


def plugin(filename, inside="", name="plugin", **values):
    return f"<plugin name='{name}' filename='{filename}'>{inside}{tags(**values)}</plugin>"


def inertial(mass, moment):
    return f"<inertial><mass>{mass}</mass><inertia>{tags(ixx=moment, iyy=moment, izz=moment)}</inertia></inertial>"


def solid(geometry, *, pose="0 0 0 0 0 0", name="shape", mu=1, parts=("collision", "visual")):
    surface = {"collision": f"<surface><friction><ode>{tags(mu=mu, mu2=mu)}</ode></friction></surface>", "visual": ""}
    inside = f"<pose>{pose}</pose><geometry>{geometry}</geometry>"
    return "".join(f"<{part} name='{name}'>{inside}{surface[part]}</{part}>" for part in parts)


def box(name, pose="0 0 0.1 0 0 0", *, size="0.2 0.2 0.2", static=False, on_link="", inside="", **options):
    """A box of 1 kg, with a link named `link`."""
    link = f"{inertial(1, 0.01)}{solid(f'<box><size>{size}</size></box>', **options)}{on_link}"
    return f"<model name='{name}'>{tags(pose=pose, static=static)}<link name='link'>{link}</link>{inside}</model>"


def sensor(kind, inside="", *, name="sensor", **values):
    return f"<sensor name='{name}' type='{kind}'>{inside}{tags(**values)}</sensor>"


def lidar(kind="lidar", *, samples=360, vertical="", noise="", inside="", near=0.2, far=5, **values):
    """A lidar whose beam i points i degrees anticlockwise from x, when it has 360."""
    horizontal = tags(samples=samples, min_angle=0, max_angle=2 * pi * (1 - 1 / samples))
    beams = f"<scan><horizontal>{horizontal}</horizontal>{vertical}</scan><range>{tags(min=near, max=far)}</range>"
    return sensor(kind, f"<ray>{beams}{noise}</ray>{inside}", **{"topic": "scan", "update_rate": 10, **values})


def drive(**values):
    """gz-sim's drive, on `/cmd_vel` and `/odom`."""
    names = {"left_joint": "left_joint", "right_joint": "right_joint", "topic": "cmd_vel", "odom_topic": "odom"}
    sizes = {"wheel_separation": TRACK, "wheel_radius": RADIUS}
    return plugin("gz-sim-diff-drive-system", name="drive", **{**names, **sizes, **values})


def rover(inside=None, *, name="rover", on_base="", pose="0 0 0 0 0 0"):
    """Two wheels and a frictionless caster, with its frame on the ground between the wheels."""
    tyre = solid(f"<cylinder>{tags(radius=RADIUS, length=0.02)}</cylinder>", pose=f"0 0 0 {pi / 2} 0 0")
    wheels = "".join(
        f"<link name='{side}'><pose>0 {y} {RADIUS} 0 0 0</pose>{inertial(0.2, 2e-4)}{tyre}</link>"
        f"<joint name='{side}_joint' type='revolute'>{tags(parent='base', child=side)}"
        "<axis><xyz>0 1 0</xyz></axis></joint>"
        for side, y in (("left", TRACK / 2), ("right", -TRACK / 2))
    )
    mass = inertial(3, 0.02).replace("<mass>", "<pose>-0.05 0 0.05 0 0 0</pose><mass>")
    body = solid("<box><size>0.25 0.2 0.05</size></box>", pose="-0.05 0 0.06 0 0 0")
    caster = solid("<sphere><radius>0.02</radius></sphere>", pose="-0.16 0 0.02 0 0 0", name="caster", mu=0)
    base = f"<link name='base'>{mass}{body}{caster}{on_base}</link>"
    return f"<model name='{name}'><pose>{pose}</pose>{base}{wheels}{drive() if inside is None else inside}</model>"


def turntable(inside="", *, name="table", on_link="", axis=""):
    """A disc of 0.5 kg m² on a vertical joint named `pivot`, a metre above the ground."""
    joint = f"{tags(parent='world', child='disc')}<axis><xyz>0 0 1</xyz>{axis}</axis>"
    link = f"<link name='disc'>{inertial(2, 0.5)}{on_link}</link>"
    pivot = f"<joint name='pivot' type='revolute'>{joint}</joint>"
    return f"<model name='{name}'><pose>0 0 1 0 0 0</pose>{link}{pivot}{inside}</model>"


def twist(speed=0.0, turn_rate=0.0):
    return {"linear": {"x": speed}, "angular": {"z": turn_rate}}
