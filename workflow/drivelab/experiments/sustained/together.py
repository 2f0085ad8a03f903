"""Several drives' long writes in one chart."""

import numpy as np
import pandas as pd

from drivelab.analysis.course import Course
from drivelab.analysis.exhibit import Content, Exhibit, View, colour_of, why_alone
from drivelab.charts.lines import Curve, line_chart
from drivelab.experiments.sustained.plan import FIRST
from drivelab.results.study import ExperimentResult, labelled, stacked
from drivelab.units import GB, MB


def _progress(result: ExperimentResult) -> pd.DataFrame:
    return result.table("progress", measurement=FIRST)


def _draw(results: list[ExperimentResult]) -> Content:
    curves, data = [], []
    for result in results:
        course = Course.of(_progress(result))
        ends_s, speeds = course.thinned()
        written = np.interp(ends_s, course.time_s, course.done_mb) * MB
        curves.append(Curve(result.title, colour_of(result.drive_run), written / GB, speeds))
        points = pd.DataFrame({"written_bytes": written, "throughput_mb_s": speeds})
        data.append(labelled(points, result.drive_run))
    return Content([View(line_chart(curves, "Written (GB)", "Write speed (MB/s)"))], stacked(data))


TOGETHER = Exhibit(
    "sustained-together",
    "All the drives together",
    "The first write of each drive, against the amount written, so that a fall shows the size of "
    "a cache.",
    _draw,
    lambda result: why_alone(result, lambda each: len(_progress(each)) > 1),
)
