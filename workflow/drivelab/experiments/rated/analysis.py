"""The experiment's findings, headlines and exhibits, as one object."""

from drivelab.analysis.model import Analysis, ImportedJobs, Imports, Match
from drivelab.experiments.rated.exhibits import CONTEXT, RATINGS, SPEEDS, method
from drivelab.experiments.rated.findings import findings
from drivelab.experiments.rated.health import HEALTH
from drivelab.experiments.rated.rows import DIRECTIONS, RND4K_Q1, RND4K_Q32, ROWS, SEQ1M_Q8
from drivelab.experiments.rated.specifications import SPECIFICATIONS
from drivelab.plans.steps import INCOMPRESSIBLE
from drivelab.results.conclusions import Headline


def _accepted(jobs: ImportedJobs) -> dict[int, Match]:
    names = {(row.pattern, row.block_bytes, row.depth, row.workers): row.name for row in ROWS}
    return {
        place: Match({"test": name}, in_full=False)
        for place, (each, workers) in enumerate(jobs)
        if each.read_percent in (0, 100) and each.compressible_percent in (None, INCOMPRESSIBLE)
        for shape, name in names.items()
        if shape == (each.pattern, each.block_bytes, each.depth, workers)
    }


ANALYSIS = Analysis(
    findings,
    method,
    [SPEEDS, RATINGS, HEALTH, CONTEXT, SPECIFICATIONS],
    headlines=[
        Headline(f"{row.pattern.capitalize()} {way}, {row.shape}", row.condition(way), row.metric)
        for row in (SEQ1M_Q8, RND4K_Q1, RND4K_Q32)
        for way in DIRECTIONS
    ],
    imports=Imports(
        "Jobs with the same workload count as passes, whatever their spans and times.",
        jobs=_accepted,
        diskmarks=True,
    ),
)
