"""How Gazebo Classic's plugins name topics, joints and links."""

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.model import Model
from bandstand.geometry.inertia import Inertial, combine

KEY_PRESSES = "~/keyboard/keypress"


def classic_topic(name: str) -> str:
    """Return the name for a plugin to use, where Classic's ``~`` stands for ``/gazebo/WORLD``."""
    return "/gazebo/{world}" + name[1:] if name.startswith("~") else name


def classic_joint(model: Model, name: str) -> Joint:
    """Find a model's joint by its name within the model, or by its scoped name."""
    return model.joint(name if name in model.joints else name.removeprefix(f"{model.name}::"))


def merged_inertial(model: Model, name: str) -> Inertial:
    """Return the mass of a link with those that a URDF fixes to it, which Gazebo makes one, in that link's frame."""
    link = model.link(name)
    body, link_from_world = link.description.merged_into or name, link.pose.inverse()
    parts = (each for own, each in model.links.items() if each is link or body in (own, each.description.merged_into))
    return combine(each.description.inertial.transformed(link_from_world @ each.pose) for each in parts)
