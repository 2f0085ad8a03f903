"""One folder an experiment: `plan.py`, `findings.py` and `exhibits.py`. They are found here."""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, Literal

from drivelab.plans.plan import Experiment


@cache
def catalogue() -> dict[str, Experiment[Any]]:
    """Every experiment by name, in the order in which they run."""
    folders = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    found = [import_module(f"{__name__}.{folder}.plan").EXPERIMENT for folder in folders]
    return {each.name: each for each in sorted(found, key=lambda each: each.order)}


def part(experiment: str, name: Literal["findings", "exhibits"]) -> ModuleType:
    """Imported on demand: planning and measuring need neither pandas nor matplotlib."""
    return import_module(f"{__name__}.{experiment.replace('-', '_')}.{name}")
