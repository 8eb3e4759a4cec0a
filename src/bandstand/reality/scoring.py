"""Publishes `grasp_score` in this package, since a lazy stub can name only modules beneath itself."""

from bandstand.experiments.grasp.score import grasp_score

__all__ = ["grasp_score"]
