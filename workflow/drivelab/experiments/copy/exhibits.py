"""The table of copy times."""

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, Exhibit, View
from drivelab.analysis.phrases import amount, counted, percent
from drivelab.experiments.copy import findings as found
from drivelab.study.model import Trial
from drivelab.units import MB, format_number

_FIGURES = {
    "size_mb": ("Size (MB)", 3),
    "seconds": ("Transfer time (s)", 4),
    "throughput_mb_s": ("Average rate (MB/s)", 4),
    "synthetic_mb_s": ("Synthetic write (MB/s)", 4),
    "source_mb_s": ("Source alone (MB/s)", 4),
}


def method(trial: Trial) -> str:
    rounds = counted(len(trial.measurements(measurement="copy")), "round")
    size = f"{format_number(found.size_bytes(trial) / MB)} MB"
    what = "incompressible data held in memory" if found.from_memory(trial) else "the chosen file"
    return (
        f"In each of {rounds}, {size} of {what} is read by itself, and then copied to a new file, "
        "past the cache and with the final flush timed. For comparison fio writes as much to "
        "another, in incompressible blocks of 128 KiB. The two take turns to go first."
    )


def _own_row(trial: Trial) -> dict[str, object]:
    rate = found.rate(trial, "copy")
    return {
        **trial.subject.keys,
        "size_mb": found.size_bytes(trial) / MB,
        "seconds": found.seconds(trial).value,
        "throughput_mb_s": rate.value,
        "low_mb_s": rate.low,
        "high_mb_s": rate.high,
        "rounds": rate.n,
        "synthetic_mb_s": found.rate(trial, "synthetic").value,
        "source_mb_s": found.rate(trial, "source").value,
        "flags": ";".join(sorted(found.copy_flags(trial))),
    }


def _published_rows() -> list[dict[str, object]]:
    size_mb = published.value("air-copy-size")
    times = published.rows("air-copy-toshiba-time", "air-copy-samsung-time")
    return [
        {"drive": row.drive, "basis": row.basis, "source": row.source, "size_mb": size_mb}
        | {"seconds": row.value, "throughput_mb_s": size_mb / row.value}
        for row in times.itertuples()
    ]


def _remark(trial: Trial) -> str:
    sentences = [
        f"{trial.subject.title}: copied at {amount(found.rate(trial, 'copy'), 'MB/s')}, or "
        f"{amount(found.over_synthetic(trial), 'times')} the synthetic speed."
    ]
    if limit := found.source_limit(trial):
        sentences.append(limit)
    if found.is_compressible(trial):
        share = percent(found.compressed_share(trial))
        sentences.append(
            f"The source compresses to {share} of its size, which flatters some drives."
        )
    return " ".join(sentences)


def _table(trials: list[Trial]) -> Content:
    theirs = _published_rows()
    data = pd.DataFrame([*map(_own_row, trials), *theirs])
    titles = [trial.subject.title for trial in trials]
    table = pd.DataFrame({"Drive": titles + [f"{row['drive']} (published)" for row in theirs]})
    for column, (heading, digits) in _FIGURES.items():
        table[heading] = [format_number(value, digits) for value in data[column]]
    return Content(
        [View(table)],
        data,
        [_remark(trial) for trial in trials],
        "A film, copied from two striped SSDs, ran at about the speed of the incompressible test. "
        "It took nearly twice as long on the drive that compresses.",
        ["published"],
    )


EXHIBITS = [
    Exhibit(
        "air-copy",
        "Copying a large file",
        "Times are means over the rounds, and a rate is the size over that time. A copy says "
        "little about the drive unless its source is clearly faster.",
        _table,
    )
]
