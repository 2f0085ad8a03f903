"""Speed in the four states, the gain from TRIM, and the evidence that it was sent."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.claims import Claim, Effect, Reason
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Bars, Table
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.passes import as_timed, mean_speed
from drivelab.analysis.phrases import decimal_size, effects, times
from drivelab.experiments.trim_filesystem.plan import Parameters
from drivelab.results.findings import Finding, Metric
from drivelab.results.study import ExperimentResult, flags_of_rows
from drivelab.results.tables import KEYS
from drivelab.stats.intervals import Estimate, aligned_ratio, mean_of_series, paired_ratio, ratio
from drivelab.values.flags import Flag
from drivelab.values.units import format_duration, format_number, format_size
from drivelab.values.words import listed

TRIM_GAIN = Metric("trim-gain", "ratio")
"""Speed with TRIM on over speed with it off."""
DISCARDED = Metric("discarded", "bytes", words="Discards received")
_EXTRA_GAIN = Metric("gain-used-over-new", "ratio")
_FULL_SHARE = 0.75
_OVER_ANY_SPARE_SHARE = 0.15
_DRIFT_ALLOWANCE = 2
_MARGIN = 1.05


@dataclass(frozen=True)
class FileTest:
    workload: str
    direction: str
    block_bytes: int

    @property
    def shape(self) -> str:
        small = f"{format_size(self.block_bytes)} {self.workload}"
        return "large-file" if self.workload == "large" else small

    @property
    def name(self) -> str:
        return f"{self.shape} {self.direction}"


@dataclass(frozen=True)
class State:
    result: ExperimentResult
    trim: str
    use: str

    @property
    def name(self) -> str:
        return f"TRIM {self.trim}, {self.use}"

    def rows(self, test: FileTest) -> pd.DataFrame:
        rows = self.result.measurements(trim=self.trim, state=self.use, **asdict(test))
        return rows.sort_values("round")

    def log(self, test: FileTest) -> pd.Series:
        """The first round's log, scaled to its mean speed; empty if nothing was logged."""
        row = self.rows(test).iloc[0]
        speeds = self.result.table("series", **row[KEYS])["throughput_mb_s"]
        return speeds * row["throughput_mb_s"] / speeds.mean() if speeds.any() else speeds[:0]

    def speed(self, test: FileTest) -> Estimate:
        if len(self.rows(test)) == 1 and len(log := self.log(test)):
            return mean_of_series(log).on_log_scale()
        return mean_speed(self.rows(test))

    def flags(self, test: FileTest) -> set[Flag]:
        flags = flags_of_rows(self.rows(test))
        return flags | {Flag.WITHIN_RUN} if len(self.rows(test)) == 1 else flags


type States = dict[tuple[str, str], State]


def workloads(result: ExperimentResult) -> list[FileTest]:
    rows = result.measurements(kind="fio", state="used")
    found = rows[["workload", "direction", "block_bytes"]].drop_duplicates()
    return [FileTest(kind, way, int(block)) for kind, way, block in found.to_numpy()]


def judged(result: ExperimentResult) -> FileTest:
    """The test that decides the claim: small random writes, which depend most on collection."""
    return next(t for t in workloads(result) if (t.workload, t.direction) == ("random", "write"))


def states(result: ExperimentResult) -> States:
    return {
        (trim, use): State(result, trim, use)
        for use in ("new", "used")
        for trim in ("off", "on", "unknown")
        if len(result.measurements(trim=trim, state=use))
    }


def _setup(result: ExperimentResult) -> dict[str, object]:
    return result.setup.parameters | {"trim_enabled": None}


def pooled_states(result: ExperimentResult) -> States:
    """The run's states. A missing TRIM setting is taken from the drive's last matching run."""
    pooled: States = {}
    for drive_run in result.drive_run.study.drive_runs:
        other = drive_run.results.get(result.name)
        same_drive = drive_run.record.drive == result.drive_run.record.drive
        if other and same_drive and _setup(other) == _setup(result):
            pooled |= states(other)
    return pooled | states(result)


def _contrast(above: list[State], below: list[State], test: FileTest) -> Estimate:
    """The product of the speeds above over the product of those below."""
    logs = [[state.log(test) for state in side] for side in (above, below)]
    rounds = [
        math.prod(state.rows(test)["throughput_mb_s"].to_numpy() for state in side)
        for side in (above, below)
    ]
    if len(above[0].rows(test)) == 1 and all(len(log) for side in logs for log in side):
        return aligned_ratio(*logs)
    return as_timed(paired_ratio(*rounds), above[0].rows(test))


