"""The tables of models and topics by which a notebook shows a simulation."""

from collections.abc import Mapping

from bandstand.core.bus import TopicInfo
from bandstand.core.handles.model import Model
from bandstand.support.notebook import cell_output, short_table


def overview(title: str, models: Mapping[str, Model], topics: Mapping[str, TopicInfo]) -> str:
    """Return HTML that lists the models and the topics. It measures nothing."""
    placed = [
        (name, *(f"{round(value, 3) + 0.0:.3f}" for value in model.pose.xyz), str(len(model.joints)))
        for name, model in models.items()
    ]
    carried = [
        (name, info.type.__name__ if info.type else "", f"{info.rate:g}" if info.rate else "")
        for name, info in topics.items()
    ]
    return cell_output(
        title,
        short_table(("Model", "x (m)", "y (m)", "z (m)", "Joints"), placed),
        short_table(("Topic", "Type", "Rate (Hz)"), carried),
    )
