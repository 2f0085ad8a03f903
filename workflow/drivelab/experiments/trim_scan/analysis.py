"""Speed against position, in the manner of HD Tach."""

from collections.abc import Iterator

import numpy as np

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import OverTime, Trace, XScale
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import (
    percent,
)
from drivelab.analysis.remarks import effects
from drivelab.experiments.trim_scan.findings import (
    CLAIMS,
    DIRECTIONS,
    findings,
    pace,
    share_of_fresh,
    states,
)
from drivelab.experiments.trim_scan.plan import FRESH, TRIMMED, WORN, Parameters
from drivelab.results.study import ExperimentResult
from drivelab.values.flags import Flag
from drivelab.values.units import MB, format_duration, format_size

_SHORTEST_STRETCH_S = 0.1


def _span_bytes(result: ExperimentResult) -> float:
    return float(result.measurements()["span_bytes"].max())


def _method(result: ExperimentResult) -> str:
    p = result.parameters(Parameters)
    wear = ("up to " if p.write_limit else "") + format_duration(p.wear_time)
    text = (
        f"A span of {format_size(_span_bytes(result))} is written and read in order, in 128 KiB "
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


def _scans(result: ExperimentResult) -> Iterator[Trace]:
    fastest_mb_s = result.measurements(workload="scan")["throughput_mb_s"].max()
    shortest_s = _span_bytes(result) / MB / fastest_mb_s
    stretches = int(np.clip(shortest_s / _SHORTEST_STRETCH_S, 16, 200))
    names = {TRIMMED: "after TRIM", FRESH: _before_wear(result), WORN: "worn"}
    for direction in DIRECTIONS:
        for state in [each for each in names if each in states(result)]:
            paces = pace(result, state, direction, stretches)
            middles = (np.arange(len(paces)) + 0.5) / len(paces) * _span_bytes(result)
            yield Trace(THROUGHPUT, middles, 1 / paces, names[state], panel=direction)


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
