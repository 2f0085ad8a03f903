"""From a step to the job file, variables and options that make fio carry it out."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from string import Template

from drivelab.drives.machine import Machine
from drivelab.fio.options import SYNCHRONOUS_ENGINES, checked
from drivelab.fio.results.model import JobResults
from drivelab.fio.run import accepted_results, why_rejected
from drivelab.plans.replay import requests_of
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING, Files, Fio, JobSection, OwnJob, Replay
from drivelab.plans.workload import Extent
from drivelab.store.records import Launch
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB

MOST_LOGGED_TRANSFERS = 50_000
"""Beyond this, progress is logged for each interval instead of for each transfer."""
PATTERN_SUFFIX = ".pattern"
_OF_THE_PROGRAM = ("--filename", "--output-format", "--readonly")
_PAGE, _STAMPED_BYTES = 4 * KIB, 128 * KIB
# Dense about the 99th, whose interval ends at the nearest ones.
_PERCENTILES = "1:5:50:90:95:97:98:98.5:98.8:98.95:99:99.05:99.2:99.4:99.5:99.7:99.9:99.95:99.99"
LAST_FILE, LAST_BYTES = "last", 4096


@dataclass(frozen=True)
class Context:
    """What every kind of step needs to know in order to launch fio."""

    machine: Machine
    output: Path
    """The start of the names of fio's files."""
    direct: bool
    is_slow: bool = False
    """A slow drive gets fresh data for each block. A repeated block compresses by 8%."""
    flushing_engine: str = "psync"


def workload(step: Fio, target: str, context: Context, file_options: Sequence[str] = ()) -> Launch:
    machine, output, seed = context.machine, context.output, context.machine.seed()
    direction = {100: "read", 0: "write"}.get(step.read_percent, "rw")
    is_made = step.read_percent < 100 and step.compressible_percent < REPEATING
    is_stamped = step.block_bytes >= _STAMPED_BYTES and not context.is_slow
    one_at_a_time = context.flushing_engine if step.flush or step.sync_each else "psync"
    variables = {
        "RW": ("rand" if step.pattern == "random" else "") + direction,
        "READ_PERCENT": step.read_percent,
        "BLOCK": step.block_bytes,
        "DEPTH": step.depth,
        "WORKERS": step.workers,
        "ENGINE": one_at_a_time if step.depth == 1 else machine.queueing_engine(),
        "DIRECT": int(context.direct and not step.buffered),
        "OFFSET": step.offset_bytes,
        "SPAN": step.worker_span_bytes,
        "LIMIT": (step.most_bytes or 0) // step.workers,
        "RUNTIME": f"{round((step.seconds or 0) * 1000)}ms",
        "TIME_BASED": int(step.most_bytes is None),
        "REFILL": int(is_made and not is_stamped),
        "ZEROS": int(step.compressible_percent == REPEATING),
        "FLUSH": int(step.flush),
        "SEED": seed,
    }
    output_format = "json+" if step.histogram else "json"
    options = [f"--filename={target}", f"--output-format={output_format}", *file_options]
    options.append(f"--percentile_list={_PERCENTILES}")
    if step.read_percent == 100:
        options.append("--readonly")
    if step.arrivals:
        options += ["--rate_iops={},{}".format(*step.arrivals), "--rate_process=poisson"]
    if step.sync_each:
        # On macOS only fio's fsync empties the drive's own cache.
        options.append("--fsync=1" if machine.is_macos else "--fdatasync=1")
    if is_made and is_stamped and machine.takes_long_patterns():
        share = step.compressible_percent
        options.append(_pattern_option(step.name, step.block_bytes, share, seed, output))
    elif is_made and step.compressible_percent:
        options += [
            f"--buffer_compress_percentage={step.compressible_percent}",
            f"--buffer_compress_chunk={_PAGE}",
        ]
    transfers = (step.most_bytes or inf) / step.block_bytes
    if step.log == "progress" and transfers <= MOST_LOGGED_TRANSFERS:
        options += [f"--write_lat_log={output}", "--log_offset=1", "--log_issue_time=1"]
    elif step.is_pass:
        # Of fio's logs, only that of histograms counts requests exactly, and at no cost.
        options += [f"--write_hist_log={output.with_name(step.name)}", "--log_hist_coarseness=6"]
        options.append(f"--log_hist_msec={step.pass_interval_ms}")
    elif step.log:
        window = round(step.log_interval_s * 1000)
        # fio logs at the shortest of these windows.
        options += [f"--write_bw_log={output}", f"--log_avg_msec={window}", f"--bwavgtime={window}"]
    text = {name: str(value) for name, value in variables.items()}
    return Launch(job=f"{step.pattern}.fio", variables=text, options=options)


