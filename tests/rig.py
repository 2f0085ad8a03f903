"""Runs the library's stages in one process, without Snakemake or Quarto."""

import contextlib
import os
from unittest import mock

from drivelab.drives.base import Facts
from drivelab.experiments import catalogue, part
from drivelab.measure.agenda import Agenda
from drivelab.measure.campaign import measure
from drivelab.plans.plan import Target
from drivelab.report import gallery
from drivelab.settings.model import Settings
from drivelab.settings.reading import read_settings
from drivelab.study.model import Study
from drivelab.tidy.runs import tidy_drive


def study_of(folder, **values):
    """Measure what these settings ask for and `folder` does not hold yet, then tidy it."""
    own_lock = mock.patch.dict(os.environ, DRIVELAB_LOCK=str(folder / "lock"))
    with contextlib.chdir(folder), own_lock:
        settings = read_settings([], values)
        for drive in settings.drives:
            measure(Agenda(settings, drive))
        return Study(settings, {each.name: tidy_drive(settings, each) for each in settings.drives})


def plan_of(experiment, scale, capacity_bytes, kind="device", facts=None, **overrides):
    request = Settings(scale=scale).request(experiment, overrides)
    known = {"kind": kind, "basis": "measured", "identity": "x", "capacity_bytes": capacity_bytes}
    target = Target(Facts(**known | (facts or {})))
    return catalogue()[experiment].plan_for(request.parameters, target)


def exhibits_of(study, experiment, folder):
    """Draw an experiment's exhibits into `folder`, and return what became of each, by id."""
    (folder / gallery.FOLDER).mkdir(exist_ok=True)
    exhibits = part(experiment, "exhibits").EXHIBITS
    return {each.id: gallery.draw(study, experiment, each, folder) for each in exhibits}
