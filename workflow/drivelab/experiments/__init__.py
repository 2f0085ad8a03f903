"""One folder an experiment: `plan.py` exports EXPERIMENT, and `analysis.py` ANALYSIS."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from drivelab.plans.plan import OWN_JOB, Experiment


@cache
def catalogue() -> dict[str, Experiment[Any]]:
    """Every experiment by name, in the order in which they run."""
    folders = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    found = [import_module(f"{__name__}.{folder}.plan").EXPERIMENT for folder in folders]
    return {each.name: each for each in sorted(found, key=lambda each: each.order)}


def experiment_behind(name: str) -> Experiment[Any]:
    """Any name that is not in the catalogue is that of a user's own job."""
    return catalogue().get(name) or catalogue()[OWN_JOB]
