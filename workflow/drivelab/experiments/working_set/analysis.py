"""One curve: speed against the span that is read."""

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Curves
from drivelab.analysis.metrics import IOPS
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import figure_of
from drivelab.experiments.working_set.findings import KNEE, about_dram, findings
from drivelab.experiments.working_set.plan import Parameters
from drivelab.results.study import ExperimentResult
from drivelab.values.units import format_duration, format_size
from drivelab.values.words import counted


def _method(result: ExperimentResult) -> str:
    p, speeds = result.parameters(Parameters), findings(result).where(IOPS)
    rounds = counted(speeds[0].estimate.n, "round")
    return (
        f"A span of {speeds[-1].condition} is filled. In {rounds}, its first "
        f"{speeds[0].condition} and then ever more of it are read at random, 4 KiB at a time, for "
        f"{format_duration(p.time)} each. Every other round runs backwards."
    )


def _story(result: ExperimentResult) -> str:
    speeds, knee = findings(result).where(IOPS), findings(result).get(KNEE)
    ends = " to ".join(f"{figure_of(e)} over {e.condition}" for e in (speeds[0], speeds[-1]))
    fall = (
        f"slows once the span passes {format_size(knee.value)}" if knee else "shows no clear fall"
    )
    return f"{result.title} {fall}, going from {ends}. {about_dram(result)}"


_SPEED = Exhibit(
    "working-set-speed",
    Curves(
        findings.where(IOPS),
        x="span_bytes",
        x_label="Span that is read",
        point="over {}",
        x_text=format_size,
        spacing="log",
        subtitle="4 KiB random reads, depth 1",
    ),
    "It needs two spans. Raise `working-set.span`, or lower its `smallest`.",
    story=_story,
)

ANALYSIS = Analysis(findings, _method, [_SPEED])
