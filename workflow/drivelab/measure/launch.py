"""From a step to the job file, variables and options that make fio carry it out."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from string import Template

from drivelab.drives.machine import Machine
from drivelab.plans.replay import requests_of
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING, Files, Fio, Replay
from drivelab.store.records import Launch
from drivelab.system import shipped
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
