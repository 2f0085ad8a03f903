"""The long write with its temperature, its stages, and recovery after rests."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

from drivelab.analysis.claims import NOT_TESTED, UNCLEAR, Question, Reply, command_with
from drivelab.analysis.exhibit import Exhibit, why_alone
from drivelab.analysis.forms import Curves, OverTime, Table, Timeline, XScale
from drivelab.analysis.metrics import TEMPERATURE, THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.phrases import decimal_size, figure_of, percent, sentence
from drivelab.charts.lines import Level
from drivelab.experiments.sustained.findings import (
    CACHE_SIZE,
    EVIDENCE,
    HIGH_SPEED,
    LOW_SPEED,
    RECOVERED_AT_LEAST,
    SPEED_AFTER,
    SPEED_AFTER_CACHE,
    SPEED_BEFORE,
    THROTTLING_TEMPERATURE,
    TIME_FOR_100_GB,
    WHOLE_WRITE,
    WRITTEN,
    Slowdown,
    began_s,
    counted_throttling,
    curve_of,
    falls,
    findings,
    probes,
    stages,
    temperatures,
)
from drivelab.experiments.sustained.plan import BLOCK_BYTES, DEPTH, FIRST, Parameters
from drivelab.plans.plan import Target
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Findings
from drivelab.results.study import ExperimentResult
from drivelab.values.units import MB, format_duration, format_number, format_size
from drivelab.values.words import listed

_LONG_WRITE_GB = 100


def _fall(found: Findings) -> str:
    first = found.where(condition="fall 1")
    before, after = format_number(first.of(SPEED_BEFORE).value), figure_of(first.of(SPEED_AFTER))
    text = f"fall from {before} to {after} after {figure_of(first.of(WRITTEN))}"
    if first.get(THROTTLING_TEMPERATURE):
        text += ", from heat"
    elif found.get(CACHE_SIZE):
        text += ", when its cache is full"
    lowest = min(found.where(SPEED_AFTER), key=lambda each: each.value)
    if lowest.condition != "fall 1":
        written = found.of(WRITTEN, condition=lowest.condition)
        text += f", and to {figure_of(lowest)} after {figure_of(written)}"
    return text


def _slows_down(result: ExperimentResult) -> Reply:
    found, is_brief = findings(result), result.setup.scale == "quick"
    writes = f"writes ({format_size(BLOCK_BYTES)}, depth {DEPTH})"
    time = found.get(TIME_FOR_100_GB)
    took = f"; 100 GB take {figure_of(time)}" if time else ""
    fall = found.get(WRITTEN, condition="fall 1")
    if fall and (time or not is_brief):
        verdict = "Yes" if fall.value < _LONG_WRITE_GB else "Only later"
        return Reply(verdict, sentence(f"{writes} {_fall(found)}{took}"), [fall])
    high, low = found.get(HIGH_SPEED), found.get(LOW_SPEED)
    if high and low and not is_brief:
        speeds = f"{format_number(high.value)} and {figure_of(low)}"
        return Reply("Yes", sentence(f"{writes} swing between {speeds}{took}"), [low])
    mean, written = (found.of(each, condition=WHOLE_WRITE) for each in (THROUGHPUT, WRITTEN))
    steady = f"{writes} average {figure_of(mean)} over {figure_of(written)}"
    if time:
        return Reply("No", sentence(f"{steady}, with no lasting fall{took}"), [mean])
    if is_brief:
        advice = f"{command_with('scale=thorough')} would tell"
        return Reply(NOT_TESTED, f"The long write was only {figure_of(written)}. {advice}.")
    return Reply(UNCLEAR, sentence(f"{steady}, which is all that time and space allowed"), [mean])


SLOWS_DOWN = Question(
    40,
    "Does it slow down over 100 GB?",
    "a write of 100 GB",
    _slows_down,
    {
        "Yes": "It slows down within a write of 100 GB.",
        "No": "It takes 100 GB without slowing down.",
        "Only later": "It takes 100 GB at full speed, and slows down only after that.",
    },
    scale="thorough",
)


_MOST_READINGS = 2000
_WORKLOAD = f"{format_size(BLOCK_BYTES)} sequential writes, depth {DEPTH}"


def _method(result: ExperimentResult) -> str:
    p, span = result.parameters(Parameters), format_size(result.span_bytes)
    text = (
        f"Up to {span} of incompressible data is written in order, in blocks of "
        f"{format_size(BLOCK_BYTES)} at depth {DEPTH}, for at most {format_duration(p.time)}."
    )
    if not p.rests:
        return text
    rests = listed(map(format_duration, sorted(set(p.rests))))
    return (
        f"{text} After each rest ({rests}) the same range is written again, for at most "
        f"{format_duration(p.probe_time)}."
    )


def _explanation(result: ExperimentResult, fall: Slowdown) -> str:
    if fall.cause == "too-brief":
        return "With under a second on one side of it, that may be only a hiccup."
    if isnan(fall.temperature_c):
        return "Without a temperature, a full cache cannot be told from throttling."
    heat = f"{fall.temperature_c:.0f} °C"
    if fall.cause == "heat":
        return f"It slowed whenever it reached about {heat}: the cause is heat."
    if fall.cause == "cache":
        cause = ", which points to a full cache" if fall is falls(result)[0] else ""
        return f"The fall, at {heat}, did not follow the temperature{cause}."
    return f"At {heat}, either heat or a full cache could be the cause. Cool it and measure again."


def _story(result: ExperimentResult) -> str:
    write, sentences = curve_of(result), []
    for fall in falls(result):
        drop, swings = fall.drop, write.cycles
        before, after = format_number(drop.before_mb_s), format_number(drop.after_mb_s)
        speeds = f"falls from {before} to {after} MB/s"
        if swings and drop.time_s == swings.from_s:
            period = format_duration(swings.period_s)
            speeds = f"begins to swing between {before} and {after} MB/s, every {period}"
        sentences.append(
            f"after {decimal_size(drop.at_mb * MB)} ({format_duration(drop.time_s)}), speed "
            f"{speeds}. {_explanation(result, fall)}"
        )
    if sentences:
        return f"On {result.title}, {' Then, '.join(sentences)}"
    size = decimal_size(write.size_mb * MB)
    text = f"{result.title} writes {size} with no lasting drop in speed."
    if counted_throttling(result):
        text += " Yet the drive reported throttling."
    if not Target(result.setup.facts).is_past_any_cache(write.size_mb * MB):
        text += " A larger cache would not have filled."
    return text


def _timeline(result: ExperimentResult) -> Iterator[Timeline]:
    """Every write, and the temperature, on the first write's clock."""
    time_s, _, speeds = curve_of(result).thinned()
    means = [Level("Mean of a stage", s.level.value, (s.start, s.end)) for s in stages(result)]
    yield Timeline(THROUGHPUT, time_s, speeds, levels=means)
    end_s = time_s[-1]
    for name, rest_s in probes(result).items():
        time_s, _, speeds = curve_of(result, name).thinned()
        woken_s = began_s(result, name) - began_s(result, FIRST)
        yield Timeline(THROUGHPUT, time_s + woken_s, speeds, rests=[(woken_s - rest_s, woken_s)])
        end_s = time_s[-1] + woken_s
    heat = temperatures(result)
    heat = heat[(heat.index >= 0) & (heat.index <= end_s)].iloc[:: len(heat) // _MOST_READINGS + 1]
    yield Timeline(replace(TEMPERATURE, words="Drive"), heat.index.to_numpy(), heat.to_numpy())


def _by_amount(result: ExperimentResult) -> list[Timeline]:
    _, done_mb, speeds = curve_of(result).thinned()
    return [Timeline(THROUGHPUT, done_mb * MB, speeds)]


def _lacks_log(result: ExperimentResult) -> str | None:
    if stages(result):
        return None
    return "The write was too brief to chart. Give `sustained` a larger `size` and `time`."


def _lacks_stages(result: ExperimentResult) -> str | None:
    return _lacks_log(result) or (None if stages(result)[1:] else "The write had only one stage.")


def _recovered(result: ExperimentResult) -> str:
    longest = findings(result).having("rest_s")[-1]
    rest = format_duration(float(longest.tag("rest_s")))
    if not longest.value:
        return f"After a rest of {rest}, {result.title} does not regain its first speed."
    size = ("at least " if longest.metric == RECOVERED_AT_LEAST else "") + figure_of(longest)
    return (
        f"After a rest of {rest}, {result.title} writes "
        f"{size} fast, or {percent(float(longest.tag('share')))} of what it did at first."
    )


def _lacks_recovery(result: ExperimentResult) -> str | None:
    if reason := _lacks_log(result):
        return reason
    if not falls(result):
        text = "Speed never dropped for good, so there was nothing to regain."
        remedy = " A larger `size` for `sustained` may find a fall."
        return text + remedy if result.setup.scaled_down else text
    if findings(result).having("rest_s"):
        return None
    return "No write after a rest was logged. Give `sustained` `rests` and a longer `probe_time`."


_EXHIBITS = [
    Exhibit(
        "sustained-together",
        OverTime(_by_amount, XScale("Written", "written_bytes"), subtitle=_WORKLOAD, together=True),
        lambda result: _lacks_log(result) or why_alone(result, stages),
        ranked_by=("over the whole write", findings.where(THROUGHPUT, condition=WHOLE_WRITE)),
    ),
    Exhibit("sustained-write", OverTime(_timeline, subtitle=_WORKLOAD), _lacks_log, story=_story),
    Exhibit(
        "sustained-stages",
        Table(
            lambda result: findings(result).where(WRITTEN, THROUGHPUT).having("stage"),
            rows={"Stage": "stage"},
            with_intervals=[THROUGHPUT],
            more={
                "Until": lambda row: format_duration(float(row[0].tag("end_s"))),
                "Cause of fall": lambda row: str(row[0].tag("cause_of_fall")),
            },
        ),
        _lacks_stages,
    ),
    Exhibit(
        "sustained-recovery",
        Curves(
            lambda result: findings(result).having("rest_s"),
            x="rest_s",
            x_label="Length of rest",
            x_text=format_duration,
            point="after {}",
            fewest_points=1,
            panels="",
            hollow=(
                lambda each: each.metric == RECOVERED_AT_LEAST,
                "At least: it ended still fast",
            ),
        ),
        _lacks_recovery,
        story=_recovered,
    ),
]


def _headlines(found: Findings) -> Iterator[Headline]:
    shape = f"{format_size(BLOCK_BYTES)}, depth {DEPTH}"
    yield Headline(f"Write cache, {shape}", found.where(CACHE_SIZE), leads=True)
    after = found.where(SPEED_AFTER_CACHE)
    yield Headline(f"Mean write after the cache, {shape}", after, leads=True)


ANALYSIS = Analysis(
    findings, _method, _EXHIBITS, evidence=EVIDENCE, headlines=_headlines, questions=[SLOWS_DOWN]
)
