"""The method, and the exhibits in the article's order."""

from collections.abc import Iterator

from drivelab.analysis.phrases import counted, listed
from drivelab.experiments.hybrid import everyday, speeds, synthetic
from drivelab.experiments.hybrid.plan import Parameters
from drivelab.study.model import Trial
from drivelab.units import format_duration, format_size


def _size(trial: Trial, measurement: str, column: str = "moved_bytes") -> str | None:
    rows = trial.measurements(measurement=measurement)
    return format_size(rows[column].max()) if len(rows) else None


def _tasks(trial: Trial, p: Parameters) -> Iterator[str]:
    if size := _size(trial, "buffer-rested"):
        yield f"a new file of {size}"
    if size := _size(trial, "copy-unread"):
        yield f"two copies of {size}"
    if photos := len(trial.table("files", measurement="export-1")):
        yield f"{counted(p.repeats, 'export')} of {counted(photos, 'photo')}"
    if size := _size(trial, "launch-1", "span_bytes"):
        yield (
            f"{counted(p.repeats, 'launch', 'launches')}, each {counted(p.launch_reads, 'read')} "
            f"scattered over a newly installed application of {size}"
        )


def method(trial: Trial) -> str:
    p, sentences = Parameters.model_validate(trial.protocol.parameters), []
    if span := _size(trial, "fill"):
        sentences.append(f"A span of {span} is filled in order, 128 KiB at a time.")
    if hot_span := _size(trial, "hot-1", "span_bytes"):
        states = ", then ".join(speeds.states(trial))
        sentences.append(
            f"With the volume {states}, 4 KiB random writes at depth 16 "
            f"cover the whole span, then its first {hot_span} in {p.passes} passes of "
            f"{format_duration(p.pass_time)}, with rests of {format_duration(p.rest)}."
        )
    if sentences and p.rounds > 1:
        sentences.append(f"There are {p.rounds} such rounds.")
    if tasks := list(_tasks(trial, p)):
        filled = len(trial.measurements(condition="tasks", measurement="ballast"))
        full = "given ballast" if trial.protocol.facts.kind == "folder" else "over 70% full"
        state = full if filled else "not filled first"
        sentences.append(f"The everyday tasks, on a volume {state}, are {listed(tasks)}.")
    return " ".join(sentences)


EXHIBITS = [*synthetic.EXHIBITS, *everyday.EXHIBITS]
