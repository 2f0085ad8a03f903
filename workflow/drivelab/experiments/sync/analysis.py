"""etcd's verdict, Ceph's curve, and the drive among published ones."""

from drivelab.analysis.claims import Question
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Curves, Table, with_workers
from drivelab.analysis.metrics import IOPS
from drivelab.analysis.model import Analysis
from drivelab.analysis.peers import SYNC_WORKLOAD, AmongPeers
from drivelab.experiments.sync.findings import (
    ETCD_LIMIT_MS,
    SYNC_MEAN,
    SYNC_P99,
    findings,
    fit_for_a_database,
    meets_limit,
    why_no_p99,
)
from drivelab.experiments.sync.plan import ETCD, Parameters
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Finding
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_duration
from drivelab.values.words import counted

_OUTCOMES = {True: "met", False: "missed", None: "undecided"}


def _method(result: ExperimentResult) -> str:
    p = result.parameters(Parameters)
    return (
        "etcd's test adds 2,300 bytes at a time to a file, and waits for `fdatasync` after each. "
        "Ceph's does the same with direct writes of 4 KiB, each worker in a range of its own, in "
        f"{counted(p.rounds, 'round')} of passes of up to {format_duration(p.pass_time)}."
    )


def _published_alike(result: ExperimentResult) -> list[Finding]:
    return [each.tagged(workload=SYNC_WORKLOAD) for each in findings(result).where(IOPS, workers=1)]


def _story(result: ExperimentResult) -> str:
    verb = {True: "meets", False: "misses", None: "may or may not meet"}
    return f"{result.title} {verb[meets_limit(findings(result).of(SYNC_P99))]} etcd's limit."


_PEERS = AmongPeers(_published_alike)
_EXHIBITS = [
    Exhibit(
        "sync-etcd",
        Table(
            findings.where(SYNC_P99, SYNC_MEAN, condition=ETCD),
            with_intervals=[SYNC_P99],
            more={
                "Syncs": lambda row: f"{row[0].estimate.n:,}",
                f"Limit of {ETCD_LIMIT_MS} ms": lambda row: _OUTCOMES[meets_limit(row[0])],
            },
        ),
        lambda result: None if findings(result).get(SYNC_P99) else why_no_p99(result),
        story=_story,
        ranked_by=("99th percentile", findings.where(SYNC_P99)),
    ),
    Exhibit(
        "sync-workers",
        Curves(
            lambda result: findings(result).where(IOPS).having("workers"),
            x="workers",
            x_label="Workers",
            point=with_workers,
            spacing="log",
            fewest_points=1,
            subtitle="synced 4 KiB writes",
        ),
    ),
    Exhibit("sync-context", _PEERS, _PEERS.why_not),
]

_QUESTION = Question(
    50,
    "Will it do for a database?",
    "its use for a database",
    fit_for_a_database,
    {"Yes": "It syncs quickly enough for a database.", "No": "It syncs too slowly for a database."},
)

ANALYSIS = Analysis(
    findings,
    _method,
    _EXHIBITS,
    headlines=lambda found: [
        Headline("Sync after 2,300 bytes, depth 1, 99th percentile", found.where(SYNC_P99))
    ],
    questions=[_QUESTION],
)
