"""The experiment's findings, claims, headlines and exhibits, as one object."""

from drivelab.analysis.model import Analysis
from drivelab.experiments.trim_filesystem.exhibits import EXHIBITS, method
from drivelab.experiments.trim_filesystem.findings import CLAIMS, findings

ANALYSIS = Analysis(findings, method, EXHIBITS, CLAIMS)
