"""Exhibits of the write buffer, the copies, the photo export and the application launch."""

import math
from functools import partial

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, Exhibit, View, bars_of
from drivelab.analysis.phrases import amount, listed, percent
from drivelab.charts.bars import bar_chart
from drivelab.experiments.hybrid import charts, members, speeds
from drivelab.experiments.hybrid.findings import larger_run, left_out, mean_speed
from drivelab.experiments.hybrid.hand_over import FEWEST_STRETCHES, format_mb
from drivelab.experiments.hybrid.plan import VIDEOS
from drivelab.experiments.hybrid.synthetic import columns, progress_data, quoted
from drivelab.stats.intervals import Estimate
from drivelab.study.model import Trial, stacked
from drivelab.units import format_size

_BUFFER_WRITES = {"buffer-rested": "After a rest", "buffer-unrested": "Straight afterwards"}


def _lacks_buffer(trial: Trial) -> str | None:
    if trial.measurements(measurement="buffer-rested").empty:
        return left_out("buffer")
    runs = speeds.transfers(trial, "buffer-rested")
    if not runs or len(runs[0].done_mb) <= FEWEST_STRETCHES:
        return "The write ended too soon to show its course. Raise `large_file`."
    return None


def _buffer_remark(trial: Trial) -> str:
    sizes = speeds.write_buffer_mb(trial)
    if not sizes:
        size = format_size(trial.measurements(measurement="buffer-rested")["moved_bytes"].max())
        text = f"no write buffer was found in {size}."
        advice = f" {larger_run(trial)}" if trial.protocol.scaled_down else ""
        return f"{trial.subject.title}: {text}{advice}"
    said = listed(
        f"{format_mb(size_mb) if size_mb else 'nothing'} {state}"
        for state, size_mb in sizes.items()
    )
    return f"{trial.subject.title}: at the fast speed it took {said}."


def _buffer(trials: list[Trial]) -> Content:
    views = []
    for trial in trials:
        lines = {label: speeds.transfers(trial, name) for name, label in _BUFFER_WRITES.items()}
        figure = charts.course(trial, "Written", lines, speeds.hand_over_in(trial, "buffer-rested"))
        views.append(View(figure, trial.subject.title, trial.subject))
    return Content(
        views,
        progress_data(trials, *_BUFFER_WRITES),
        [_buffer_remark(trial) for trial in trials],
        f"The SSD kept about {quoted('buffer')} GB free for new data. Without a rest, that fell "
        f"below {quoted('buffer-unrested')} GB.",
    )


def _lacks_copy(trial: Trial) -> str | None:
    return None if speeds.transfers(trial, "copy-unread") else left_out("copy")


def _copy_remark(trial: Trial) -> str:
    said = []
    for video, label in VIDEOS.items():
        text = f"the {label} file at {amount(mean_speed(trial, f'copy-{video}'), 'MB/s')}"
        share = members.fast_share(trial, "read_bytes", measurement=f"copy-{video}")
        said.append(
            text if math.isnan(share) else f"{text} ({percent(share)} from the fast member)"
        )
    return f"{trial.subject.title}: with the final flush, it copied {listed(said)}."


def _copy(trials: list[Trial]) -> Content:
    views = []
    for trial in trials:
        lines = {
            f"{label.capitalize()} source": speeds.transfers(trial, f"copy-{video}")
            for video, label in VIDEOS.items()
        }
        figure = charts.course(trial, "Copied", lines)
        views.append(View(figure, trial.subject.title, trial.subject))
    return Content(
        views,
        progress_data(trials, *(f"copy-{video}" for video in VIDEOS)),
        [_copy_remark(trial) for trial in trials],
        "A video was copied from SSD to SSD, then from hard disk to SSD, and once about "
        f"{quoted('buffer')} GB were done, from hard disk to hard disk. One that had never been "
        "read lay wholly on the hard disk.",
    )


def _lacks_task(task: str, trial: Trial) -> str | None:
    return left_out(task) if trial.measurements(task=task).empty else None


def _work(trial: Trial, task: str) -> str:
    return format_size(trial.measurements(task=task)["moved_bytes"].max())


def _task_remark(trial: Trial, task: str) -> str:
    text = f"{trial.subject.title}: {amount(speeds.task_time(trial, task), 's')} for "
    text += _work(trial, task)
    if isinstance(place := speeds.position(trial, task), Estimate):
        text += f", {percent(place.value)} of the way from its fast member to its slow one"
    if task == "export" and (photo := speeds.buffer_photo(trial)).n:
        photos = len(trial.table("files", measurement="export-1"))
        return f"{text}. The buffer filled at photo {photo.value:.0f} of {photos}."
    share = members.fast_share(trial, "read_bytes", task=task)
    if task == "launch" and not math.isnan(share):
        return f"{text}. The fast member served {percent(share)} of the reads."
    return f"{text}."


def _task_article(task: str) -> str:
    if task == "export":
        return (
            f"The buffer filled at photo {quoted('buffer-photo')} of {quoted('photos')}, and the "
            "time fell nearly half-way between the hard disk's and the SSD's."
        )
    return (
        f"Photoshop, lying partly on each member, launched about {quoted('launch-gain')}% faster "
        "than from the hard disk alone. The SSD took less than half of the hard disk's time."
    )


def _task(task: str, trials: list[Trial]) -> Content:
    # Times for different amounts of work must not pass for a ranking.
    same_work = len({_work(trial, task) for trial in trials}) == 1
    groups, rows = [], []
    for trial in trials:
        time, place = speeds.task_time(trial, task), speeds.position(trial, task)
        notes = [] if same_work else [f"for {_work(trial, task)}"]
        row = {**trial.subject.keys, **columns(time, "time", "s")}
        row["moved_bytes"] = trial.measurements(task=task)["moved_bytes"].max()
        row["between_members"] = place.value if isinstance(place, Estimate) else math.nan
        if task == "export" and (photo := speeds.buffer_photo(trial)).n:
            notes.append(f"buffer full at photo {photo.value:.0f}")
            row["buffer_full_at_photo"] = photo.value
        groups.append(bars_of(trial, {", ".join(notes): time}))
        rows.append(row)
    quotes = {"export": ["fusion-photos", "fusion-buffer-photo"], "launch": ["fusion-launch-gain"]}
    return Content(
        [View(bar_chart(groups, f"Time to {task} (s)", lower_is_better=True))],
        stacked([pd.DataFrame(rows), published.rows(*quotes[task])]),
        [_task_remark(trial, task) for trial in trials],
        _task_article(task),
    )


_READING = "Shorter is better. The thin line is the 95% interval of the mean over repeats."
EXHIBITS = [
    Exhibit(
        "fusion-write-buffer",
        "The write buffer",
        "Speed through a large new file, and through a second one written without a rest. What "
        "goes before a dashed line is the room that the fast tier keeps free.",
        _buffer,
        _lacks_buffer,
    ),
    Exhibit(
        "fusion-copy",
        "Copying a large file",
        "Speed through two copies within the volume. The first fifth of one source was read "
        "often beforehand. On a hybrid, speed changes as the source or the target changes tier.",
        _copy,
        _lacks_copy,
    ),
    *(
        Exhibit(f"fusion-{task}", title, _READING, partial(_task, task), partial(_lacks_task, task))
        for task, title in (("export", "Exporting photos"), ("launch", "Launching an application"))
    ),
]