def gain(found: States, use: str, test: FileTest) -> Estimate:
    if not {("on", use), ("off", use)} <= found.keys():
        return Estimate.unknown()
    on, off = found["on", use], found["off", use]
    if on.result is not off.result:
        # No interval: two runs cannot show how much else changed between them.
        return Estimate.exact(ratio(on.speed(test), off.speed(test)).value)
    return _contrast([on], [off], test)


def extra_gain(found: States, test: FileTest) -> Estimate:
    """The gain when used over the gain when new."""
    if not {(trim, use) for trim in ("on", "off") for use in ("new", "used")} <= found.keys():
        return Estimate.unknown()
    above = [found["on", "used"], found["off", "new"]]
    effect = _contrast(above, [found["off", "used"], found["on", "new"]], test)
    if len(above[0].rows(test)) > 1 or not effect.has_interval:
        return effect
    # TRIM has nothing to do on a new filesystem, so any gap there shows the drift between runs.
    drift = _DRIFT_ALLOWANCE * math.log(gain(found, "new", test).value)
    margin = math.hypot(math.log(effect.high / effect.value), drift)
    return Estimate.around(math.log(effect.value), margin, effect.n).exp()


def settings(result: ExperimentResult) -> list[str]:
    return list(dict.fromkeys(trim for trim, _ in states(result)))


def deleted_bytes(result: ExperimentResult, trim: str) -> float:
    rows = result.measurements(trim=trim, direction="write")
    return float(rows.loc[rows["workload"].isin(["large", "fill"]), "moved_bytes"].sum())


def discarded_bytes(result: ExperimentResult, trim: str) -> float:
    """Bytes discarded, by the device's own counter; NaN where it has none."""
    return float(result.measurements(trim=trim)["drive_discarded_bytes"].sum(min_count=1))


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    pooled = pooled_states(result)
    for test in workloads(result):
        tags = {"test": test.name, "shape": test.shape, "direction": test.direction}
        for state in states(result).values():
            name, own = f"{test.name}, {state.name}", state.flags(test)
            speed = result.finding(name, THROUGHPUT, state.speed(test), own, **tags)
            yield speed.tagged(state=state.name).from_rows(state.rows(test).index)
        if math.isnan(gain(pooled, "used", test).value):
            continue
        flags = {flag for state in pooled.values() for flag in state.flags(test)}
        for use in ("new", "used"):
            yield result.finding(f"{test.name}, {use}", TRIM_GAIN, gain(pooled, use, test), flags)
        yield result.finding(test.name, _EXTRA_GAIN, extra_gain(pooled, test), flags)
    for trim in settings(result):
        sent, flags = discarded_bytes(result, trim), result.flags(trim=trim)
        deleted = deleted_bytes(result, trim)
        yield result.finding(
            f"TRIM {trim}", DISCARDED, sent, flags, trim=trim, deleted_bytes=deleted
        )


def why_incomplete(result: ExperimentResult) -> str | None:
    """Why some of the four states are missing, and what would give them."""
    found = pooled_states(result)
    if "unknown" in settings(result):
        return "The mount does not say whether TRIM is on. Say so with `trim_enabled`."
    if not {("on", "used"), ("off", "used")} <= found.keys():
        if result.setup.facts.kind != "folder":
            return result.setup.facts.cannot.get("switch-discard", "One setting was measured.")
        return (
            "A folder has one TRIM setting. Switch it, measure again under a new `run`, and list "
            "both runs in `compare`."
        )
    if ("on", "new") not in found:
        return (
            "The volume was never measured new. Erase it before each run, and set "
            "`fill_volume: true`."
        )
    return None


def _filled_bytes(result: ExperimentResult) -> float:
    """The bytes that one fill wrote, in one file or several."""
    rows = result.measurements(workload="fill")
    fills = rows["measurement"].map(lambda name: str(name).partition("-part-")[0])
    return float(rows.groupby(["condition", fills], dropna=False)["moved_bytes"].sum().max())


