"""Exhibits of the write buffer, the copies, the photo export and the application launch."""

import math
from collections.abc import Iterator

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Bars, OverTime, Timeline, XScale
from drivelab.analysis.metrics import THROUGHPUT, TIME
from drivelab.analysis.phrases import (
    figure_of,
    percent,
)
from drivelab.experiments.hybrid import members, speeds
from drivelab.experiments.hybrid.charts import WRITTEN, transfers
from drivelab.experiments.hybrid.findings import (
    BETWEEN_MEMBERS,
    BUFFER_FULL_AT,
    WRITE_BUFFER,
    findings,
    left_out,
)
from drivelab.experiments.hybrid.hand_over import FEWEST_READINGS
from drivelab.experiments.hybrid.plan import VIDEOS
from drivelab.results.findings import Finding
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_size
from drivelab.values.words import listed


def _lacks_buffer(result: ExperimentResult) -> str | None:
    if result.measurements(measurement="buffer-rested").empty:
        return left_out("buffer")
    runs = speeds.transfers(result, "buffer-rested")
    if not runs or len(runs[0].done_mb) <= FEWEST_READINGS:
        return "The write ended too soon to chart. Raise `large_file`."
    return None


def _work(result: ExperimentResult, **equal: object) -> str:
    return format_size(result.measurements(**equal)["moved_bytes"].max())


def _buffer(result: ExperimentResult) -> str:
    if sizes := findings(result).where(WRITE_BUFFER):
        when = {"rested": "after a rest", "unrested": "without one"}
        said = listed(
            f"{figure_of(f) if f.value else 'nothing'} {when[f.condition]}" for f in sizes
        )
        return f"At its fast speed, {result.title} takes {said}."
    return f"{result.title} shows no write buffer in {_work(result, measurement='buffer-rested')}."


def _copies(result: ExperimentResult) -> Iterator[Timeline]:
    for video, label in VIDEOS.items():
        yield from transfers(result, f"copy-{video}", f"{label} source")


def _copied(result: ExperimentResult) -> str:
    said = []
    for video, label in VIDEOS.items():
        speed = findings(result).of(THROUGHPUT, condition=f"copy-{video}")
        share = members.fast_share(result, "read_bytes", measurement=f"copy-{video}")
        source = "" if math.isnan(share) else f" ({percent(share)} from the fast member)"
        said.append(f"the {label} file at {figure_of(speed)}{source}")
    return f"With the final flush, {result.title} copies {listed(said)}."


def _task(task: str) -> Exhibit:
    def times(result: ExperimentResult) -> Iterator[Finding]:
        # Times for different amounts of work must not pass for a ranking.
        for time in findings(result).where(TIME, condition=task):
            photo = findings(result).get(BUFFER_FULL_AT, condition=task)
            note = f"buffer full at photo {photo.value:.0f}" if photo else ""
            yield time.tagged(work=f"{_work(result, task=task)} of work", note=note)

    def story(result: ExperimentResult) -> str | None:
        found = findings(result).where(condition=task)
        text = f"{result.title} takes {figure_of(found.of(TIME))}"
        if place := found.get(BETWEEN_MEMBERS):
            text += f", {percent(place.value)} of the way from its fast member to its slow one"
        if photo := found.get(BUFFER_FULL_AT):
            photos = len(result.table("files", measurement="export-1"))
            return f"{text}; its buffer fills at photo {photo.value:.0f} of {photos}."
        share = members.fast_share(result, "read_bytes", task=task)
        if task == "launch" and not math.isnan(share):
            return f"{text}; the fast member serves {percent(share)} of the reads."
        return f"{text}." if place else None

    return Exhibit(
        f"fusion-{task}",
        Bars(lambda result: list(times(result)), panels="work", notes="note"),
        left_out(task),
        story=story,
    )


EXHIBITS = [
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
