"""Exhibits of the fill, the random writes and the members' activity."""

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.exhibit import Content, Exhibit, View, bars_of
from drivelab.analysis.findings import exact
from drivelab.analysis.phrases import amount, counted, listed
from drivelab.charts.bars import Group, bar_chart
from drivelab.experiments.hybrid import charts, members, speeds
from drivelab.experiments.hybrid.findings import lacks_fill, left_out, mean_speed
from drivelab.experiments.hybrid.hand_over import format_mb
from drivelab.stats.intervals import Estimate
from drivelab.study.model import Trial, labelled, stacked
from drivelab.units import format_number, format_size

FUSION = "Fusion Drive 1 TB"


def quoted(key: str) -> str:
    return f"{published.value(f'fusion-{key}'):g}"


def columns(estimate: Estimate, name: str, unit: str) -> dict[str, float]:
    ends = {f"low_{unit}": estimate.low, f"high_{unit}": estimate.high}
    return {f"{name}_{unit}": estimate.value, **ends, "n": estimate.n}


def progress_data(trials: list[Trial], *measurements: str) -> pd.DataFrame:
    kept = ["condition", "measurement", "time_s", "done_bytes", "throughput_mb_s"]
    return stacked(
        labelled(trial.table("progress", measurement=name).reindex(columns=kept), trial.subject)
        for trial in trials
        for name in measurements
    )


def _fill_remark(trial: Trial) -> str:
    if found := speeds.hand_over_in(trial, "fill"):
        return (
            f"{trial.subject.title}: the first {format_mb(found.at_mb.value)} went at "
            f"{amount(found.fast_mb_s, 'MB/s')}, and the next at {amount(found.slow_mb_s, 'MB/s')}."
        )
    size = format_size(trial.measurements(measurement="fill")["moved_bytes"].max())
    return (
        f"{trial.subject.title}: no second tier was found in {size}, written at "
        f"{amount(mean_speed(trial, 'fill'), 'MB/s')} with the final flush."
    )


def _fill(trials: list[Trial]) -> Content:
    views = []
    for trial in trials:
        runs = speeds.transfers(trial, "fill")
        lines = {f"Each of {len(runs)} fills" if len(runs) > 1 else "": runs}
        figure = charts.course(trial, "Written", lines, speeds.hand_over_in(trial, "fill"))
        views.append(View(figure, trial.subject.title, trial.subject))
    return Content(
        views,
        progress_data(trials, "fill"),
        [_fill_remark(trial) for trial in trials],
        f"The SSD took the first {quoted('hand-over')} GB at {quoted('fast-speed')} MB/s. The hard "
        f"disk then began at {quoted('slow-speed-low')} to {quoted('slow-speed-high')} MB/s.",
    )


def _watched(trial: Trial) -> dict[str, str]:
    """The first round of each state, where it lasted for several readings."""
    rows = trial.measurements(round=1)
    first = zip(rows["state"], rows["condition"], strict=True) if len(rows) else ()
    names = {**dict(first), "everyday tasks": "tasks"}
    return {tab: name for tab, name in names.items() if len(members.activity(trial, name)) > 2}


def _lacks_counters(trial: Trial) -> str | None:
    if members.has_counters(trial):
        return None
    return "No fast and slow members were found. If the volume has them, name them in `members`."


def _lacks_activity(trial: Trial) -> str | None:
    brief = "The test ended too soon for the members to be watched. Use a larger `scale`."
    return _lacks_counters(trial) or (None if _watched(trial) else brief)


def _access_remark(trial: Trial) -> str:
    ratios = {state: members.access_ratio(trial, state) for state in speeds.states(trial)}
    known = [f"{amount(ratio)} when {state}" for state, ratio in ratios.items() if ratio.n]
    if not known:
        return f"{trial.subject.title}: the fast member saw no whole-span random writes."
    return (
        f"{trial.subject.title}: in whole-span random writes, the slow member's requests for each "
        f"of the fast one's were {listed(known)}."
    )


def _members(trials: list[Trial]) -> Content:
    watched = [
        (trial, f"{trial.subject.title}: {state}", name)
        for trial in trials
        for state, name in _watched(trial).items()
    ]
    return Content(
        [
            View(charts.activity(trial, name, tab), tab, trial.subject)
            for trial, tab, name in watched
        ],
        stacked(
            labelled(members.activity(trial, name), trial.subject) for trial, _, name in watched
        ),
        [_access_remark(trial) for trial in trials],
        "Data began to move as soon as the writes stopped. At 80% full, the hard disk took about "
        f"{quoted('access-ratio')} random writes for each of the SSD's.",
    )


def _lacks_random(trial: Trial) -> str | None:
    return None if speeds.states(trial) else left_out("random")


