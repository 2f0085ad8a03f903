"""Speed against the span that is read, and what a fall suggests about the drive's cache."""

from collections.abc import Iterator

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Curves
from drivelab.analysis.metrics import IOPS, LATENCY
from drivelab.analysis.model import Analysis
from drivelab.analysis.passes import mean_latency, mean_speed, speed_ratio, usual_flags
from drivelab.analysis.phrases import figure_of
from drivelab.experiments.working_set.plan import TELLING_SPAN_BYTES, Parameters
from drivelab.results.findings import Better, Finding, Metric, flags_of
from drivelab.results.study import ExperimentResult
from drivelab.values.flags import Flag
from drivelab.values.units import GIB, format_duration, format_size
from drivelab.values.words import counted

RELATIVE = Metric("relative-speed", "ratio", words="Speed against the smallest span")
KNEE = Metric("knee", "bytes", Better.HIGHER, "Largest span at full speed")

_FALLEN, _LEVEL = 0.9, 0.85
_LARGEST_BUFFER_BYTES = GIB
_SLOWEST_FLASH_US = 1000
_OTHER_CAUSES = {
    Flag.VIRTUAL_DISK: "the disk is virtual, and its host has caches",
    Flag.NETWORK: "the folder is on a network",
    Flag.MEMORY_BACKED: "the folder lives in memory",
    Flag.RAID: "the volume spans several drives",
    Flag.HIDDEN_CACHE: "a cache lies above the drive",
    Flag.BUFFERED: "reads passed through the computer's cache",
    Flag.CACHE_SUSPECTED: "a cache seems to have served some reads",
    Flag.CPU_BOUND: "the processor set the speed",
    Flag.BUSY_MACHINE: "the machine was busy",
}


def _has_fallen(relative: Finding) -> bool:
    return relative.value < _FALLEN and relative.estimate.high < 1


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    by_span = list(result.measurements(pattern="random").groupby("span_bytes"))
    relatives = []
    for span, passes in by_span:
        name, flags, tags = format_size(span), usual_flags(passes), {"span_bytes": int(span)}
        speed = result.finding(name, IOPS, mean_speed(passes, "iops"), flags, **tags)
        yield speed.from_rows(passes.index)
        yield result.finding(name, LATENCY, mean_latency(passes), flags, **tags)
        ratio = speed_ratio(passes, by_span[0][1])
        relatives.append(result.finding(name, RELATIVE, ratio, flags, **tags))
    yield from relatives[1:]
    # A dip that larger spans recover from is no knee.
    last = next(each for each in reversed(relatives) if not _has_fallen(each))
    if last is not relatives[-1]:
        yield result.finding("reads", KNEE, float(last.tag("span_bytes")), flags_of(relatives))


def _other_cause(result: ExperimentResult) -> str | None:
    facts, found = result.setup.facts, findings(result)
    if facts.tiering:
        return "the volume has a fast and a slow tier"
    if result.drive_run.record.caps:
        return "the volume is capped"
    if found.where(LATENCY)[-1].value > _SLOWEST_FLASH_US:
        return "reads are as slow as a hard disk's, whose head travels further in a larger span"
    if causes := [text for flag, text in _OTHER_CAUSES.items() if flag in flags_of(found)]:
        return causes[0]
    is_seen = facts.link or facts.kind == "emulated"
    return None if is_seen else "it is not known what kind of drive lies beneath"


def about_dram(result: ExperimentResult) -> str:
    found = findings(result)
    knee, largest = found.get(KNEE), found.where(IOPS)[-1]
    if cause := _other_cause(result):
        return f"That says nothing about DRAM, since {cause}."
    if knee and knee.value < _LARGEST_BUFFER_BYTES:
        return "So small a span may fit a cache in the drive, so that says nothing about DRAM."
    if knee:
        return "That suggests a drive with no DRAM, or too little for its whole map."
    if float(largest.tag("span_bytes")) < TELLING_SPAN_BYTES:
        needed = format_size(TELLING_SPAN_BYTES)
        return f"It takes a span of {needed} to tell whether the drive has DRAM."
    relative = found.get(RELATIVE, condition=largest.condition)
    if relative and relative.estimate.low > _LEVEL:
        return "That suggests a drive with DRAM for its map."
    return "The rounds are too few, or differ too much, to tell whether the drive has DRAM."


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
