"""The experiment's findings, claims, headlines and exhibits, as one object."""

from drivelab.analysis.model import Analysis
from drivelab.experiments.pts.exhibits import EXHIBITS, method
from drivelab.experiments.pts.findings import findings

ANALYSIS = Analysis(findings, method, EXHIBITS)
