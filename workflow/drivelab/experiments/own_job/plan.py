"""A user's own job file, run from a filled span for each combination of the swept values."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from drivelab.fio.job_file import BLOCK_OPTIONS, Section, parse
from drivelab.fio.options import ALIASES, SYNCHRONOUS_ENGINES, checked, seconds
from drivelab.plans.plan import Condition, Experiment, Plan, Target, fill, in_turn
from drivelab.plans.steps import Erase, JobSection, OwnJob
from drivelab.plans.workload import Extent, workload_of
from drivelab.values.schema import Size, Strict
from drivelab.values.units import GIB, KIB, MIB, align_down, format_size

_DATA_OPTIONS = ("refill_buffers", "zero_buffers", "buffer_pattern", "buffer_compress_percentage")


def _ranges_overlap(sections: Sequence[JobSection]) -> bool:
    extents = [Extent(each.options) for each in sections]
    ranges = sorted((at, at + each.size_bytes) for each in extents for at in each.starts_bytes)
    return any(start < end for (_, end), (start, _) in pairwise(ranges))


def changes(written: Sequence[Section], sections: Sequence[JobSection]) -> Iterator[str]:
    if _ranges_overlap(sections):
        yield (
            "The workers share one range of the span, where fio would give each a file of its "
            "own, so the job covers less of the drive. `offset` and `offset_increment` set them "
            "apart."
        )
    for given, section in zip(written, sections, strict=True):
        for name in sorted(given.left_out):
            yield f"`{name}` is left out, so that every request is timed. That may cost some speed."
        for name in ("size", "io_size"):
            is_bytes = given.options.get(name, "").strip("0").isdecimal()
            if is_bytes and given.options[name] != section.options[name]:
                yield f"`{name}` is rounded down to whole blocks."
        is_buffered = section.options.get("direct") != "1"
        is_flushed = given.options.get("end_fsync") == "1"
        if is_buffered and Extent(section.options).write_share and not is_flushed:
            yield "Buffered writes end with a flush (`end_fsync`), which counts in their time."


def overwritten(sections: Sequence[Section], swept: Iterable[str]) -> Iterator[str]:
    """A fault for each swept option in which the sections differ, as the sweep would hide that."""
    for name in swept:
        if len({each.options.get(ALIASES.get(name, name)) for each in sections}) > 1:
            yield (
                f"The sweep replaces `{name}` in every section, though they differ in it. To sweep "
                f"one alone, write `{sections[0].name}.{name}`."
            )


def cautions(sections: Sequence[JobSection]) -> Iterator[str]:
    for section in sections:
        extent, options = Extent(section.options), section.options
        if extent.write_share and all(options.get(name, "0") == "0" for name in _DATA_OPTIONS):
            yield (
                "Writes send fio's default data, which flatters a drive that compresses. "
                "`refill_buffers=1` makes it incompressible."
            )
        if extent.depth > 1 and options.get("ioengine", "psync") in SYNCHRONOUS_ENGINES:
            yield f"The engine of {section.name} stays at depth 1, whatever its `iodepth`."
        apart = options.get("offset_increment", "0") != "0"
        if workload_of(options).pattern == "sequential" and extent.workers > 1 and not apart:
            yield "Sequential workers that share a range repeat each other."


_PLACES = ("offset", "offset_increment", "size")


def _is_set(section: Section, option: str) -> bool:
    return section.options.get(option, "0") not in ("0", "0us", "0%")


def is_relative(section: Section) -> bool:
    """Whether the job leaves it to the target to say where it ends."""
    shares = any(section.options.get(name, "").endswith("%") for name in _PLACES)
    return shares or not _is_set(section, "size")


def _conflicts(section: Section) -> Iterator[str]:
    timed, options = _is_set(section, "time_based"), section.options
    if timed and not _is_set(section, "runtime") and "runtime" not in section.refused:
        yield section.fault("time_based", "would never end; add a `runtime`")
    if _is_set(section, "runtime") and seconds(options["runtime"]) < 0.01:
        yield section.fault("runtime", "is too short to be timed; use 10ms or more")
    if _is_set(section, "ramp_time") and not timed and "time_based" not in section.refused:
        yield section.fault("ramp_time", "leaves the bytes uncounted; add `time_based`")
    if _is_set(section, "io_size") and options.get("loops", "1") != "1":
        yield section.fault("loops", "is ambiguous beside `io_size`; keep one of them")
    if {"ba", "percentage_random"} <= options.keys():
        yield section.fault("ba", "lets `percentage_random` run past the range; keep one of them")
    if _is_set(section, "direct") and any(size % 512 for size in Extent(options).blocks_bytes):
        option = next(name for name in ("bssplit", "bsrange", "bs") if name in options)
        yield section.fault(option, "is not aligned; with `direct`, use a multiple of 512 bytes")


def placed(section: Section, span_bytes: int) -> tuple[JobSection, list[str]]:
    """A section with offsets and sizes in whole blocks, and its faults. `%` is of the span."""
    options, faults = dict(section.options), list(_conflicts(section))
    for name in _PLACES:
        if options.get(name, "").endswith("%"):
            options[name] = str(align_down(span_bytes * int(options[name][:-1]) / 100, 4 * KIB))
        if name != "size" and int(options.get(name, 0)) % 512:
            faults.append(section.fault(name, "is not aligned; use a multiple of 512 bytes"))
    if not section.refused & {*_PLACES, "bs", "bsrange", "bssplit"}:
        faults += _fit_to_blocks(section, options, span_bytes)
    return JobSection(name=section.name, options=options), faults


def _fit_to_blocks(section: Section, options: dict[str, str], span_bytes: int) -> Iterator[str]:
    """Sets the sizes in `options`, and gives the faults."""
    extent = Extent(options)
    blocks = extent.blocks_bytes
    # fio lets a fixed block that does not divide the range run over its end.
    unit = math.lcm(*blocks) if "bs" in options else blocks[0]
    least = max(unit, blocks[-1])
    if not _is_set(section, "size"):
        options["size"] = str(span_bytes - extent.starts_bytes[-1])
        if int(options["size"]) < least:
            option = "offset" if extent.starts_bytes[-1] else "size"
            yield section.fault(option, "leaves no room in the span; set `size`, or raise `span`")
            return
    for name in ["size", "io_size"] if _is_set(section, "io_size") else ["size"]:
        if int(options[name]) < least:
            yield section.fault(name, "is less than one block; raise it, or use smaller blocks")
        options[name] = str(align_down(int(options[name]), unit))
    if is_relative(section) and Extent(options).end_bytes > span_bytes:
        yield section.fault("size", "reaches past the end of the span; lower it, or raise `span`")


_MOST_COMBINATIONS = 256


def _as_list(given: object) -> object:
    values = given if isinstance(given, list) else [given]
    return [int(value) if isinstance(value, bool) else value for value in values]


def _by_section(sweep: object) -> object:
    """`{reader: {bs: [4k]}}` is the same as `{reader.bs: [4k]}`."""
    if not isinstance(sweep, dict):
        return sweep
    flat: dict[str, object] = {}
    for name, given in sweep.items():
        scoped = isinstance(given, dict)
        flat |= {f"{name}.{each}": given[each] for each in given} if scoped else {name: given}
    return flat


type Values = Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1)]


class Parameters(Strict):
    job: str
    job_text: str
    """The file's content, put here as the settings are read."""
    sweep: Annotated[dict[str, Values], BeforeValidator(_by_section)] = {}
    """By option, or by `SECTION.option` for one section alone."""
    span: Size = 8 * GIB
    """The size of a job that gives none, and the base of any percentage."""
    rounds: int = Field(default=1, ge=1, le=100)

    @model_validator(mode="after")
    def _passes(self) -> Self:
        combinations, faults = self.combinations()
        for _, sections in combinations:
            faults += (fault for section in sections for fault in placed(section, self.span)[1])
        if faults := list(dict.fromkeys(faults)):
            listed = "".join(f"\n    {fault}" for fault in faults)
            raise ValueError(faults[0] if len(faults) == 1 else f"{len(faults)} faults:{listed}")
        return self

    def combinations(self) -> tuple[list[tuple[str, list[Section]]], list[str]]:
        """Each as the user wrote it, with the jobs that it gives; and the faults found so far."""
        sections, faults = parse(self.job, self.job_text)
        axes = []
        for key, values in self.sweep.items():
            scope, _, name = key.rpartition(".")
            if scope and scope not in (known := [each.name for each in sections]):
                faults.append(f"sweep: the job has no section {scope!r}; use {' or '.join(known)}")
            axis = {}
            for value in values:
                try:
                    axis[scope, *checked(name, value)] = f"{key}={value}"
                except ValueError as error:
                    faults.append(f"sweep: {error}")
            axes += [axis] if axis else []
        swept = [next(iter(axis))[:2] for axis in axes]
        for section in sections:
            own = ["bs" if n in BLOCK_OPTIONS else n for s, n in swept if s in ("", section.name)]
            if len(set(own)) < len(own):
                faults.append("sweep: two entries set the same thing; keep one")
        if (count := math.prod(map(len, self.sweep.values()))) > _MOST_COMBINATIONS:
            faults.append(f"sweep: {count:,} combinations are too many; keep to 256")
        found = []
        every = itertools.product(*(axis.items() for axis in axes))
        for chosen in itertools.islice(every, _MOST_COMBINATIONS):
            jobs = [
                each.setting({n: v for (s, n, v), _ in chosen if s in ("", each.name)}, "sweep")
                for each in sections
            ]
            found.append((" ".join(text for _, text in chosen), jobs))
        return found, faults


