"""Changes to the description as models come and go."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from bandstand.core.plugin import SpawnOptions
from bandstand.geometry.pose import PoseLike, as_pose
from bandstand.scene.layout import WORLD_INDEX, scoped
from bandstand.scene.mjcf_edits import check_keyframe, starting_in
from bandstand.scene.model import WORLD, JointDescription, LinkDescription, ModelDescription, SensorDescription
from bandstand.scene.single_model import laid_out
from bandstand.scene.world import World
from bandstand.support.arguments import number
from bandstand.support.consent import may_run_code
from bandstand.support.errors import InputError, suggest


def prepared(
    model: ModelDescription,
    world: World,
    *,
    name: str | None,
    pose: PoseLike | None,
    fixed: bool,
    self_collide: bool,
    joint_positions: Mapping[str, float] | None,
    keyframe: str | None = None,
) -> ModelDescription:
    """Return a model as `Simulation.spawn` was asked to place it in a world."""
    taken = {other.name for other in world.models}
    if name is None:
        names = (f"{model.name}_{number}" if number else model.name for number in count())
        name = next(each for each in names if each not in taken)
    elif not isinstance(name, str) or not name or "::" in name or name == WORLD:
        raise InputError(f"a model cannot be named {name!r}. Choose a name other than 'world', without '::' in it.")
    elif name in taken:
        raise InputError(f"there is already a model named {name!r}. Choose another name, or remove that one first.")
    model = replace(model, name=name, pose=model.pose if pose is None else as_pose(pose, "pose="))
    if self_collide:
        model = _with_links(model, "", lambda _, link: replace(link, self_collide=True))
    if keyframe is not None:
        check_keyframe([model], keyframe)
        model = starting_in(model, keyframe)
    if joint_positions:
        model = _posed(model, _checked(model, joint_positions), "")
    return _fixed(model) if fixed else model


def spawn_options(
    namespace: str,
    controllers: str | Path | Sequence[str | Path],
    activate: str | Sequence[str] | None,
    run_code: bool | None = None,
) -> SpawnOptions:
    """Check the keywords of `Simulation.spawn` that say how a model runs."""
    if not isinstance(namespace, str):
        raise InputError(f"a namespace must be text, such as 'robot_1', not {namespace!r}.")
    files = [controllers] if isinstance(controllers, str | Path) else controllers or ()
    names = None if activate is None else (activate,) if isinstance(activate, str) else tuple(activate)
    paths = [Path(each).absolute() for each in files]
    # A YAML file's paths arrive joined to its folder, so the word is known by the last part alone.
    named = tuple(path for path in paths if path.name != "auto" or path.is_file())
    return SpawnOptions(
        namespace=namespace,
        controllers=named,
        plain_controllers=len(named) < len(paths),
        activate=names,
        run_code=None if run_code is None else may_run_code(run_code),
    )


def without(world: World, name: str) -> World:
    """Return a world without one of its models, and without the joints and frames that hold on to it."""

    def inside(link: str) -> bool:
        return link.startswith(f"{name}::")

    return replace(
        world,
        models=tuple(model for model in world.models if model.name != name),
        joints=tuple(joint for joint in world.joints if not (inside(joint.parent) or inside(joint.child))),
        frames=tuple(frame for frame in world.frames if not inside(frame.link)),
    )


def with_sensor(world: World, link_name: str, sensor: SensorDescription) -> World:
    """Return a world with a sensor added to the link of this scoped name."""
    if not isinstance(sensor, SensorDescription):
        raise InputError(f"expected a sensor from bandstand.build.sensor, not {sensor!r}.")

    def fitted(name: str, link: LinkDescription) -> LinkDescription:
        return replace(link, sensors=(*link.sensors, sensor)) if name == link_name else link

    return replace(world, models=tuple(_with_links(model, "", fitted) for model in world.models))


def _with_links(
    model: ModelDescription, scope: str, change: Callable[[str, LinkDescription], LinkDescription]
) -> ModelDescription:
    name = scoped(scope, model.name)
    links = tuple(change(scoped(name, link.name), link) for link in model.links)
    return replace(model, links=links, models=tuple(_with_links(inner, name, change) for inner in model.models))


def _checked(model: ModelDescription, positions: Mapping[str, float]) -> dict[str, float]:
    joints = {each.name.removeprefix(f"{model.name}::"): each.joint for each in laid_out(model).joints}
    movable = {name: joint.axes[0] for name, joint in joints.items() if joint.axes and joint.type != "ball"}
    for name, position in positions.items():
        if name not in movable:
            raise InputError(f"model {model.name!r} has no movable joint {name!r}. {suggest(name, movable)}")
        axis = movable[name]
        if not axis.lower <= number(position, f"the position of joint {name!r}") <= axis.upper:
            raise InputError(
                f"joint {name!r} cannot start at {position:g}: it goes from {axis.lower:g} to {axis.upper:g}."
            )
    return {name: float(position) for name, position in positions.items()}


def _posed(model: ModelDescription, positions: Mapping[str, float], scope: str) -> ModelDescription:
    def posed(joint: JointDescription) -> JointDescription:
        if (name := scoped(scope, joint.name)) not in positions:
            return joint
        return replace(joint, axes=(replace(joint.axes[0], initial_position=positions[name]), *joint.axes[1:]))

    inner = tuple(_posed(each, positions, scoped(scope, each.name)) for each in model.models)
    return replace(model, joints=tuple(map(posed, model.joints)), models=inner)


def _fixed(model: ModelDescription) -> ModelDescription:
    """Join the root of the model's canonical link to the world, unless something already holds it there."""
    layout = laid_out(model)
    parents = {joint.child: joint.parent for joint in layout.joints if joint.joint.type != "floating"}
    root = layout.models[model.name].frame.link
    while root in parents:
        root = parents.pop(root)
    if root == WORLD_INDEX or layout.links[root].static:
        return model
    child = layout.links[root].name.removeprefix(f"{model.name}::")
    anchor = JointDescription(name="fixed_to_world", type="fixed", parent=WORLD, child=child, source=model.source)
    return replace(model, joints=(*model.joints, anchor))
