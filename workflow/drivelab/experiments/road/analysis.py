"""The road test's five exhibits, the rival estimators and the list of outliers."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import nan

import numpy as np
import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, Exhibit, ExperimentResults, OwnChart, View
from drivelab.analysis.forms import Table
from drivelab.analysis.looks import colour_of
from drivelab.analysis.metrics import THROUGHPUT, TIME
from drivelab.analysis.model import Analysis, Imports
from drivelab.analysis.passes import mean_speed
from drivelab.analysis.phrases import faster, figure_of, percent, subtitle
from drivelab.charts.lines import Line, LineChart, Look, Panel, XAxis, line
from drivelab.charts.style import INK, MUTED, tint
from drivelab.experiments.rated.plan import SEQ1M_Q1
from drivelab.experiments.road import findings as road
from drivelab.experiments.road.findings import findings
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Findings
from drivelab.results.study import ExperimentResult, labelled, stacked
from drivelab.stats.theil_sen import theil_sen
from drivelab.values.units import MB, format_duration, format_number, format_size
from drivelab.values.words import counted

_SIZE_COLOURS = ("#E3B800", "#35B779", "#31688E", "#440154")


def _times(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    return rows["size_bytes"] / MB, rows["seconds"] * 1000


def _fits(result: ExperimentResult, direction: str) -> list[Line]:
    found, colour = findings(result).where(condition=direction), colour_of(result.drive_run)
    *first, lasting = map(_times, road.stages(result, direction))
    lines, ends = [], np.array([0, road.files(result, direction)["size_bytes"].max() / MB])
    if before := found.get(road.FIRST_RATE):
        label = f"Before the fall, {figure_of(before)}"
        lines.append(Line(label, Look(colour, ":"), ends, theil_sen(*first[0]).at(ends)))
    if rate := found.get(road.RATE):
        name, times = "Overall", ends * 1000 / rate.value
        if not road.why_no_slope(result):
            name, times = "After the fall" if first else "Theil-Sen", theil_sen(*lasting).at(ends)
        lines.append(Line(f"{name}, {figure_of(rate)}", Look(colour), ends, times))
    if direction == "write" and not first and (rival := found.get(road.RATES["Least squares"])):
        label, look = f"Least squares, {figure_of(rival)}", Look(MUTED, "--", is_thin=True)
        lines.append(Line(label, look, ends, np.polyval(np.polyfit(*lasting, 1), ends)))
    return lines


def time_against_size(direction: str, result: ExperimentResult) -> LineChart:
    rows, dots = road.files(result, direction), Look(tint(colour_of(result.drive_run), 0.7), "")
    lines = [line("File", dots, *_times(rows)), *_fits(result, direction)]
    for column, marker, name in (("outlier", "o", "Outlier"), ("cached", "s", "Seems cached")):
        if len(marked := rows[rows[column]]):
            ring = Look(INK, "", marker, is_ring=True)
            lines.append(line(f"{name} ({len(marked)})", ring, *_times(marked)))
    # The charts of reads and of writes stand together.
    both = [line("", dots, *_times(road.files(result, each))) for each in road.directions(result)]
    panel = Panel(f"Time to {direction} (ms)", lines, on_scale=both)
    x = XAxis("File size (MB)", limits=(0, 1.03 * rows["size_bytes"].max() / MB))
    return LineChart([panel], x, subtitle=subtitle(result.title, "", TIME))


def speed_against_size(result: ExperimentResult) -> LineChart:
    lines, colour = [], colour_of(result.drive_run)
    for direction in road.directions(result):
        rows = road.files(result, direction)
        size, speed = rows["size_bytes"] / MB, rows["throughput_mb_s"]
        shade, marker, dashes = (colour, "o", "-") if direction == "write" else (MUTED, "^", "--")
        name = "Direction unknown" if direction == "unknown" else direction.capitalize()
        label, medians = f"{name}, with the median of each size", speed.groupby(size).median()
        lines.append(line("", Look(tint(shade, 0.5), "", marker, is_thin=True), size, speed))
        lines.append(line(label, Look(shade, dashes, marker), medians.index, medians))
    panel, x = Panel(THROUGHPUT.heading, lines), XAxis("File size (MB)", log=True)
    return LineChart([panel], x, subtitle=subtitle(result.title, "", THROUGHPUT))


def speed_against_time(result: ExperimentResult) -> LineChart:
    rows, lines = road.files(result, "write"), []
    quarters = np.array_split(np.unique(rows["size_bytes"]), len(_SIZE_COLOURS))
    for sizes, colour in zip(filter(len, quarters), _SIZE_COLOURS, strict=False):
        own = rows[rows["size_bytes"].isin(sizes)]
        label = f"Files up to {format_size(sizes[-1])}"
        lines.append(line(label, Look(colour, ""), own["started_s"], own["throughput_mb_s"]))
    falls = findings(result).where(road.FALL_OFF_AT, condition="write")
    marks = {f"Speed falls at {figure_of(each)}": each.value for each in falls}
    x = XAxis("Elapsed time (s)", limits=(0, 1.02 * rows["started_s"].max()))
    panel = Panel(THROUGHPUT.heading, lines, marks=marks)
    return LineChart([panel], x, subtitle=subtitle(result.title, "", THROUGHPUT))


_MOST_LISTED = 8
_DISAGREES = 1.5


def _method(result: ExperimentResult) -> str:
    rows = road.files(result, "write")
    sizes = rows["size_bytes"]
    emptied = "the cache is emptied"
    if result.measurements(restarted=True).size:
        emptied = "the machine is restarted"
    elif result.measurements(restarted=False).size:
        emptied = "the cache is emptied (the pause was not used for a restart)"
    batches = len(result.measurements(kind="files", direction="write"))
    return (
        f"{counted(len(rows), 'file')} of {counted(sizes.nunique(), 'size')}, from "
        f"{format_size(sizes.min())} to {format_size(sizes.max())}, are written in random order, "
        f"each with its flush to the drive. Then {emptied}, and they are read back."
        + (f" To save space, this is done in {batches} batches." if batches > 1 else "")
    )


def _lacks(direction: str, result: ExperimentResult) -> str | None:
    if direction in road.directions(result):
        return None
    return f"The imported files hold no {direction} times. Measure the drive with `road`."


def _files(result: ExperimentResult, wanted: Sequence[str] = road.DIRECTIONS) -> pd.DataFrame:
    return stacked(
        labelled(road.files(result, direction), result.drive_run)
        for direction in road.directions(result)
        if direction in wanted
    )


def _against_one_file(result: ExperimentResult, direction: str) -> str:
    """Why `rated` gave another speed for the same requests, if it did."""
    rated = result.drive_run.results.get("rated")
    if rated is None or result.setup.is_imported:
        return ""
    passes = rated.measurements(test=SEQ1M_Q1.name, direction=direction)
    rates = findings(result).where(road.FIRST_RATE, road.RATE, condition=direction)
    ours, theirs = (rates[0].value if rates else nan), mean_speed(passes).value
    if not (ours > _DISAGREES * theirs or theirs > _DISAGREES * ours):
        return ""
    text = f" The same requests in one large file gave {format_number(theirs)} MB/s"
    slowest, fastest = passes["throughput_mb_s"].agg(["min", "max"])
    lasted = format_duration(road.files(result, direction)["seconds"].sum())
    if fastest > _DISAGREES * slowest:
        return (
            f"{text}, in passes from {format_number(slowest)} to {format_number(fastest)} MB/s. "
            f"Speed here changes from moment to moment, and the files saw only {lasted} of it."
        )
    if direction == "write":
        cause = "Each new file also needs space from the filesystem, and a flush of its own"
    else:
        cause = "These files were newer, and lay elsewhere on the drive or in a cache beneath it"
    return f"{text}. {cause}. The tests also ran at different times, this one for {lasted}."


def _fit_story(direction: str, result: ExperimentResult) -> str:
    found = findings(result).where(condition=direction)
    speed = figure_of(findings(result).of(road.RATE, condition=direction))
    if first := found.get(road.FIRST_RATE):
        speed = f"{figure_of(first)} at first, and at {speed} after a fall"
    text = f"{result.title} {direction}s whole files at {speed}."
    if (outliers := found.of(road.OUTLIERS)).value:
        text += (
            f" Of {counted(outliers.estimate.n, 'file')}, {outliers.value:.0f} lay far from the "
            "line. None was dropped."
        )
    if cached := found.of(road.CACHED).value:
        text += f" {cached:.0f} came too fast to have reached the drive."
    return text + _against_one_file(result, direction)


def _fit(direction: str) -> Exhibit:
    return Exhibit(
        f"road-{direction}-fit",
        OwnChart(partial(time_against_size, direction), partial(_files, wanted=[direction])),
        partial(_lacks, direction),
        story=partial(_fit_story, direction),
    )


def _by_size(result: ExperimentResult) -> str:
    direction = "write" if "write" in road.directions(result) else road.directions(result)[0]
    medians = road.files(result, direction).groupby("size_bytes")["throughput_mb_s"].median()
    verb = "moves" if direction == "unknown" else f"{direction}s"
    gain = medians.iloc[-1] / medians.iloc[0]
    return f"{result.title} {verb} its largest files {faster(gain)} than its smallest."


def _by_time(result: ExperimentResult) -> str:
    lasted = format_duration(road.files(result, "write").eval("started_s + seconds").max())
    if fell := findings(result).get(road.FALL_OFF_AT, condition="write"):
        fall = percent(1 - findings(result).of(road.LATE_OVER_EARLY).value)
        return f"{result.title} slows by {fall} after {figure_of(fell)} of {lasted}."
    return f"{result.title} shows no lasting drop in {lasted} of writing."


def _total(tag: str, write: Callable[[float], str], quoted: str) -> Callable[[Findings], str]:
    """A column for a row's files, with the article's own words for its total."""
    return lambda row: (
        write(float(row[0].tag(tag))) if row[0].tag(tag) else published.quoted(quoted)
    )


def _outliers(results: ExperimentResults) -> Content:
    views, parts = [], []
    for result in results:
        every = _files(result)
        marked = every[every["outlier"] | every["cached"]]
        marked = marked.sort_values("robust_residual", key=abs, ascending=False, kind="stable")
        parts.append(marked)
        cells = [
            [
                row.direction,
                format_size(row.size_bytes),
                format_duration(row.seconds),
                format_number(row.throughput_mb_s),
                format_number(abs(row.robust_residual), 2),
                "seems cached" if row.cached else "slow" if row.robust_residual > 0 else "fast",
            ]
            for row in marked.head(_MOST_LISTED).itertuples()
        ]
        columns = ["Test", "Size", "Time", "MB/s", "Deviations", "Kind"]
        table = pd.DataFrame(cells or [["no outlier", *"–" * 5]], columns=columns)
        story = (
            f"On {result.title}, {len(marked)} of {counted(len(every), 'transfer')} "
            + ("stands out" if len(marked) == 1 else "stand out")
            + (f"; the farthest {_MOST_LISTED} are listed." if len(marked) > _MOST_LISTED else ".")
        )
        views.append(View(table, result.title, result.drive_run, remarks=[story]))
    return Content(views, pd.concat(parts))


_EXHIBITS = [
    _fit("read"),
    _fit("write"),
    Exhibit("road-speed-by-size", OwnChart(speed_against_size, _files), story=_by_size),
    Exhibit(
        "road-speed-by-time",
        OwnChart(speed_against_time, partial(_files, wanted=["write"])),
        lambda result: None if road.has_write_times(result) else road.NO_WRITE_TIMES,
        story=_by_time,
    ),
    Exhibit(
        "road-rates",
        Table(
            findings.where(road.RATE, road.FIRST_RATE),
            rows={"Test": "condition"},
            with_intervals=[road.RATE, road.FIRST_RATE],
            more={
                "Files": _total("files", "{:,.0f}".format, "{road-files}"),
                "Data": _total("moved_bytes", format_size, "over {road-size} GB"),
                "Time": _total("seconds", format_duration, "under {road-time} s"),
            },
            published=[
                published.finding(f"road-{way}", road.RATE, condition=way)
                for way in road.DIRECTIONS[:2]
            ],
        ),
    ),
    Exhibit(
        "road-estimators",
        Table(findings.where(*road.RATES.values()), rows={"Test": "condition"}),
        road.why_no_slope,
    ),
    Exhibit("road-outliers", _outliers),
]


def _headlines(found: Findings) -> Iterator[Headline]:
    for way in ("read", "write"):
        rates = found.where(road.RATE, condition=way)
        shape = "" if any(each.basis == "imported" for each in rates) else ", 1 MiB, depth 1"
        yield Headline(f"Whole-file {way}{shape}", rates)


_NOTE = "The table does not say when each file was timed, or whether caches were bypassed."

ANALYSIS = Analysis(
    findings,
    _method,
    _EXHIBITS,
    claims=road.CLAIMS,
    headlines=_headlines,
    imports=Imports(_NOTE, file_times=True),
)
