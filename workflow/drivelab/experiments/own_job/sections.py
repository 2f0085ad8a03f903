"""The checks that concern several options of a job at once, and the job's place in its span."""

import math

from drivelab.fio.job_file import Section
from drivelab.fio.options import seconds
from drivelab.plans.own_job import Extent
from drivelab.plans.steps import JobSection
from drivelab.units import KIB, align_down

_PLACES = ("offset", "offset_increment", "size")


def _is_set(section: Section, option: str) -> bool:
    return section.options.get(option, "0") not in ("0", "0us", "0%")


def is_relative(section: Section) -> bool:
    """Whether the job leaves it to the target to say where it ends."""
    shares = any(section.options.get(name, "").endswith("%") for name in _PLACES)
    return shares or not _is_set(section, "size")


def _check_together(section: Section) -> None:
    timed = _is_set(section, "time_based")
    if timed and not _is_set(section, "runtime"):
        raise section.refusal("time_based", "would never end; add a `runtime`")
    if _is_set(section, "runtime") and seconds(section.options["runtime"]) < 0.01:
        raise section.refusal("runtime", "is too short to be timed; use 10ms or more")
    if _is_set(section, "ramp_time") and not timed:
        raise section.refusal("ramp_time", "leaves the bytes uncounted; add `time_based`")
    if _is_set(section, "io_size") and section.options.get("loops", "1") != "1":
        raise section.refusal("loops", "is ambiguous beside `io_size`; keep one of them")
    if {"ba", "percentage_random"} <= section.options.keys():
        raise section.refusal("ba", "lets `percentage_random` run past the range; keep one of them")


def placed(section: Section, span_bytes: int) -> JobSection:
    """With its place as byte counts, in whole blocks; percentages are of the span."""
    _check_together(section)
    options = dict(section.options)
    for name in _PLACES:
        if options.get(name, "").endswith("%"):
            options[name] = str(align_down(span_bytes * int(options[name][:-1]) / 100, 4 * KIB))
        if name != "size" and int(options.get(name, 0)) % 512:
            raise section.refusal(name, "is not aligned; use a multiple of 512 bytes")
    extent = Extent(options)
    blocks = extent.blocks_bytes
    # fio lets a fixed block that does not divide the range run over its end.
    unit = math.lcm(*blocks) if "bs" in options else blocks[0]
    least = max(unit, blocks[-1])
    if not _is_set(section, "size"):
        options["size"] = str(span_bytes - extent.last_start_bytes)
        if int(options["size"]) < least:
            option = "offset" if extent.last_start_bytes else "size"
            raise section.refusal(option, "leaves no room in the span; set `size`, or raise `span`")
    for name in ["size", *["io_size"] * _is_set(section, "io_size")]:
        if int(options[name]) < least:
            raise section.refusal(name, "is less than one block; raise it, or use smaller blocks")
        options[name] = str(align_down(int(options[name]), unit))
    if is_relative(section) and Extent(options).end_bytes > span_bytes:
        raise section.refusal("size", "reaches past the end of the span; lower it, or raise `span`")
    return JobSection(name=section.name, options=options)
