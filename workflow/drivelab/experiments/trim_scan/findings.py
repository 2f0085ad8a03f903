"""Sequential speed in each state, and the share of fresh speed that TRIM brings back."""

from collections.abc import Iterator
from functools import cache
from math import inf

import numpy as np
import pandas as pd

from drivelab.analysis.claims import Claim, Effect
from drivelab.analysis.findings import computed_once
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.passes import mean_speed, speed_ratio
from drivelab.analysis.phrases import percent
from drivelab.analysis.speed_curve import SpeedCurve
from drivelab.experiments.trim_scan.plan import FRESH, STATES, TRIMMED, WORN
from drivelab.plans.plan import Target
from drivelab.plans.wear import covers_drive
from drivelab.results.findings import Better, Finding, Metric
from drivelab.results.study import ExperimentResult
from drivelab.stats.aligned import aligned_ratio
from drivelab.stats.arrays import Floats
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import Flag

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
    if not covers_drive(Target(result.setup.facts), result.measurements()["span_bytes"].max()):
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
