"""From a step to the job file, variables and options that make fio carry it out."""

from pathlib import Path

from drivelab.fio.engines import queueing_engine
from drivelab.plans.steps import Files, Fio
from drivelab.store.records import Launch

MOST_LOGGED_TRANSFERS = 50_000
"""Beyond this, progress is logged for each interval instead of for each transfer."""
LAST_FILE, LAST_BYTES = "last", 4096


def workload(step: Fio, target: str, *, direct: bool, seed: int, output: Path) -> Launch:
    direction = {100: "read", 0: "write"}.get(step.read_percent, "rw")
    variables = {
        "RW": ("rand" if step.pattern == "random" else "") + direction,
        "READ_PERCENT": step.read_percent,
        "BLOCK": step.block_bytes,
        "DEPTH": step.depth,
        "WORKERS": step.workers,
        "ENGINE": "psync" if step.depth == 1 else queueing_engine(),
        "DIRECT": int(direct),
        "OFFSET": step.offset_bytes,
        "SPAN": step.span_bytes,
        "LIMIT": (step.most_bytes or 0) // step.workers,
        "RUNTIME": f"{round((step.seconds or 0) * 1000)}ms",
        "TIME_BASED": int(step.most_bytes is None),
        "COMPRESSIBLE": step.compressible_percent,
        "FLUSH": int(step.flush),
        "SEED": seed,
    }
    options = [f"--filename={target}", f"--output-format=json{'+' * step.histogram}"]
    if step.read_percent == 100:
        options.append("--readonly")
    transfers = (step.most_bytes or float("inf")) / step.block_bytes
    if step.log == "progress" and transfers <= MOST_LOGGED_TRANSFERS:
        options += [f"--write_lat_log={output}", "--log_offset=1", "--log_issue_time=1"]
    elif step.log:
        window = round(step.log_interval_s * 1000)
        # fio logs at the shortest of these windows.
        options += [f"--write_bw_log={output}", f"--log_avg_msec={window}", f"--bwavgtime={window}"]
    text = {name: str(value) for name, value in variables.items()}
    return Launch(job=f"{step.pattern}.fio", variables=text, options=options)


def replay(step: Files, *, direct: bool, seed: int, output: Path) -> Launch:
    """Also writes the script to be replayed, beside the output."""
    script = output.with_name(f"{output.name}.iolog")
    script.write_text("\n".join(_script(step)) + "\n")
    variables = {"SCRIPT": script, "BLOCK": step.block_bytes, "DIRECT": int(direct), "SEED": seed}
    options = ["--output-format=json", f"--write_lat_log={output}"]
    text = {name: str(value) for name, value in variables.items()}
    return Launch(job="files.fio", variables=text, options=options)


def _script(step: Files) -> list[str]:
    # A file's time runs to the start of the next, so one small transfer follows the last.
    last = LAST_FILE if step.direction == "write" else next(iter(step.sizes_bytes))
    files = [*step.sizes_bytes.items(), (last, LAST_BYTES)]
    lines = ["fio version 2 iolog", *(f"{name} add" for name in dict(files))]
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
