"""Many trials on many processes, where one that goes wrong costs only itself."""

from bandstand.experiments.running.jobs import TrialOutcome
from bandstand.experiments.running.journal import Journal
from bandstand.experiments.running.pool import Pool
from bandstand.experiments.running.trials import run_trials

__all__ = ["Journal", "Pool", "TrialOutcome", "run_trials"]
