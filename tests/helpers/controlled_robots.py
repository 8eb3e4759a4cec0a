"""Small robots under a controller manager, and the real ones of the corpus."""

import yaml
from helpers.real_files import manifest, reading
from helpers.small_worlds import inertial, plugin, sdf, solid, tags

import bandstand
from bandstand.messages.rcl_interfaces import ParameterValue

TRAJECTORY = "joint_trajectory_controller/JointTrajectoryController"


def joint_interfaces(name, *commands, inside="", start=None):
    first = "" if start is None else f"<param name='initial_value'>{start}</param>"
    states = f"<state_interface name='position'>{first}</state_interface><state_interface name='velocity'/>"
    offered = "".join(f"<command_interface name='{each}'/>" for each in commands)
    return f"<joint name='{name}'>{inside}{offered}{states}</joint>"


def hardware(*joints):
    driver = "<hardware><plugin>mock_components/GenericSystem</plugin></hardware>"
    return f"<ros2_control name='hardware' type='system'>{driver}{''.join(joints)}</ros2_control>"


def slide(name, y=0.0, *, on_link="", on_joint=""):
    """A cube of 2 kg and 2 cm on a horizontal rail, which can push with 100 N."""
    cube = solid("<box><size>0.02 0.02 0.02</size></box>")
    link = f"<link name='{name}_link'><pose>0 {y} 1 0 0 0</pose>{inertial(2, 0.01)}{cube}{on_link}</link>"
    axis = f"<axis><xyz>1 0 0</xyz><limit>{tags(lower=-2, upper=2, effort=100)}</limit></axis>"
    ends = tags(parent="world", child=f"{name}_link")
    return f"{link}<joint name='{name}' type='prismatic'>{ends}{axis}{on_joint}</joint>"


def gantry(inside=None, **parts):
    """Two slides, `a` and `b`, with every interface."""
    every = hardware(*(joint_interfaces(name, "position", "velocity", "effort") for name in "ab"))
    return sdf(
        f"<model name='gantry'>{slide('a', **parts)}{slide('b', 1)}{every if inside is None else inside}</model>"
    )


def settings(folder, manager=None, **controllers):
    """Write controllers, each a dictionary with its type, as ROS 2 lays them out."""
    types = {name: {"type": each["type"]} for name, each in controllers.items()}
    nodes = {name: {key: each[key] for key in each if key != "type"} for name, each in controllers.items()}
    nodes = {"controller_manager": {**(manager or {}), **types}, **{name: each for name, each in nodes.items() if each}}
    path = folder / "controllers.yaml"
    path.write_text(yaml.safe_dump({name: {"ros__parameters": each} for name, each in nodes.items()}, sort_keys=False))
    return path


def arm(**parameters):
    return {"type": TRAJECTORY, "joints": ["a", "b"], "command_interfaces": ["position"], **parameters}


def trajectory(*points, names=("a", "b"), **fields):
    """Each point is a time, then positions, and perhaps velocities and accelerations."""
    keys = ("time_from_start", "positions", "velocities", "accelerations")
    return {"joint_names": list(names), "points": [dict(zip(keys, each, strict=False)) for each in points], **fields}


def manager_plugin(path, inside=""):
    """Its position interfaces arrive at once."""
    return plugin(
        "gz_ros2_control-system", tags(parameters=path, position_proportional_gain=1) + inside, name="control"
    )


def real(corpus, identifier, controllers="", **options):
    """Load an entry of the corpus, with the one of its related files that has a name."""
    entry = manifest(corpus)[identifier]
    files = [corpus / each for each in entry.get("related", ()) if controllers and each.endswith(f"/{controllers}")]
    return bandstand.load(corpus / entry["path"], controllers=files, **reading(corpus, entry), **options)


def call(sim, service, **request):
    return sim.call(f"/controller_manager/{service}", request)


def switch(sim, on=(), off=(), strictness=2):
    return call(sim, "switch_controller", activate_controllers=on, deactivate_controllers=off, strictness=strictness)


def listed(sim):
    return {each.name: each for each in call(sim, "list_controllers").controller}


def states(sim):
    return {name: each.state for name, each in listed(sim).items()}


def active(sim):
    return {name for name, state in states(sim).items() if state == "active"}


def set_parameter(sim, node, name, value):
    """Do as ``ros2 param set`` does. The numbers of the types are those of ``rcl_interfaces/ParameterType``."""
    code, field = {
        bool: (1, "bool_value"),
        int: (2, "integer_value"),
        float: (3, "double_value"),
        str: (4, "string_value"),
        list: (9, "string_array_value"),
    }[type(value)]
    parameter = {"name": name, "value": ParameterValue(code, **{field: value})}
    return sim.call(f"/{node}/set_parameters", {"parameters": [parameter]}).results[0]


def spawn(sim, name, *, until="active", **parameters):
    """Make the calls of ros2_control's spawner, which first gives the manager a controller's `parameters`."""
    if name not in listed(sim):
        for key, value in parameters.items():
            assert set_parameter(sim, "controller_manager", f"{name}.{key}", value).successful
        if not call(sim, "load_controller", name=name).ok:
            return False
    if until != "unconfigured" and not call(sim, "configure_controller", name=name).ok:
        return False
    return until != "active" or switch(sim, [name]).ok


def as_in_gazebo(file, inside=""):
    """Load a robot whose plugin names a file, with a manager that does only what it is asked."""
    every = hardware(*(joint_interfaces(name, "position", "velocity", "effort") for name in "ab"))
    return bandstand.load(gantry(every + manager_plugin(file, inside)), activate="on_request")
