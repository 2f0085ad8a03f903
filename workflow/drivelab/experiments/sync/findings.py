"""How long a sync takes in etcd's test, and how many writes Ceph's gets through."""

from collections.abc import Iterator

from drivelab.analysis.claims import NOT_TESTED, UNCLEAR, Reply
from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import IOPS
from drivelab.analysis.passes import mean_latency, mean_speed, p99_of, usual_flags
from drivelab.analysis.phrases import figure_of, interval
from drivelab.experiments.sync.plan import CEPH, ETCD, ETCD_BLOCK_BYTES
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import ExperimentResult
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag
from drivelab.values.words import counted

ETCD_LIMIT_MS = 10
SYNC_P99 = Metric("sync-p99", "ms", Better.LOWER, "99th percentile")
SYNC_MEAN = Metric("sync-mean", "ms", Better.LOWER, "Mean")


def meets_limit(p99: Finding) -> bool | None:
    """Whether etcd's limit is met; None if the interval straddles it, or the machine was busy."""
    if Flag.BUSY_MACHINE in p99.flags:
        return None
    if p99.estimate.low >= ETCD_LIMIT_MS:
        return False
    return True if p99.estimate.high < ETCD_LIMIT_MS else None


def why_no_p99(result: ExperimentResult) -> str:
    untimed = "fio gave no percentiles for etcd's test. Measure `sync` again, with `redo`."
    return result.setup.facts.cannot.get("filesystem", untimed)


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    etcd = result.measurements(measurement=ETCD)
    for place, run in zip(etcd.index, etcd.to_dict("records"), strict=True):
        syncs, flags = int(run["moved_bytes"] // ETCD_BLOCK_BYTES), result.flags(measurement=ETCD)
        if (p99 := p99_of(run, "sync", syncs).scaled(1e-3)).value > 0:
            yield result.finding(ETCD, SYNC_P99, p99, flags | {Flag.WITHIN_RUN})
        yield result.finding(
            ETCD, SYNC_MEAN, Estimate.exact(run["sync_mean_us"] / 1e3, syncs), flags
        )
        speed = result.finding(ETCD, IOPS, Estimate.exact(run["iops"], syncs), flags)
        yield speed.from_rows([place])
    rounds = result.measurements(condition=CEPH).dropna(subset="round").astype({"workers": int})
    for workers, passes in rounds.groupby("workers"):
        condition, flags = f"{CEPH}, {counted(workers, 'worker')}", usual_flags(passes)
        speed = result.finding(condition, IOPS, mean_speed(passes, "iops"), flags, workers=workers)
        yield speed.from_rows(passes.index)
        mean_ms = mean_latency(passes, "sync_mean_us").scaled(1e-3)
        yield result.finding(condition, SYNC_MEAN, mean_ms, flags, workers=workers)


def fit_for_a_database(result: ExperimentResult) -> Reply:
    p99 = findings(result).get(SYNC_P99)
    if p99 is None:
        return Reply(NOT_TESTED, why_no_p99(result))
    met, estimate, time = meets_limit(p99), p99.estimate, figure_of(p99)
    syncs = (
        f"1% of syncs take {time} or more" if met is False else f"99% of syncs take {time} or less"
    )
    text = f"In etcd's test (2,300 bytes, depth 1), {syncs}, against a limit of {ETCD_LIMIT_MS} ms"
    if met is None:
        if Flag.BUSY_MACHINE in p99.flags:
            doubt = "the machine was busy. Measure again when it is idle"
        elif estimate.has_interval and not estimate.is_vague:
            doubt = f"its 95% interval is {interval(estimate)} ms"
        else:
            doubt = f"{counted(estimate.n, 'sync')} are too few to be sure"
        return Reply(UNCLEAR, f"{text}, but {doubt}.", [p99])
    if met and Flag.VIRTUAL_DISK in p99.flags:
        text += ", though a virtual disk's host may answer them from memory"
    return Reply("Yes" if met else "No", f"{text}.", [p99])
