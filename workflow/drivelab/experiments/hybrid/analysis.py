"""The method of a hybrid volume's tests, and their exhibits."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from drivelab.analysis import published
from drivelab.analysis.exhibit import Exhibit, OwnChart
from drivelab.analysis.forms import Bars, OverTime, Timeline, XScale
from drivelab.analysis.looks import own_looks
from drivelab.analysis.metrics import THROUGHPUT, TIME
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import (
    capitalised,
    decimal_size,
    effects,
    figure_of,
    percent,
    subtitle,
)
from drivelab.charts.lines import Line, LineChart, Panel, XAxis
from drivelab.experiments.hybrid import speeds
from drivelab.experiments.hybrid.findings import (
    ACCESS_RATIO,
    BETWEEN_MEMBERS,
    BUFFER_FULL_AT,
    CLAIMS,
    FAST_SPEED,
    FAST_TIER_SIZE,
    HOT_GAIN,
    MIGRATION_SIZE,
    SLOW_SPEED,
    WRITE_BUFFER,
    findings,
    lacks_fill,
    left_out,
    size_of,
)
from drivelab.experiments.hybrid.plan import VIDEOS, Parameters
from drivelab.results.findings import Finding, Findings, Metric
from drivelab.results.public_tables import findings_data
from drivelab.results.study import ExperimentResult
from drivelab.values.units import KIB, MB, format_duration, format_number
from drivelab.values.words import counted, listed

WRITTEN = XScale("Written", "done_bytes")


def transfers(
    result: ExperimentResult, measurement: str, name: str = "", *, marked: bool = False
) -> Iterator[Timeline]:
    """A timeline for each round. If `marked`, each shows where the slow tier took over."""
    marks = {}
    if marked and (found := speeds.hand_over_in(result, measurement)):
        at_bytes, fast, slow = found.at_mb.value * MB, found.fast_mb_s, found.slow_mb_s
        change = f"from {format_number(fast.value)} to {format_number(slow.value)} MB/s"
        marks[f"Hand-over at {decimal_size(at_bytes)}, {change}"] = at_bytes
    for run in speeds.transfers(result, measurement):
        _, done_mb, speed = run.thinned()
        yield Timeline(THROUGHPUT, done_mb * MB, speed, name, marks=marks)


def _passes(result: ExperimentResult) -> Iterator[Finding]:
    for each in findings(result).where(THROUGHPUT, test=tuple(speeds.passes(result))):
        logged = speeds.logged(result, str(each.tag("state")), str(each.tag("test")))
        yield each.tagged(minimum_mb_s=logged.min(), peak_mb_s=logged.max())


def _draw_passes(result: ExperimentResult) -> LineChart:
    states, places = speeds.states(result), np.arange(1.0, len(speeds.passes(result)) + 1)
    lines, looks = [], own_looks(result.drive_run, len(states), with_markers=True)
    for state, look in zip(states, looks, strict=True):
        own = Findings(_passes(result)).where(state=state)
        figures = [(f.value, f.tag("minimum_mb_s"), f.tag("peak_mb_s")) for f in own]
        means, lowest, highest = np.array(figures, float).T
        lines.append(Line(capitalised(state), look, places, means, (lowest, highest)))
    peaks = [replace(each, y=each.band[1]) for each in lines if each.band]
    return LineChart(
        [Panel(THROUGHPUT.heading, lines, on_scale=peaks)],
        XAxis("Pass", ticks={place: f"{place:.0f}" for place in places}),
        subtitle=subtitle(result.title, "4 KiB random writes, depth 16", THROUGHPUT),
        band_means="Points are means. Bands reach from the slowest interval to the fastest.",
    )


_HOT_PASSES = OwnChart(_draw_passes, lambda result: findings_data(_passes(result)))
_TRAFFIC = Metric("traffic", "MB/s")


def _tiers(result: ExperimentResult) -> str:
    found = findings(result)
    if size := found.get(FAST_TIER_SIZE):
        return (
            f"{result.title} takes the first {figure_of(size)} at {figure_of(found.of(FAST_SPEED))}"
            f". Then a slower tier takes over, at {figure_of(found.of(SLOW_SPEED))}."
        )
    return f"{result.title} shows no second tier in {size_of(result, measurement='fill')}."


def _activity(result: ExperimentResult) -> Iterator[Timeline]:
    """The first round of each state, where it lasted for several readings."""
    first = result.measurements(round=1)
    conditions = dict(zip(first["state"], first["condition"], strict=True))
    for tab, condition in (conditions | {"everyday tasks": "tasks"}).items():
        rows = speeds.activity(result, condition)
        idle = result.measurements(condition=condition, kind="idle")
        rests = list(zip(idle["started_s"], idle["started_s"] + idle["seconds"], strict=True))
        story = _accesses(result, tab)
        for member in speeds.MEMBERS if len(rows) > 2 else ():
            x, y = rows["time_s"].to_numpy(), rows[f"{member}_mb_s"].to_numpy()
            yield Timeline(_TRAFFIC, x, y, f"{member} member", tab=tab, rests=rests, story=story)
            rests = []


def _lacks_counters(result: ExperimentResult) -> str | None:
    if speeds.has_counters(result):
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


def _promoted(result: ExperimentResult) -> str:
    gains = findings(result).where(HOT_GAIN)
    said = effects({f"writes when {each.tag('state')}": each.estimate for each in gains})
    return f"On {result.title}, repeating the test {said.replace('when after', 'after')}."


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
    return _lacks_counters(result) or (None if speeds.migration_sizes(result) else still)


def _lacks_buffer(result: ExperimentResult) -> str | None:
    if result.measurements(measurement="buffer-rested").empty:
        return left_out("buffer")
    runs = speeds.transfers(result, "buffer-rested")
    if not runs or len(runs[0].done_mb) <= speeds.FEWEST_READINGS:
        return "The write ended too soon to chart. Raise `large_file`."
    return None


def _buffer(result: ExperimentResult) -> str:
    if sizes := findings(result).where(WRITE_BUFFER):
        when = {"rested": "after a rest", "unrested": "without one"}
        said = listed(
            f"{figure_of(f) if f.value else 'nothing'} {when[f.condition]}" for f in sizes
        )
        return f"At its fast speed, {result.title} takes {said}."
    written = size_of(result, measurement="buffer-rested")
    return f"{result.title} shows no write buffer in {written}."


def _copies(result: ExperimentResult) -> Iterator[Timeline]:
    for video, label in VIDEOS.items():
        yield from transfers(result, f"copy-{video}", f"{label} source")


def _copied(result: ExperimentResult) -> str:
    said = []
    for video, label in VIDEOS.items():
        speed = findings(result).of(THROUGHPUT, condition=f"copy-{video}")
        share = speeds.fast_share(result, "read_bytes", measurement=f"copy-{video}")
        source = "" if math.isnan(share) else f" ({percent(share)} from the fast member)"
        said.append(f"the {label} file at {figure_of(speed)}{source}")
    return f"With the final flush, {result.title} copies {listed(said)}."


def _task(task: str) -> Exhibit:
    def times(result: ExperimentResult) -> Iterator[Finding]:
        # Times for different amounts of work must not pass for a ranking.
        for time in findings(result).where(TIME, condition=task):
            photo = findings(result).get(BUFFER_FULL_AT, condition=task)
            note = f"buffer full at photo {photo.value:.0f}" if photo else ""
            yield time.tagged(work=f"{size_of(result, task=task)} of work", note=note)

    def story(result: ExperimentResult) -> str | None:
        found = findings(result).where(condition=task)
        text = f"{result.title} takes {figure_of(found.of(TIME))}"
        if place := found.get(BETWEEN_MEMBERS):
            text += f", {percent(place.value)} of the way from its fast member to its slow one"
        if photo := found.get(BUFFER_FULL_AT):
            photos = len(result.table("files", measurement="export-1"))
            return f"{text}; its buffer fills at photo {photo.value:.0f} of {photos}."
        share = speeds.fast_share(result, "read_bytes", task=task)
        if task == "launch" and not math.isnan(share):
            return f"{text}; the fast member serves {percent(share)} of the reads."
        return f"{text}." if place else None

    return Exhibit(
        f"fusion-{task}",
        Bars(lambda result: list(times(result)), panels="work", notes="note"),
        left_out(task),
        story=story,
    )


_EXHIBITS = [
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
    Exhibit("fusion-hot-span", _HOT_PASSES, _lacks_passes, story=_promoted),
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
    Exhibit(
        "fusion-write-buffer",
        OverTime(
            lambda result: [
                *transfers(result, "buffer-rested", "after a rest", marked=True),
                *transfers(result, "buffer-unrested", "straight afterwards"),
            ],
            WRITTEN,
        ),
        _lacks_buffer,
        story=_buffer,
    ),
    Exhibit(
        "fusion-copy",
        OverTime(_copies, XScale("Copied", "done_bytes")),
        left_out("copy"),
        story=_copied,
    ),
    _task("export"),
    _task("launch"),
]


def _tasks(result: ExperimentResult, p: Parameters) -> Iterator[str]:
    if size := size_of(result, measurement="buffer-rested"):
        yield f"a new file of {size}"
    if size := size_of(result, measurement="copy-unread"):
        yield f"two copies of {size}"
    if photos := len(result.table("files", measurement="export-1")):
        yield f"{counted(p.repeats, 'export')} of {counted(photos, 'photo')}"
    if size := size_of(result, "span_bytes", measurement="launch-1"):
        yield (
            f"{counted(p.repeats, 'launch', 'launches')}, each {counted(p.launch_reads, 'read')} "
            f"scattered over a newly installed application of {size}"
        )


def method(result: ExperimentResult) -> str:
    p, sentences = result.parameters(Parameters), []
    if span := size_of(result, measurement="fill"):
        sentences.append(f"A span of {span} is filled in order, 128 KiB at a time.")
    if hot_span := size_of(result, "span_bytes", measurement="hot-1"):
        states = ", then ".join(speeds.states(result))
        sentences.append(
            f"With the volume {states}, 4 KiB random writes at depth 16 "
            f"cover the whole span, then its first {hot_span} in {p.passes} passes of "
            f"{format_duration(p.pass_time)}, with rests of {format_duration(p.rest)}."
        )
    if sentences and p.rounds > 1:
        sentences.append(f"There are {p.rounds} such rounds.")
    if tasks := list(_tasks(result, p)):
        filled = len(result.measurements(condition="tasks", measurement="ballast"))
        full = "given ballast" if result.setup.facts.kind == "folder" else "over 70% full"
        state = full if filled else "not filled first"
        sentences.append(f"The everyday tasks, on a volume {state}, are {listed(tasks)}.")
    return " ".join(sentences)


ANALYSIS = Analysis(findings, method, _EXHIBITS, claims=CLAIMS)
