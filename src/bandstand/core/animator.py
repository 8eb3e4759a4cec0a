"""The base of the plugins that say which animation an actor plays, and how far it has got."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from bandstand.core.plugin import Plugin
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.scene.actor import SKIN, Cue, skin_of
from bandstand.scene.layout import scoped
from bandstand.support.errors import InputError

if TYPE_CHECKING:
    from bandstand.scene.skins import AnimatedSkin


class Animator(Plugin):
    """Moves an actor. Nothing about its limbs is worked out, and no file is read, until someone asks."""

    classic_frame: ClassVar[Pose] = IDENTITY
    """In the model's frame: the one whose pose Gazebo Classic's services and topics give as the actor's."""

    def cue(self) -> Cue:
        """Return what this plugin has the actor do at the present time."""
        raise NotImplementedError

    @cached_property
    def skin(self) -> "AnimatedSkin | None":
        """The actor's skin with its animations, or None if it has none."""
        from bandstand.scene.skins import AnimatedSkin

        described = self.model.description
        shape = skin_of(described)
        return AnimatedSkin(shape, self.model.name, described.source, self.sim.runtime.findings) if shape else None

    def bones(self) -> dict[str, Pose]:
        """Return the pose in the world of each bone of the actor's skeleton, by its name in the skin's file."""
        leader = animators(self.sim.plugins.values())[self.model.name]
        if leader.skin is None or leader.skin.rig is None:
            raise InputError(f"actor {self.model.name!r} has no skin with a skeleton.", self.source)
        world_from_skin = self.sim.link(scoped(self.model.name, SKIN)).pose
        placed = zip(leader.skin.rig.skeleton.names, leader.skin.bones(leader.cue()), strict=True)
        return {name: world_from_skin @ Pose.from_matrix(matrix) for name, matrix in placed}


def animators(plugins: Iterable[Plugin]) -> dict[str, Animator]:
    """Return the plugin that moves each actor, by the model's name. One that steers comes after its script."""
    return {each.model.name: each for each in plugins if isinstance(each, Animator)}
