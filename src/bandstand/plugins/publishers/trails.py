"""The plugin that publishes the paths of points on links."""

from dataclasses import dataclass
from functools import partial

from bandstand.core.handles.link import Link
from bandstand.core.plugin import Plugin
from bandstand.core.spelling import Spelling
from bandstand.formats.settings import setting
from bandstand.geometry.pose import IDENTITY, Pose
from bandstand.messages import geometry_msgs
from bandstand.messages.geometry_msgs import PoseStamped
from bandstand.plugins.polling import polling_rate
from bandstand.scene.layout import scoped


@dataclass(frozen=True, kw_only=True)
class Plot:
    """A ``<plot>`` element."""

    link: str = setting(doc="The link.")
    model: str = setting("", doc="A model inside this one that has the link.")
    pose: Pose = setting(IDENTITY, doc="Of the point, in the link's frame.")
    material: str = setting("", doc="The colour of Gazebo's line. It has no effect.")


@dataclass(frozen=True, kw_only=True)
class LinkPlotSettings:
    frequency: float = setting(30.0, unit="Hz", above=0, doc="Points a second.")
    plot: tuple[Plot, ...] = setting((), doc="A point to follow. It may repeat.")


class LinkPlot(Plugin):
    """Gazebo draws the trails of points in its window. Here each is a `PoseStamped` on `/model/MODEL/trail/LINK`."""

    Settings = LinkPlotSettings
    spellings = (Spelling("Classic", "libLinkPlot3DPlugin.so"),)
    settings: LinkPlotSettings

    def setup(self) -> None:
        for plot in self.settings.plot:
            name = scoped(plot.model, plot.link) if plot.model in self.model.models else plot.link
            topic = f"/model/{{model}}/trail/{name.replace('::', '/')}"
            measure = partial(self._locate, self.model.link(name), plot.pose)
            self.provide(topic, PoseStamped, measure, rate=polling_rate(self, self.settings.frequency))
            self.findings.approximated(
                self.source, f"a trail is not drawn. Its points go to {self.resolve(topic)}.", impact="appearance"
            )

    def _locate(self, link: Link, link_from_point: Pose) -> PoseStamped:
        return PoseStamped(self.header("world"), geometry_msgs.Pose.from_pose(link.pose @ link_from_point))
