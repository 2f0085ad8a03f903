"""Write amplification against spare area: by formula, by simulation and as drives report it."""

from functools import cache
from itertools import cycle

import numpy as np
import pandas as pd

from drivelab.analysis.exhibit import Background, Content, View
from drivelab.analysis.forms.base import findings_data
from drivelab.analysis.looks import MARKERS, colour_of
from drivelab.charts.lines import Level, LineChart, Look, Panel, XAxis, line
from drivelab.charts.style import INK, MUTED
from drivelab.emulator.simulation import simulate_amplification
from drivelab.experiments.consistency.findings import AMPLIFICATION, findings
from drivelab.results.study import Study, stacked
from drivelab.stats.amplification import desnoyers_greedy, lambert

_PAGES_PER_BLOCK = 64
_SIMULATED = (0.07, 0.15, 0.3, 0.5)
_simulated = cache(simulate_amplification)


def _curve(study: Study) -> Content:
    reported = {
        result: own
        for result in study.results("consistency")
        if (own := findings(result).where(AMPLIFICATION).having("spare_percent"))
    }
    points = [each for own in reported.values() for each in own]
    widest = max([0.5, *(float(each.tag("spare_percent")) / 100 for each in points)])
    spares = np.arange(0.05, min(widest + 0.03, 0.995), 0.005).round(3).tolist()
    greedy = {spare: desnoyers_greedy(spare, _PAGES_PER_BLOCK) for spare in spares}
    oldest = {spare: lambert(spare) for spare in spares}
    simulated = {spare: _simulated(spare, _PAGES_PER_BLOCK) for spare in _SIMULATED}
    lines, curves = [], []
    for series, curve, look in [
        ("Formula: emptiest block first", greedy, Look(INK)),
        ("Formula: oldest block first", oldest, Look(MUTED, ":")),
        ("Simulation", simulated, Look(INK, "", is_ring=True)),
    ]:
        x, y = [100 * spare for spare in curve], list(curve.values())
        lines.append(line(series, look, x, y))
        whose = {"drive": "", "run": "", "basis": "modelled", "condition": series}
        curves.append(pd.DataFrame(whose | {"spare_percent": x, AMPLIFICATION.column: y}))
    for (result, own), marker in zip(reported.items(), cycle(MARKERS)):
        x, y = [float(each.tag("spare_percent")) for each in own], [each.value for each in own]
        lines.append(line(result.title, Look(colour_of(result.drive_run), " ", marker), x, y))
    panel = Panel("Flash writes ÷ host writes", lines, levels=[Level("No extra writes", 1)])
    chart = LineChart([panel], XAxis("Spare area (% of all flash)"), subtitle="Lower is better.")
    view = View(chart, extra_bases=["modelled", *(each.drive_run.basis for each in reported)])
    return Content([view], stacked([*curves, findings_data(points)]))


CURVE = Background("air-amplification-curve", _curve)
