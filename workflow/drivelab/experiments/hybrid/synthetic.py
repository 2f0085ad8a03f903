"""Exhibits of the fill, the random writes and the members' activity."""

from collections.abc import Iterator

from drivelab.analysis import published
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Bars, OverTime, Timeline
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.phrases import (
    figure_of,
)
from drivelab.analysis.remarks import effects
from drivelab.experiments.hybrid import members, speeds
from drivelab.experiments.hybrid.charts import WRITTEN, hot_passes, transfers
from drivelab.experiments.hybrid.findings import (
    ACCESS_RATIO,
    FAST_SPEED,
    FAST_TIER_SIZE,
    HOT_GAIN,
    MIGRATION_SIZE,
    SLOW_SPEED,
    findings,
    lacks_fill,
    left_out,
)
from drivelab.results.findings import Finding, Metric
from drivelab.results.study import ExperimentResult
from drivelab.values.units import KIB, MB, format_number, format_size

_TRAFFIC = Metric("traffic", "MB/s")


def _tiers(result: ExperimentResult) -> str:
    found = findings(result)
    if size := found.get(FAST_TIER_SIZE):
        return (
            f"{result.title} takes the first {figure_of(size)} at {figure_of(found.of(FAST_SPEED))}"
            f". Then a slower tier takes over, at {figure_of(found.of(SLOW_SPEED))}."
        )
    filled = format_size(result.measurements(measurement="fill")["moved_bytes"].max())
    return f"{result.title} shows no second tier in {filled}."


def _activity(result: ExperimentResult) -> Iterator[Timeline]:
    """The first round of each state, where it lasted for several readings."""
    first = result.measurements(round=1)
    conditions = dict(zip(first["state"], first["condition"], strict=True))
    for tab, condition in (conditions | {"everyday tasks": "tasks"}).items():
        rows = members.activity(result, condition)
        idle = result.measurements(condition=condition, kind="idle")
        rests = list(zip(idle["started_s"], idle["started_s"] + idle["seconds"], strict=True))
        story = _accesses(result, tab)
        for member in members.MEMBERS if len(rows) > 2 else ():
            x, y = rows["time_s"].to_numpy(), rows[f"{member}_mb_s"].to_numpy()
            yield Timeline(_TRAFFIC, x, y, f"{member} member", tab=tab, rests=rests, story=story)
            rests = []


def _lacks_counters(result: ExperimentResult) -> str | None:
    if members.has_counters(result):
        return None
    return "No fast and slow members were found. If the volume has them, name them in `members`."


def _accesses(result: ExperimentResult, state: str) -> str:
    found = findings(result).get(ACCESS_RATIO, state=state)
    if not found:
        return ""
    return (
        f"In random writes over the whole of {result.title}, the slow member takes "
        f"{format_number(found.value, 2)} requests for each of the fast one's."
    )


def _when(finding: Finding) -> str:
    return f"when {finding.tag('state')}".replace("when after", "after")


def _promoted(result: ExperimentResult) -> str:
    gains = findings(result).where(HOT_GAIN)
    ratios = {f"writes {_when(each)}": each.estimate for each in gains}
    return f"On {result.title}, repeating the test {effects(ratios)}."


def _scattered(result: ExperimentResult) -> str:
    best = max(findings(result).where(THROUGHPUT, test="full-span"), key=lambda each: each.value)
    writes = format_number(best.value * MB / (4 * KIB), 2)
    return f"Scattered over all of {result.title}, small writes reach about {writes} a second."


def _moved(result: ExperimentResult) -> str:
    first = findings(result).where(MIGRATION_SIZE)[0]
    return f"{result.title} moves data between its members in pieces of about {figure_of(first)}."


def _lacks_random(result: ExperimentResult) -> str | None:
    return None if speeds.states(result) else left_out("random")


def _lacks_passes(result: ExperimentResult) -> str | None:
    if result.measurements().dropna(subset="hot_pass")["throughput_mb_s"].isna().any():
        return "A pass was too brief to be timed. Use a larger `scale`."
    return _lacks_random(result)


def _lacks_migration(result: ExperimentResult) -> str | None:
    still = "No data moved between the members while the volume rested. Try a longer `rest`."
    return _lacks_counters(result) or (None if members.migrations(result) else still)


EXHIBITS = [
    Exhibit(
        "fusion-fill",
        OverTime(
            lambda result: transfers(result, "fill", marked=True),
            WRITTEN,
            subtitle="128 KiB sequential writes, depth 1",
        ),
        lacks_fill,
        story=_tiers,
    ),
    Exhibit("fusion-members", OverTime(_activity), _lacks_counters),
    Exhibit(
        "fusion-full-span",
        Bars(
            findings.where(THROUGHPUT, test="full-span"),
            variants="state",
            subtitle="4 KiB, depth 16",
            published=[published.finding("fusion-full-span", THROUGHPUT, state="")],
        ),
        _lacks_random,
        story=_scattered,
    ),
    Exhibit("fusion-hot-span", hot_passes, _lacks_passes, story=_promoted),
    Exhibit(
        "fusion-granularity",
        Bars(
            findings.where(MIGRATION_SIZE),
            variants="condition",
            published=[published.finding("fusion-migration", MIGRATION_SIZE, condition="")],
        ),
        _lacks_migration,
        story=_moved,
    ),
]
