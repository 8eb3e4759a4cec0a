"""Occupancy maps in three and two dimensions. They work on plain arrays, without a simulation."""

from bandstand.mapping.bodies import Clearance
from bandstand.mapping.grid import OccupancyGrid
from bandstand.mapping.ground_truth import Score, score
from bandstand.mapping.occupancy import OccupancyMap

__all__ = ["Clearance", "OccupancyGrid", "OccupancyMap", "Score", "score"]
