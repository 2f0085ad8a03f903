"""The experiment's findings, claims, headlines and exhibits, as one object."""

from drivelab.analysis.model import Analysis, Imports
from drivelab.experiments.own_job.exhibits import EXHIBITS, method
from drivelab.experiments.own_job.findings import findings

ANALYSIS = Analysis(
    findings,
    method,
    EXHIBITS,
    imports=Imports(method="The results are imported, and no earlier chapter shows them in full."),
)
