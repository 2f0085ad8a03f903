"""Several drives' logs of random writes in one chart."""

import pandas as pd

from drivelab.analysis.exhibit import Content, Exhibit, View, colour_of, why_alone
from drivelab.charts.lines import Curve, line_chart, thinned
from drivelab.experiments.consistency.findings import runs
from drivelab.results.study import ExperimentResult, labelled, stacked


def _draw(results: list[ExperimentResult]) -> Content:
    curves, data = [], []
    for result in results:
        run = runs(result)[0]
        time_s, iops = thinned(run.time_s, run.iops)
        curves.append(Curve(result.title, colour_of(result.drive_run), time_s, iops))
        points = pd.DataFrame({"time_s": time_s, "iops": iops})
        data.append(labelled(points, result.drive_run, condition=run.name))
    return Content([View(line_chart(curves, "Time (s)", "Random writes (IOPS)"))], stacked(data))


TOGETHER = Exhibit(
    "consistency-together",
    "All the drives together",
    "4 KiB random writes at depth 32, with each drive's default spare area. Long logs are averaged "
    "down to 400 points, which hides brief stalls; each drive's own chart shows them.",
    _draw,
    lambda result: why_alone(result, lambda each: bool(runs(each))),
)
