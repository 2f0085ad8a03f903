"""The experiment's findings, claims, headlines and exhibits, as one object."""

from drivelab.analysis.model import Analysis, ImportedJobs, Imports, Match
from drivelab.experiments.patterns.exhibits import EXHIBITS, method
from drivelab.experiments.patterns.findings import CLAIMS, findings
from drivelab.plans.air import WORKLOADS
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.results.conclusions import Headline


def _accepted(jobs: ImportedJobs) -> dict[int, Match]:
    named = {
        place: (
            f"{each.pattern}-{'read' if each.read_percent else 'write'}",
            each.compressible_percent,
        )
        for place, (each, workers) in enumerate(jobs)
        if each.read_percent in (0, 100)
        and workers == 1
        and WORKLOADS[str(each.pattern)] == (each.block_bytes, each.depth)
    }
    ends = {REPEATING, INCOMPRESSIBLE}
    has_sweep = ends <= {data for name, data in named.values() if name == "sequential-write"}
    return {
        place: Match({"workload": name})
        for place, (name, data) in named.items()
        if data in {None, *ends} or (has_sweep and name == "sequential-write")
    }


_NOTE = (
    "Jobs with the same workload count as rounds, whatever their spans and times. The time that "
    "fio spent making data stays in."
)

ANALYSIS = Analysis(
    findings,
    method,
    EXHIBITS,
    CLAIMS,
    headlines=[
        Headline(title, f"{workload}, incompressible", metric, gives_way_to="rated")
        for title, workload, metric in [
            ("Sequential read, 128 KiB, depth 1", "sequential-read", "throughput"),
            ("Sequential write, 128 KiB, depth 1", "sequential-write", "net-throughput"),
            ("Random read, 4 KiB, depth 3", "random-read", "throughput"),
            ("Random write, 4 KiB, depth 3", "random-write", "throughput"),
        ]
    ],
    imports=Imports(_NOTE, jobs=_accepted),
)