def _pattern_option(
    name: str, block_bytes: int, compressible_percent: int, seed: int, output: Path
) -> str:
    """Writes one random block beside the output; every page ends in its share of zeros.

    fio's own buffer will not do: from some seeds it compresses by a tenth, for the whole run.
    """
    chance, kept = random.Random(seed), _PAGE * (100 - compressible_percent) // 100
    pages = range(-(-block_bytes // _PAGE))
    pattern = output.with_name(f"{name}{PATTERN_SUFFIX}")
    pattern.write_bytes(b"".join(chance.randbytes(kept).ljust(_PAGE, b"\0") for _ in pages))
    return f"--buffer_pattern='{pattern}'"


def together(names: list[str], launches: list[Launch]) -> str:
    """One job file that runs these one after another, each under its name."""
    lines = []
    for name, launch in zip(names, launches, strict=True):
        text = Template((shipped.JOBS / launch.job).read_text("utf-8")).substitute(launch.variables)
        own = [each[2:] for each in launch.options if not each.startswith(_OF_THE_PROGRAM)]
        usual = [line for line in text.splitlines() if line and line[0] not in ";["]
        lines += [f"[{name}]", "stonewall", *own, *usual, ""]
    return "\n".join(lines)


def whole_files(step: Files, context: Context) -> Launch:
    options = ["--output-format=json", f"--write_lat_log={context.output}"]
    writes = step.direction == "write"
    return _scripted("files.fio", _script(step), step.block_bytes, options, context, writes=writes)


def replay(step: Replay, target: str, context: Context) -> Launch:
    requests, writes = requests_of(step), bool(step.written_bytes)
    # On macOS only fio's fsync empties the drive's own cache.
    flush = "sync" if context.machine.is_macos else "datasync"
    actions = ["add", "open", *(each.replace("sync", flush) for each in requests)]
    actions += [f"{flush} 0 0", "close"] if writes else ["close"]
    lines = [f"{target} {action}" for action in actions]
    largest = max(int(each.rpartition(" ")[2]) for each in requests)
    options = ["--output-format=json+"]
    return _scripted("replay.fio", lines, largest, options, context, writes=writes)


def _scripted(
    job: str, lines: list[str], block: int, options: list[str], context: Context, *, writes: bool
) -> Launch:
    """A launch in which fio follows a script, which is written beside the output."""
    output, seed = context.output, context.machine.seed()
    script = output.with_name(f"{output.name}.iolog")
    script.write_text("\n".join(["fio version 2 iolog", *lines, ""]))
    variables = {"SCRIPT": script, "BLOCK": block, "DIRECT": int(context.direct), "SEED": seed}
    variables["ENGINE"] = context.flushing_engine if writes else "psync"
    variables["REFILL"] = int(writes and context.is_slow)
    if writes and not context.is_slow:
        options = [*options, _pattern_option(output.name, block, INCOMPRESSIBLE, seed, output)]
    return Launch(job=job, variables={n: str(v) for n, v in variables.items()}, options=options)


def _script(step: Files) -> list[str]:
    # A file's time runs to the start of the next, so one small transfer follows the last.
    last = LAST_FILE if step.direction == "write" else next(iter(step.sizes_bytes))
    files = [*step.sizes_bytes.items(), (last, LAST_BYTES)]
    lines = [f"{name} add" for name in dict(files)]
    for name, size in files:
        lines.append(f"{name} open")
        lines += [
            f"{name} {step.direction} {offset} {min(step.block_bytes, size - offset)}"
            for offset in range(0, size, step.block_bytes)
        ]
        if step.direction == "write":
            lines.append(f"{name} sync 0 0")
        lines.append(f"{name} close")
    return lines


_GLOBAL = ["[global]", "thread", "allow_file_create=0", "group_reporting", "randseed=${SEED}"]


def has_cached_writes(section: JobSection, machine: Machine) -> bool:
    """Whether the system caches its writes for their size, even with direct I/O."""
    extent = Extent(section.options)
    return bool(extent.write_share) and any(map(machine.caches_writes_of, extent.blocks_bytes))


def adapted_job(step: OwnJob, context: Context, *, hidden_cache: bool = False) -> OwnJob:
    """Writes that pass through a cache are flushed, and the flush is timed."""
    machine, flushing_engine = context.machine, context.flushing_engine

    def adapted(section: JobSection) -> JobSection:
        options = dict(section.options)
        if not context.direct or options.get("direct") != "1":
            options["direct"] = "0"
        cached = options["direct"] == "0" or hidden_cache or has_cached_writes(section, machine)
        if cached and Extent(options).write_share:
            options["end_fsync"] = "1"
        is_plain = options.get("ioengine", "psync") in SYNCHRONOUS_ENGINES
        if flushing_engine != "psync" and is_plain and Extent(options).write_share:
            options |= {"ioengine": flushing_engine, "iodepth": "1"}
        return section.replace(options=options)

    return step.replace(sections=list(map(adapted, step.sections)))


def job_text(step: OwnJob) -> str:
    """Checks everything again, since a stored plan is a file that anyone can edit."""
    lines = list(_GLOBAL)
    for number, section in enumerate(step.sections, 1):
        try:
            options = dict(checked(name, value) for name, value in section.options.items())
            extent = Extent(options)
            if not extent.starts_bytes[-1] < extent.end_bytes <= step.span_bytes:
                raise ValueError("the job does not lie inside its span")
        except ValueError as error:
            raise DrivelabError(f"The stored plan is damaged ({error}). Use `redo`.") from None
        window = str(extent.log_interval_ms)
        # fio logs at the shortest of these windows.
        options |= dict.fromkeys(["log_avg_msec", "bwavgtime", "iopsavgtime"], window)
        lines += ["", f"[job{number}]", "new_group"]
        lines += [f"{name}={value}" for name, value in options.items()]
        lines.append(f"write_bw_log=${{OUTPUT}}-{number}")
    return "\n".join(lines) + "\n"


def _why_rejected(step: OwnJob, results: JobResults) -> str | None:
    if len(results.jobs) != len(step.sections):
        return f"it reported {len(results.jobs)} jobs, not {len(step.sections)}"
    for section, job in zip(step.sections, results.jobs, strict=True):
        extent = Extent(section.options)
        least_bytes, blocks = extent.most_bytes, extent.blocks_bytes
        slack_bytes = blocks[-1] * extent.depth * extent.workers
        if least_bytes and len(blocks) > 1:
            # Blocks of several sizes do not fit a range exactly, on any pass.
            margin = slack_bytes + least_bytes // 10
            least_bytes, slack_bytes = max(least_bytes - margin, 1), 2 * margin
        fault = why_rejected(
            replace(results, jobs=[job]),
            most_bytes=least_bytes,
            seconds=extent.runtime_s,
            slack_bytes=slack_bytes,
        )
        if fault:
            return f"in {section.name!r}, {fault}"
    return None


def run_own_job(step: OwnJob, target: Path, output: Path, machine: Machine) -> Launch:
    """Leaves the job as run, its results and its logs beside `output`."""
    job, report = (output.with_name(f"{output.name}.{suffix}") for suffix in ("fio", "json"))
    job.write_text(job_text(step), encoding="utf-8")
    options = [f"--filename={target.name}", "--output-format=json+"]
    if all(each.options.get("rw", "read").endswith("read") for each in step.sections):
        options.append("--readonly")
    variables = {"SEED": str(machine.seed()), "OUTPUT": str(output)}
    arguments = [*options, f"--output={report}", str(job)]
    ran = machine.run_fio(arguments, target.parent, variables)
    remedy = "Change the job: on macOS, for one, `ioengine` must be psync or posixaio"
    accepted_results(ran, report, partial(_why_rejected, step), remedy)
    return Launch(job=job.name, variables=variables, options=options)