def _why_untested(result: ExperimentResult, found: States) -> str | None:
    if reason := why_incomplete(result):
        used = gain(found, "used", judged(result)).value
        if math.isnan(used):
            return reason
        return f"Random writes ran at {format_number(used)} times the speed with TRIM on. {reason}"
    on, off = (found[trim, "used"].result for trim in ("on", "off"))
    if discarded_bytes(on, "on") == 0:
        return "No TRIM reached the drive while it was switched on. Check the layers above it."
    if discarded_bytes(off, "off") > deleted_bytes(off, "off") / 100:
        return "TRIM reached the drive while it was switched off. Stop any scheduled `fstrim`."
    if _filled_bytes(off) < _FULL_SHARE * result.setup.facts.capacity_bytes:
        return "The fills missed much of the drive. Set `fill_volume: true`, on an empty volume."
    return None


def _trim_helps_when_used(result: ExperimentResult) -> Effect | str:
    found, test = pooled_states(result), judged(result)
    if reason := _why_untested(result, found):
        return reason
    rows, too_small = found["off", "used"].rows(test), None
    effect = findings(result).of(_EXTRA_GAIN, condition=test.name)
    enough_bytes = _OVER_ANY_SPARE_SHARE * result.setup.facts.capacity_bytes
    if not effect.estimate.low > _MARGIN and rows["moved_bytes"].min() < enough_bytes:
        too_small = Reason(
            "The writes may have ended before spare area ran out.", "Raise `random_write_time`."
        )
    reads = format_number(findings(result).of(_EXTRA_GAIN, condition="large-file read").value)
    note = f"Judged on {test.name}s{' in a single round' if len(rows) == 1 else ''}; "
    return Effect.of(effect, f"{note}large-file reads gave {reads}.", too_small)


CLAIMS = [Claim("trim-helps-when-used", "trim-small-blocks", _trim_helps_when_used, _MARGIN)]


def _method(result: ExperimentResult) -> str:
    p = result.parameters(Parameters)
    size = format_size(result.measurements(workload="large")["span_bytes"].max())
    blocks = listed(map(format_size, sorted(set(p.blocks))))
    text = (
        f"A file of {size} is written and read in large blocks, then in blocks of {blocks}, in "
        "order and at random."
    )
    if len(result.measurements(state="new")):
        rest = f" and left for {format_duration(p.rest)}," if p.rest else ""
        text += (
            f" The filesystem is filled and emptied {times(p.fills)},{rest} and the "
            "tests are repeated."
        )
    if len(settings(result)) > 1:
        text += " All this is done on an erased drive with TRIM off, and again with it on."
    return f"{text} There are {p.rounds} rounds." if p.rounds > 1 else text


def _story(result: ExperimentResult, *tests: str) -> str:
    found = findings(result)
    # A test that was too brief to be timed has no finding.
    gains = {t: g for t in tests for g in found.where(TRIM_GAIN, condition=f"{t}, used")}
    if gains:
        ratios = {f"{test}s": gain.estimate for test, gain in gains.items()}
        return f"Once {result.title} has been used, TRIM {effects(ratios)}."
    return f"{result.title} was not measured both with TRIM and without it."


def _small_blocks(result: ExperimentResult) -> list[Finding]:
    speeds = findings(result).where(THROUGHPUT)
    return [each for each in speeds if each.tag("shape") != "large-file"]


_EXHIBITS = [
    Exhibit(
        "trim-evidence",
        Table(
            findings.where(DISCARDED),
            rows={"TRIM": "trim"},
            more={"Files deleted": lambda row: decimal_size(float(row[0].tag("deleted_bytes")))},
        ),
        "It needs the count of discards that Linux keeps for a local drive.",
    ),
    Exhibit(
        "trim-large-file",
        Bars(
            findings.where(THROUGHPUT, shape="large-file", direction=("read", "write")),
            variants="state",
            panels="direction",
            published=[
                published.finding(key, THROUGHPUT, direction="read", state=f"TRIM {trim}, used")
                for trim in ("off", "on")
                for key in [f"trim-large-read-{trim}-used"]
            ],
        ),
        story=lambda result: _story(result, "large-file read", "large-file write"),
    ),
    Exhibit(
        "trim-small-blocks",
        Bars(
            _small_blocks, variants="state", rows="shape", panels="direction", for_each_drive=True
        ),
        story=lambda result: _story(result, judged(result).name),
    ),
]

ANALYSIS = Analysis(findings, _method, _EXHIBITS, claims=CLAIMS)
