"""Runs the library's stages in one process, without Snakemake or Quarto."""

import contextlib
import os
from math import inf
from unittest import mock

from drivelab.drives.base import Facts
from drivelab.experiments import catalogue
from drivelab.experiments.analyses import analyse, analysis_of, conclude
from drivelab.measure.agenda import Agenda
from drivelab.measure.campaign import measure
from drivelab.measure.this_machine import ThisMachine
from drivelab.measure.transfers import Session, Transfers
from drivelab.plans.plan import Target
from drivelab.results import conclusions, public_tables
from drivelab.results.study import labelled, stacked
from drivelab.settings.model import Settings
from drivelab.settings.reading import read_settings
from drivelab.tidy.runs import tidy_study


def study_of(folder, **given):
    """Measure what these settings ask for and `folder` does not hold yet, then tidy it."""
    own_lock = mock.patch.dict(os.environ, DRIVELAB_LOCK=str(folder / "lock"))
    with contextlib.chdir(folder), own_lock:
        settings = read_settings([], given)
        for drive in settings.drives:
            measure(Agenda(settings, drive))
        return tidy_study(settings)


def plan_of(experiment, scale, capacity_bytes, kind="device", facts=None, **overrides):
    request = Settings(scale=scale).request(experiment, overrides)
    known = {"kind": kind, "basis": "measured", "identity": "x", "capacity_bytes": capacity_bytes}
    target = Target(Facts(**known | (facts or {})))
    return catalogue()[experiment].plan_for(request.parameters, target)


def exhibits_of(study, experiment, folder):
    """Draw an experiment's exhibits into `folder`, and return what became of each, by id."""
    conclusions = analyse(study, experiment, folder / "exhibits")
    assert conclusions.faults == []
    return {each.id: each for each in conclusions.exhibits}


def said(drawn):
    """All that stands under an exhibit's views."""
    return " ".join(text for view in drawn.views for text in [*view.sentences, *view.details])


def _conclusions(study):
    found = [conclude(study, name) for name in catalogue()]
    assert conclusions.faults_in(study, found) == []
    return found


def answers(study):
    """By question, for the only drive."""
    return {one.question: one for each in _conclusions(study) for one in each.answers}


def values(result):
    """An experiment's findings, by condition and the metric's name."""
    found = analysis_of(result.setup.experiment).findings(result).where()
    return {(each.condition, each.metric.name): each.value for each in found}


def findings_table(study):
    return public_tables.findings_table(conclusions.findings_in(study, _conclusions(study)))


def verdicts_table(study):
    return public_tables.verdicts_table(conclusions.verdicts_in(study, _conclusions(study)))


RATED, HEALTHY = "Is it as fast as the box says?", "Is it healthy?"
LONG_WRITE = "Does it slow down over 100 GB?"
DATABASE = "Will it do for a database?"
CLAIMS = {claim.name: claim for name in catalogue() for claim in analysis_of(name).claims}
EFFECTS = {name: claim.estimate for name, claim in CLAIMS.items()}


def transfers_on(drive, folder, machine=None):
    session = Session(drive, drive.facts(), machine or ThisMachine(), inf)
    return Transfers(session, folder)


def table_of(study, name):
    """One tidy table, for every drive, run and experiment."""
    return stacked(
        labelled(result.tables[name], result.drive_run, experiment=result.name)
        for result in study.results()
        if name in result.tables
    )
