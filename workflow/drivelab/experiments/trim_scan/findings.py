"""Sequential speed in each state, and the share of fresh speed that TRIM brings back."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from drivelab.analysis.claims import CLAIMS, Effect
from drivelab.analysis.findings import Finding
from drivelab.analysis.phrases import percent
from drivelab.experiments.consistency.plan import covers_drive
from drivelab.experiments.trim_scan.plan import FRESH, STATES, TRIMMED, WORN
from drivelab.flags import Flag
from drivelab.plans.plan import Target
from drivelab.stats.aligned import aligned_ratio
from drivelab.stats.arrays import Floats
from drivelab.stats.intervals import Estimate, mean_of_runs, paired_ratio
from drivelab.study.model import Trial

DIRECTIONS = ("write", "read")
_STRETCHES = 48


def states(trial: Trial) -> list[str]:
    return [state for state in STATES if len(trial.measurements(state=state))]


def _rows(trial: Trial, state: str, direction: str) -> pd.DataFrame:
    return trial.measurements(state=state, direction=direction).sort_values("round")


@cache
def pace(trial: Trial, state: str, direction: str, stretches: int = _STRETCHES) -> Floats:
    """Seconds for a megabyte in equal stretches of the span; empty if nothing was logged.

    Each scan is scaled to its net speed, which leaves out the time that fio spent making data.
    """
    paces = []
    for row in _rows(trial, state, direction).to_dict("records"):
        log = trial.table("progress", condition=row["condition"], measurement=row["measurement"])
        if len(log) > 1 and log["done_bytes"].max() > 0:
            edges = np.linspace(0, log["done_bytes"].max(), stretches + 1)
            times = np.interp(edges, np.append(0, log["done_bytes"]), np.append(0, log["time_s"]))
            taken = np.diff(times)
            paces.append(taken / taken.mean() / row["net_mb_s"])
    return np.mean(paces, axis=0) if paces else np.empty(0)


def speed(trial: Trial, state: str, direction: str) -> Estimate:
    speeds, paces = _rows(trial, state, direction)["net_mb_s"], pace(trial, state, direction)
    if len(speeds) == 1 and len(paces):
        return aligned_ratio([np.ones_like(paces)], [paces], sloping=True)
    return mean_of_runs(speeds)


def share_of_fresh(trial: Trial, state: str, direction: str = "write") -> Estimate:
    now, fresh = (_rows(trial, each, direction)["net_mb_s"] for each in (state, FRESH))
    paces = [pace(trial, each, direction) for each in (FRESH, state)]
    if len(now) == 1 and all(map(len, paces)):
        return aligned_ratio(paces[:1], paces[1:], sloping=True)
    return paired_ratio(now, fresh)


def _one_round(trial: Trial) -> bool:
    return len(_rows(trial, FRESH, "write")) == 1


def findings(trial: Trial) -> Iterator[Finding]:
    within = {Flag.WITHIN_RUN} if _one_round(trial) else set()
    for direction in DIRECTIONS:
        fresh_flags = trial.flags(state=FRESH, direction=direction)
        for state in states(trial):
            name = f"{direction}, {state}"
            flags = trial.flags(state=state, direction=direction) | within
            yield Finding(name, "throughput", speed(trial, state, direction), "MB/s", flags)
            if state != FRESH:
                share = share_of_fresh(trial, state, direction)
                yield Finding(name, "share-of-fresh", share, "ratio", flags | fresh_flags)


def _trim_restores(trial: Trial) -> Effect | str:
    if TRIMMED not in states(trial):
        return trial.protocol.facts.cannot.get("trim", "No scan followed a TRIM. Run `trim-scan`.")
    if not covers_drive(Target(trial.protocol.facts), trial.measurements()["span_bytes"].max()):
        return "Only part of the drive was worn. Use `scale: review`, or `span: null`."
    worn = share_of_fresh(trial, WORN)
    if not (worn.value < CLAIMS["trim-restores"].low and worn.high < 1):
        return (
            "Wear did not clearly slow the drive, so TRIM had nothing to restore. A longer "
            "`wear_time` might slow it."
        )
    note = f"Wear had left it {percent(worn.value)} of its fresh speed."
    note += " The interval is from a single round." * _one_round(trial)
    return Effect(share_of_fresh(trial, TRIMMED), note)


EFFECTS = {"trim-restores": _trim_restores}
