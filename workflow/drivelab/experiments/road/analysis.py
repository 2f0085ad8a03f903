"""The experiment's findings, claims, headlines and exhibits, as one object."""

from drivelab.analysis.model import Analysis, Imports
from drivelab.experiments.road.exhibits import EXHIBITS, method
from drivelab.experiments.road.findings import CLAIMS, findings
from drivelab.results.conclusions import Headline

_NOTE = "The table does not say when each file was timed, or whether caches were bypassed."

ANALYSIS = Analysis(
    findings,
    method,
    EXHIBITS,
    CLAIMS,
    headlines=[
        Headline(
            f"Whole-file {way}, 1 MiB, depth 1", way, "rate", imported_title=f"Whole-file {way}"
        )
        for way in ("read", "write")
    ],
    imports=Imports(_NOTE, file_times=True),
)
