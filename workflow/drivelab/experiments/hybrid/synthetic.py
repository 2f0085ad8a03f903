"""Exhibits of the fill, the random writes and the members' activity."""

from collections.abc import Iterator

from drivelab.analysis import published
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Bars, OverTime, Trace
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.phrases import (
    amount,
    amount_of,
    figure_of,
)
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
from drivelab.results.findings import Better, Metric
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_size
from drivelab.values.words import listed

_TRAFFIC = Metric("traffic", "MB/s")


def _tiers(result: ExperimentResult) -> str:
    found = findings(result)
    if size := found.get(FAST_TIER_SIZE):
        return (
            f"{result.title} takes the first {figure_of(size)} at {amount_of(found.of(FAST_SPEED))}"
            f", and the next at {amount_of(found.of(SLOW_SPEED))}."
        )
    filled = format_size(result.measurements(measurement="fill")["moved_bytes"].max())
    speed = amount_of(found.of(THROUGHPUT, condition="fill"))
    return f"{result.title} shows no second tier in {filled}, written at {speed} with the flush."


def _activity(result: ExperimentResult) -> Iterator[Trace]:
    """The first round of each state, where it lasted for several readings."""
    first = result.measurements(round=1)
    conditions = dict(zip(first["state"], first["condition"], strict=True))
    for tab, condition in (conditions | {"everyday tasks": "tasks"}).items():
        rows = members.activity(result, condition)
        idle = result.measurements(condition=condition, kind="idle")
        rests = list(zip(idle["started_s"], idle["started_s"] + idle["seconds"], strict=True))
        for member in members.MEMBERS if len(rows) > 2 else ():
            x, y = rows["time_s"].to_numpy(), rows[f"{member}_mb_s"].to_numpy()
            yield Trace(_TRAFFIC, x, y, f"{member} member", tab=tab, rests=rests)
            rests = []


def _lacks_counters(result: ExperimentResult) -> str | None:
    if members.has_counters(result):
        return None
    return "No fast and slow members were found. If the volume has them, name them in `members`."


def _by_state(result: ExperimentResult, metric: Metric, unit: str = "") -> str:
    found = findings(result).where(metric)
    said = listed(f"{amount(each.estimate, unit)} when {each.tag('state')}" for each in found)
    return said.replace("when after", "after")


def _accesses(result: ExperimentResult) -> str:
    if said := _by_state(result, ACCESS_RATIO):
        return (
            f"In random writes over the whole of {result.title}, the slow member's requests for "
            f"each of the fast one's are {said}."
        )
    return f"The fast member of {result.title} saw none of the random writes over the whole span."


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
        "Filling the volume",
        "Any dashed line marks a lasting drop, where a slower tier takes over. An SSD's own write "
        "cache shows in the same way. Each round has a line.",
        OverTime(
            lambda result: transfers(result, "fill", marked=True),
            WRITTEN,
            subtitle="128 KiB sequential writes, depth 1",
        ),
        lacks_fill,
        story=_tiers,
        article="The SSD took the first {fusion-hand-over} GB at {fusion-fast-speed} MB/s. The "
        "hard disk then began at {fusion-slow-speed-low} to {fusion-slow-speed-high} MB/s.",
    ),
    Exhibit(
        "fusion-members",
        "What each member does",
        "Reads and writes on each member, from its own counters. The test sends nothing in the "
        "grey bands, so traffic on both members there is data changing tier.",
        OverTime(_activity),
        _lacks_counters,
        story=_accesses,
        article="Data began to move as soon as the writes stopped. At 80% full, the hard disk "
        "took about {fusion-access-ratio} random writes for each of the SSD's.",
    ),
    Exhibit(
        "fusion-full-span",
        "Random writes over the whole span",
        "The thin line is the 95% interval. After the fill, the volume holds nothing but the "
        "test's own data: the article called that empty.",
        Bars(
            findings.where(THROUGHPUT, test="full-span"),
            variants="state",
            subtitle="4 KiB, depth 16",
            published=[published.finding("fusion-full-span", THROUGHPUT, state="")],
        ),
        _lacks_random,
        article="About {fusion-full-span} MB/s: most addresses lay on the hard disk, which set "
        "the pace.",
    ),
    Exhibit(
        "fusion-hot-span",
        "Random writes to a hot span",
        "Passes over the same small span, with a rest before each. A volume that promotes busy "
        "data climbs from left to right. Numbers are means; lines run from the slowest logged "
        "interval to the fastest.",
        hot_passes,
        _lacks_passes,
        story=lambda result: (
            f"{result.title} runs the last pass at "
            f"{_by_state(result, HOT_GAIN, 'times the first')}."
        ),
        article="The first pass ran at {fusion-hot-1-low} to {fusion-hot-1-high} MB/s and the "
        "second at {fusion-hot-2}. The third peaked at {fusion-hot-3-peak}, with a minimum of "
        "{fusion-hot-3-minimum}. At 80% full, these speeds never came back.",
        better=Better.HIGHER,
    ),
    Exhibit(
        "fusion-granularity",
        "The size of a migration",
        "The slow member's bytes over its requests, in rests when data changed tier. Promotion "
        "moves data to the fast member, and demotion away from it.",
        Bars(
            findings.where(MIGRATION_SIZE),
            variants="condition",
            published=[published.finding("fusion-migration", MIGRATION_SIZE, condition="")],
        ),
        _lacks_migration,
        article="Data moved in blocks of {fusion-migration} KB, not as whole files.",
    ),
]