def _full_span(trials: list[Trial]) -> Content:
    found = {
        trial: {
            each: speeds.random_speed(trial, each, "full-span") for each in speeds.states(trial)
        }
        for trial in trials
    }
    groups = [bars_of(trial, bars) for trial, bars in found.items()]
    groups.append(Group(FUSION, None, {"empty": exact(published.value("fusion-full-span"))}))
    data = pd.DataFrame(
        {**trial.subject.keys, "state": state, **columns(speed, "throughput", "mb_s")}
        for trial, bars in found.items()
        for state, speed in bars.items()
    )
    return Content(
        [View(bar_chart(groups, "4 KiB random write, depth 16 (MB/s)"))],
        stacked([data, published.rows("fusion-full-span")]),
        [
            f"{trial.subject.title}: "
            + listed(f"{amount(speed, 'MB/s')} when {state}" for state, speed in bars.items())
            + "."
            for trial, bars in found.items()
        ],
        f"About {quoted('full-span')} MB/s: most addresses lay on the hard disk, which set the "
        "pace.",
        ["published"],
    )


def _hot_remark(trial: Trial) -> str:
    gains = {state: speeds.hot_gain(trial, state) for state in speeds.states(trial)}
    said = listed(
        f"{amount(gain, 'times the first')} when {state}" for state, gain in gains.items()
    )
    return f"{trial.subject.title}: the last pass ran at {said}."


def _hot_span(trials: list[Trial]) -> Content:
    data = pd.DataFrame(
        {
            **trial.subject.keys,
            "state": state,
            "pass": number,
            **columns(speeds.random_speed(trial, state, name), "mean", "mb_s"),
            "minimum_mb_s": speeds.logged(trial, state, name).min(),
            "peak_mb_s": speeds.logged(trial, state, name).max(),
        }
        for trial in trials
        for state in speeds.states(trial)
        for number, name in enumerate(speeds.passes(trial), 1)
    )
    return Content(
        [View(charts.hot_passes(trial), trial.subject.title, trial.subject) for trial in trials],
        data,
        [_hot_remark(trial) for trial in trials],
        f"The first pass ran at {quoted('hot-1-low')} to {quoted('hot-1-high')} MB/s and the "
        f"second at {quoted('hot-2')}. The third peaked at {quoted('hot-3-peak')}, with a minimum "
        f"of {quoted('hot-3-minimum')}. At 80% full, these speeds never came back.",
    )


def _lacks_migration(trial: Trial) -> str | None:
    still = "No data moved between the members while the volume rested. Try a longer `rest`."
    return _lacks_counters(trial) or (None if members.migrations(trial) else still)


def _granularity(trials: list[Trial]) -> Content:
    groups, rows, remarks = [], [], []
    for trial in trials:
        moves = members.migrations(trial)
        sizes = {direction: members.migration_size(rests) for direction, rests in moves.items()}
        groups.append(bars_of(trial, sizes))
        rows += [
            {**trial.subject.keys, "direction": direction, **rests.sum().to_dict()}
            | columns(sizes[direction], "size", "kib")
            for direction, rests in moves.items()
        ]
        said = listed(
            f"{direction} moved {format_size(rests['moved_bytes'].sum())} in "
            f"{counted(int(rests['transfers'].sum()), 'transfer')} of "
            f"{format_number(sizes[direction].value)} KiB"
            for direction, rests in moves.items()
        )
        remarks.append(f"{trial.subject.title}: {said}.")
    groups.append(Group(FUSION, None, {"": exact(published.value("fusion-migration"))}))
    return Content(
        [View(bar_chart(groups, "Mean size of a transfer at rest (KiB)"))],
        stacked([pd.DataFrame(rows), published.rows("fusion-migration")]),
        remarks,
        f"Data moved in blocks of {quoted('migration')} KB, not as whole files.",
        ["published"],
    )


EXHIBITS = [
    Exhibit(
        "fusion-fill",
        "Filling the volume",
        "Sequential write speed against the amount written. A dashed line marks a lasting drop, "
        "where a slower tier takes over. An SSD's own write cache shows in the same way.",
        _fill,
        lacks_fill,
    ),
    Exhibit(
        "fusion-members",
        "What each member does",
        "Reads and writes on each member, from its own counters. The test sends nothing in the "
        "grey bands, so traffic on both members there is data changing tier.",
        _members,
        _lacks_activity,
    ),
    Exhibit(
        "fusion-full-span",
        "Random writes over the whole span",
        "Longer is better. The thin line is the 95% interval. As in the article, an empty volume "
        "holds nothing but the test's own fill.",
        _full_span,
        _lacks_random,
    ),
    Exhibit(
        "fusion-hot-span",
        "Random writes to a hot span",
        "Passes over the same small span, with a rest before each. A volume that promotes busy "
        "data climbs from left to right. Numbers are means; lines run from the slowest logged "
        "interval to the fastest.",
        _hot_span,
        _lacks_random,
    ),
    Exhibit(
        "fusion-granularity",
        "The size of a migration",
        "The slow member's bytes over its requests, in rests when data changed tier. Promotion "
        "moves data to the fast member, and demotion away from it.",
        _granularity,
        _lacks_migration,
    ),
]
