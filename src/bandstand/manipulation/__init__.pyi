from . import tracking as tracking
from .arm import Arm as Arm
from .results import Drop as Drop
from .results import Grip as Grip
from .results import ManipulationError as ManipulationError
from .results import SeenObject as SeenObject
from .results import Trajectory as Trajectory
