"""The experiment's findings, claims, headlines and exhibits, as one object."""

from drivelab.analysis.model import Analysis
from drivelab.experiments.sustained.exhibits import EXHIBITS, method
from drivelab.experiments.sustained.findings import EVIDENCE, findings
from drivelab.experiments.sustained.together import TOGETHER

ANALYSIS = Analysis(findings, method, [*EXHIBITS, TOGETHER], evidence=EVIDENCE)
