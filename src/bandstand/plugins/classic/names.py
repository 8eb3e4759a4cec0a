"""How Gazebo Classic's plugins name topics and joints."""

from bandstand.core.handles.joint import Joint
from bandstand.core.handles.model import Model

KEY_PRESSES = "~/keyboard/keypress"


def classic_topic(name: str) -> str:
    """Return the name for a plugin to use, where Classic's ``~`` stands for ``/gazebo/WORLD``."""
    return "/gazebo/{world}" + name[1:] if name.startswith("~") else name


def classic_joint(model: Model, name: str) -> Joint:
    """Find a model's joint by its name within the model, or by its scoped name."""
    return model.joint(name if name in model.joints else name.removeprefix(f"{model.name}::"))
