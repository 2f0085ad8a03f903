"""The experiment's findings, claims, headlines and exhibits, as one object."""

from collections import Counter

from drivelab.analysis.model import Analysis, ImportedJobs, Imports, Match
from drivelab.experiments.depth.exhibits import EXHIBITS, method
from drivelab.experiments.depth.findings import findings
from drivelab.results.conclusions import Headline


def _accepted(jobs: ImportedJobs) -> dict[int, Match]:
    """Random jobs, and sweeps of depth. The charts hold one line of reads, and one of writes."""
    shapes = {
        place: (each.read_percent, each.pattern, each.block_bytes, workers, each.depth)
        for place, (each, workers) in enumerate(jobs)
        if not each.compressible_percent
    }
    depths = Counter(shape[:-1] for shape in set(shapes.values()))
    chosen = [
        place for place, shape in shapes.items() if "random" in shape or depths[shape[:-1]] > 1
    ]
    lines = {shapes[place][:-1] for place in chosen}
    mixes = [line[0] for line in lines]
    simple = set(mixes) <= {0, 100} and len(set(mixes)) == len(mixes)
    return dict.fromkeys(chosen, Match(in_full=simple and all(depths[line] > 1 for line in lines)))


_NOTE = "Jobs with the same workload count as rounds, whatever their spans, times and data."
_SHAPE = r"(?P<block>\S+ \S+) (?P<pattern>\w+)"
_HEADLINES = [
    Headline(
        f"{{pattern}} {way}{words}, {{block}}, {{queue}}",
        f"4 KiB random {way}, depth {depth}",
        metric,
        substitutes=f"{_SHAPE} {way}, (?P<queue>{queue})",
        gives_way_to="rated",
    )
    for words, metric, depth, queue in [
        ("", "iops", 32, ".*"),
        (" latency", "latency", 1, "depth 1(, .*)?"),
    ]
    for way in ("read", "write")
]

ANALYSIS = Analysis(
    findings,
    method,
    EXHIBITS,
    headlines=_HEADLINES,
    imports=Imports(_NOTE, jobs=_accepted),
)
