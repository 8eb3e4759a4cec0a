"""What one environment and a batch alike tell users of their task."""

from collections.abc import Mapping
from typing import Any

from bandstand.experiments.learning.episodes import Episodes
from bandstand.experiments.randomisation import Randomisation


class EpisodeSetup:
    """The randomisation of some episodes, and the names in their spaces."""

    _episodes: Episodes

    @property
    def randomisation(self) -> Randomisation:
        """What each reset draws from. Assign another to make the task harder as training goes on."""
        return self._episodes.randomisation

    @randomisation.setter
    def randomisation(self, randomise: Mapping[str, Any] | Randomisation) -> None:
        self._episodes.randomise_by(randomise)

    @property
    def observation_names(self) -> list[str]:
        """The name of each number of an observation, or the keys of one that is a dictionary."""
        return list(self._episodes.observations.names)

    @property
    def action_names(self) -> list[str]:
        """The name of each number of an action."""
        return list(self._episodes.actions.names)
