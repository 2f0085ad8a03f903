"""Times `drivelab analyse --plot` beside fio-plot on a per-I/O latency log.

    ./run python benchmarks/logs.py [--skip-fio-plot] [--skip-tenfold]

Needs 2.5 GB of temporary space, and 5 GB of memory for fio-plot. Exits 1 if a target is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FIO_PLOT = "fio-plot==1.1.21"
DRIVELAB = (sys.executable, "-m", "drivelab")
# fio-plot finds a log by this pattern of name.
PREFIX = "randread-iodepth-1-numjobs-1"


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float


def cost_of(*command: str | Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, env=os.environ | {"MPLBACKEND": "Agg"}
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, peak_mb)


def median_cost(repeats: int, *command: str | Path) -> Cost:
    costs = [cost_of(*command) for _ in range(repeats)]
    return Cost(
        statistics.median(cost.cpu_s for cost in costs),
        statistics.median(cost.wall_s for cost in costs),
        max(cost.peak_mb for cost in costs),
    )


def make_log(folder: Path, lines: int) -> Path:
    folder.mkdir()
    options = {
        "name": "log",
        "ioengine": "null",
        "rw": "randread",
        "bs": 4096,
        "size": lines * 4096,
        "norandommap": 1,
        "write_lat_log": PREFIX,
        "disable_clat": 1,
        "disable_slat": 1,
        # Without this, fio holds the whole log in memory.
        "log_compression": "16m",
    }
    command = ["fio", *(f"--{name}={value}" for name, value in options.items())]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    log = folder / f"{PREFIX}_lat.1.log"
    with log.open("rb") as file:
        written = sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))
    if written != lines:
        sys.exit(f"fio logged {written:,} of {lines:,} I/Os")
    return log


def fio_plot_cost(log: Path, scratch: Path) -> Cost:
    environment = scratch / "fio-plot"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin/pip", "install", "--quiet", FIO_PLOT], check=True)
    picture = scratch / "fio-plot.png"
    cost = cost_of(
        *(environment / "bin/fio-plot", "-i", log.parent, "-T", "Latency", "-g", "-t", "lat"),
        *("-r", "randread", "-d", "1", "-n", "1", "-o", picture),
    )
    if not picture.exists():
        sys.exit("fio-plot drew nothing")
    return cost


def show(name: str, log: Path, cost: Cost) -> None:
    figures = (log.stat().st_size / 1e6, cost.cpu_s, cost.wall_s, cost.peak_mb)
    print(f"{name:<22}" + "".join(f"{figure:>10.2f}" for figure in figures), flush=True)


def report_targets(checks: Sequence[tuple[str, float, float]]) -> int:
    """Prints each figure beside its limit, and gives the exit status."""
    for name, value, limit in checks:
        print(
            f"{name:<38}{value:>8.3g}  at most {limit:<5g} {'met' if value <= limit else 'MISSED'}"
        )
    return int(any(value > limit for _, value, limit in checks))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="of drivelab; the median counts")
    parser.add_argument("--skip-fio-plot", action="store_true", help="saves about three minutes")
    parser.add_argument("--skip-tenfold", action="store_true", help="saves about three minutes")
    arguments = parser.parse_args()

    help_s = median_cost(5, *DRIVELAB, "--help").wall_s
    checks = [("drivelab --help, s", help_s, 0.3)]
    print(" " * 22 + "".join(f"{h:>10}" for h in ("log MB", "CPU s", "wall s", "peak MB")))
    with tempfile.TemporaryDirectory(prefix="drivelab-benchmark-") as name:
        scratch = Path(name)
        analyse = (*DRIVELAB, "analyse", "--plot", scratch / "drivelab.png")
        log = make_log(scratch / "once", arguments.lines)
        ours = median_cost(arguments.repeats, *analyse, log)
        show("drivelab", log, ours)
        checks.append(("peak memory, MB", ours.peak_mb, 300))
        if not arguments.skip_fio_plot:
            theirs = fio_plot_cost(log, scratch)
            show(FIO_PLOT, log, theirs)
            share = f"CPU, share of fio-plot's (1/{theirs.cpu_s / ours.cpu_s:.0f})"
            checks.append((share, ours.cpu_s / theirs.cpu_s, 1 / 50))
        if not arguments.skip_tenfold:
            log = make_log(scratch / "tenfold", 10 * arguments.lines)
            tenfold = median_cost(arguments.repeats, *analyse, log)
            show("drivelab, tenfold log", log, tenfold)
            checks.append(("tenfold log: CPU ratio", tenfold.cpu_s / ours.cpu_s, 11))
            checks.append(("tenfold log: memory ratio", tenfold.peak_mb / ours.peak_mb, 1.5))
    print()
    return report_targets(checks)


if __name__ == "__main__":
    sys.exit(main())