def _misfit(sections: list[JobSection], span: int, target: Target) -> str | None:
    sector = target.facts.block_bytes
    for section in sections:
        extent = Extent(section.options)
        if extent.end_bytes > span:
            return (
                f"The job reaches {format_size(extent.end_bytes)} into the drive, which can lend "
                f"{format_size(span)}. Lower its `size` or `offset`."
            )
        others = [int(section.options.get(n, 0)) for n in ("offset", "offset_increment", "ba")]
        unaligned = any(size % sector for size in [*extent.blocks_bytes, *others])
        if unaligned and section.options.get("direct") == "1":
            return f"Direct I/O here needs blocks and offsets in multiples of {sector} bytes."
    return None


def plan(p: Parameters, target: Target) -> Plan:
    combinations, usual = p.combinations()[0], target.span(p.span)
    points = []
    for label, jobs in combinations:
        sections, faults = zip(*(placed(job, usual) for job in jobs), strict=True)
        if fault := next(itertools.chain(*faults), None):
            return Plan(unavailable=f"The drive can lend only {format_size(usual)}, so in {fault}.")
        points.append((label, list(sections)))
    every = [section for _, sections in points for section in sections]
    reach = max(Extent(section.options).end_bytes for section in every)
    span = target.span(-(-reach // MIB) * MIB)
    if reason := _misfit(every, span, target):
        return Plan(unavailable=reason)
    notes = (
        note
        for (_, written), (_, sections) in zip(combinations, points, strict=True)
        for note in [*changes(written, sections), *cautions(sections)]
    )
    departures = list(dict.fromkeys(notes))
    departures += overwritten(parse(p.job, p.job_text)[0], p.sweep)
    if any(is_relative(section) for _, jobs in combinations for section in jobs):
        departures.insert(0, f"A span of {format_size(usual)} stands for the job's whole target.")
    conditions = [
        Condition(
            name=f"round-{number}-point-{place}",
            tags={"round": number},
            steps=[
                Erase(),
                fill(span),
                OwnJob(name="job", tags={"sweep": label}, sections=sections, span_bytes=span),
            ],
        )
        for number in range(1, p.rounds + 1)
        for place, (label, sections) in in_turn(list(enumerate(points, 1)), number)
    ]
    return Plan(conditions=conditions, departures=departures)


EXPERIMENT = Experiment(
    name="own-job",
    order=120,
    parameters=Parameters,
    scales={"quick": {"span": "1GiB"}, "smoke": {"span": "8MiB"}},
    plan=plan,
    tags=["round", "sweep"],
    by_default=False,
)
