"""Sequential speed across the drive when fresh, worn and trimmed, in the manner of HD Tach."""

from collections.abc import Iterator
from functools import cache
from math import inf

import numpy as np
import pandas as pd

from drivelab.analysis.claims import Claim, Effect
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import OverTime, Timeline, XScale
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.passes import mean_speed, speed_ratio
from drivelab.analysis.phrases import effects, percent
from drivelab.analysis.speed_curve import SpeedCurve
from drivelab.experiments.trim_scan.plan import FRESH, STATES, TRIMMED, WORN, Parameters
from drivelab.plans.articles import covers_drive
from drivelab.plans.plan import Target
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import ExperimentResult
from drivelab.stats.arrays import Floats
from drivelab.stats.intervals import Estimate, aligned_ratio
from drivelab.values.flags import Flag
from drivelab.values.units import MB, format_duration, format_size

DIRECTIONS = ("write", "read")
SHARE_OF_FRESH = Metric("share-of-fresh", "ratio", Better.HIGHER)
_STRETCHES, _RESTORED, _LONG_SCAN_S = 48, 0.9, 300


def states(result: ExperimentResult) -> list[str]:
    return [state for state in STATES if len(result.measurements(state=state))]


def _rows(result: ExperimentResult, state: str, direction: str) -> pd.DataFrame:
    return result.measurements(state=state, direction=direction).sort_values("round")


@cache
def pace(
    result: ExperimentResult, state: str, direction: str, stretches: int = _STRETCHES
) -> Floats:
    """Seconds per MB in equal stretches of the span; empty if nothing was logged."""
    paces = []
    for row in _rows(result, state, direction).to_dict("records"):
        log = result.table("progress", condition=row["condition"], measurement=row["measurement"])
        if len(log) > 1 and (curve := SpeedCurve.of(log)).size_mb > 0:
            edges = np.linspace(0, curve.size_mb, stretches + 1)
            paces.append(np.diff([0, *map(curve.time_of, edges[1:])]) / np.diff(edges))
    return np.mean(paces, axis=0) if paces else np.empty(0)


def _with_scatter(measured: Estimate, above: Floats, below: Floats) -> Estimate:
    """One round's figure, which includes the flush, with an interval from the logged paces."""
    logged = aligned_ratio([above], [below], sloping=True)
    return logged.scaled(measured.value / logged.value)


def _speed(result: ExperimentResult, state: str, direction: str) -> Estimate:
    rows, paces = _rows(result, state, direction), pace(result, state, direction)
    if len(rows) == 1 and len(paces):
        return _with_scatter(mean_speed(rows), np.ones_like(paces), paces)
    return mean_speed(rows)


def _share(result: ExperimentResult, state: str, direction: str) -> Estimate:
    share = speed_ratio(_rows(result, state, direction), _rows(result, FRESH, direction))
    paces = [pace(result, each, direction) for each in (FRESH, state)]
    return _with_scatter(share, *paces) if _one_round(result) and all(map(len, paces)) else share


def _one_round(result: ExperimentResult) -> bool:
    return len(_rows(result, FRESH, "write")) == 1


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    within = {Flag.WITHIN_RUN} if _one_round(result) else set()
    for direction in DIRECTIONS:
        fresh_flags = result.flags(state=FRESH, direction=direction)
        for state in states(result):
            name = f"{direction}, {state}"
            flags = result.flags(state=state, direction=direction) | within
            speed = result.finding(name, THROUGHPUT, _speed(result, state, direction), flags)
            yield speed.from_rows(_rows(result, state, direction).index)
            if state != FRESH:
                share = _share(result, state, direction)
                yield result.finding(name, SHARE_OF_FRESH, share, flags | fresh_flags)


def share_of_fresh(result: ExperimentResult, state: str) -> Finding:
    return findings(result).of(SHARE_OF_FRESH, condition=f"write, {state}")


def _trim_restores(result: ExperimentResult) -> Effect | str:
    if TRIMMED not in states(result):
        return result.setup.facts.cannot.get("trim", "No scan followed a TRIM. Run `trim-scan`.")
    if not covers_drive(Target(result.setup.facts), result.span_bytes):
        return "Only part of the drive was worn. Use `scale: thorough`, or `span: null`."
    worn = share_of_fresh(result, WORN).estimate
    # Only the fresh scan has a cache, and that difference in shape widens the interval.
    is_long = _rows(result, WORN, "write")["seconds"].min() > _LONG_SCAN_S
    if not (worn.value < _RESTORED and (worn.high < 1 or is_long)):
        return (
            "Wear did not clearly slow the drive, so TRIM had nothing to restore. A longer "
            "`wear_time` might slow it."
        )
    note = f"Wear had left it {percent(worn.value)} of its fresh speed."
    return Effect.of(share_of_fresh(result, TRIMMED), note)


CLAIMS = [Claim("trim-restores", "neutron-trim", _trim_restores, _RESTORED, inf)]


_SHORTEST_STRETCH_S = 0.1


def _method(result: ExperimentResult) -> str:
    p = result.parameters(Parameters)
    wear = ("up to " if p.write_limit else "") + format_duration(p.wear_time)
    text = (
        f"A span of {format_size(result.span_bytes)} is written and read in order, in 128 KiB "
        f"blocks. It is worn with 4 KiB random writes for {wear}, and scanned again."
    )
    if TRIMMED in states(result):
        text += (
            " That scan itself heals a drive, so the wear is repeated before the span is trimmed "
            "and scanned a third time."
        )
    return f"{text} There are {p.rounds} rounds." if p.rounds > 1 else text


def _before_wear(result: ExperimentResult) -> str:
    return "as found" if Flag.NOT_ERASED in result.flags() else "fresh"


def _scans(result: ExperimentResult) -> Iterator[Timeline]:
    fastest_mb_s = result.measurements(workload="scan")["throughput_mb_s"].max()
    shortest_s = result.span_bytes / MB / fastest_mb_s
    stretches = int(np.clip(shortest_s / _SHORTEST_STRETCH_S, 16, 200))
    names = {TRIMMED: "after TRIM", FRESH: _before_wear(result), WORN: "worn"}
    for direction in DIRECTIONS:
        for state in [each for each in names if each in states(result)]:
            paces = pace(result, state, direction, stretches)
            middles = (np.arange(len(paces)) + 0.5) / len(paces) * result.span_bytes
            yield Timeline(THROUGHPUT, middles, 1 / paces, names[state], panel=direction)


def _story(result: ExperimentResult) -> str:
    worn, *trimmed = (share_of_fresh(result, s) for s in (WORN, TRIMMED) if s in states(result))
    text = f"On {result.title}, wear {effects({'writes': worn.estimate})}."
    if trimmed:
        text += f" After TRIM they have {percent(trimmed[0].value)} of their first speed."
    else:
        text += " No TRIM could be sent."
    drift = " With so little wear, a difference may be mere drift."
    return text + drift if result.setup.scaled_down else text


def _lacks_scans(result: ExperimentResult) -> str | None:
    logged = [len(pace(result, state, way)) for state in states(result) for way in DIRECTIONS]
    is_timed = result.measurements(workload="scan")["throughput_mb_s"].notna().all()
    if logged and all(logged) and is_timed:
        return None
    return "A scan was over too soon to be logged. Use a larger `span`."


_SCANS = Exhibit(
    "neutron-trim",
    OverTime(_scans, XScale("Position", "position_bytes"), subtitle="128 KiB sequential"),
    _lacks_scans,
    story=_story,
)

ANALYSIS = Analysis(findings, _method, [_SCANS], claims=CLAIMS)
