"""The experiment's findings, headline and exhibits, as one object."""

from drivelab.analysis.model import Analysis
from drivelab.experiments.sync.exhibits import EXHIBITS, method
from drivelab.experiments.sync.findings import findings
from drivelab.experiments.sync.plan import ETCD
from drivelab.results.conclusions import Headline

ANALYSIS = Analysis(
    findings,
    method,
    EXHIBITS,
    headlines=[Headline("Sync after 2,300 bytes, depth 1, 99th percentile", ETCD, "sync-p99")],
)
