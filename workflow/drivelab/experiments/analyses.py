"""Finds an experiment's analysis and runs it. On demand: planning needs no pandas."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from drivelab.analysis.conclude import conclusions_of, parameters_in_words
from drivelab.analysis.gallery import with_exhibits
from drivelab.analysis.model import Analysis
from drivelab.experiments import catalogue
from drivelab.results.conclusions import Conclusions
from drivelab.results.study import ExperimentResult, Study


def analysis_of(experiment: str) -> Analysis:
    module = import_module(f"{__package__}.{experiment.replace('-', '_')}.analysis")
    found: Analysis = module.ANALYSIS
    return found


def conclude(study: Study, experiment: str) -> Conclusions:
    """An experiment's conclusions, without its exhibits."""
    found = conclusions_of(study, experiment, analysis_of(experiment))
    planned = catalogue()[experiment]
    parameters = [
        (parameters_in_words(planned.parameters, result.setup.parameters), result.title)
        for result in study.results(experiment)
        if not result.setup.is_imported
    ]
    return replace(found, order=planned.order, parameters=parameters)


def analyse(study: Study, experiment: str, folder: Path) -> Conclusions:
    """An experiment's conclusions, with its exhibits drawn into `folder`."""
    exhibits = analysis_of(experiment).exhibits
    return with_exhibits(conclude(study, experiment), study, exhibits, folder)


def conclude_all(study: Study, results: Iterable[ExperimentResult]) -> list[Conclusions]:
    """The conclusions of each experiment that has any of these results."""
    measured = {result.setup.experiment for result in results}
    return [conclude(study, name) for name in catalogue() if name in measured]
