"""Sets `rated` beside long passes of bare fio, and measures the pipeline's own load.

    ./run python benchmarks/harness.py --folder scratch [--runs N]
    sudo ./run python benchmarks/harness.py [--runs N]

Without a folder it makes a loop device in memory. Exits 1 if the interval stays over 2% from 1.
"""

import argparse
import ctypes
import json
import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import product
from pathlib import Path

import numpy as np
import psutil

from drivelab.drives.linux.inventory import inspect_device
from drivelab.fio.results.json import read_results
from drivelab.fio.run import queueing_engine
from drivelab.stats.intervals import mean_of_runs

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from rig import study_of, values

MARGIN, MOST_LOAD, BARE_S = 0.02, 0.02, 5
PIDFD_OPEN = 434
FIO = shutil.which("fio") or "fio"
# Written by hand, and not from drivelab's job files, so that a mistake in those shows too.
BARE_ROWS = {
    "seq1m-q8t1": "--rw={direction} --bs=1m --iodepth=8 --ioengine={engine}",
    "seq1m-q1t1": "--rw={direction} --bs=1m --ioengine=psync",
    "rnd4k-q32t1": "--rw=rand{direction} --bs=4k --iodepth=32 --ioengine={engine} --refill_buffers",
    "rnd4k-q1t1": "--rw=rand{direction} --bs=4k --ioengine=psync --refill_buffers",
}
BARE = "--thread --direct=1 --time_based --end_fsync=1 --norandommap --randrepeat=0"

type Drive = dict[str, str]


@contextmanager
def loop_device() -> Iterator[Drive]:
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as image:
        image.truncate(64 * 2**20)
        attach = ["losetup", "--find", "--show", image.name]
        device = subprocess.run(attach, capture_output=True, text=True, check=True).stdout.strip()
        try:
            yield {"device": device, "destroy": inspect_device(Path(device)).identity}
        finally:
            subprocess.run(["losetup", "--detach", device], check=True)


@contextmanager
def pipeline_on(folder: Path, drive: Drive, run: str) -> Iterator[subprocess.Popen[bytes]]:
    settings = {
        "run": run,
        "drives": [{"name": "d", **drive}],
        "experiments": {"rated": {"nvme_rows": False}},
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    options = ["--configfile", "settings.json", "--config", f"confirm={run}"]
    command = [sys.executable, "-m", "drivelab", "run", "results/receipts/d.json", *options]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stderr=quiet, start_new_session=True) as pipeline:
        try:
            yield pipeline
        finally:
            if pipeline.poll() is None:
                os.killpg(pipeline.pid, signal.SIGKILL)


def speeds(report: Path) -> dict[str, float]:
    jobs = read_results(report).jobs
    return {job.name: way.bandwidth_bytes_per_s for job in jobs for way in job.directions.values()}


def hold_timed_tests(folder: Path) -> None:
    """Put a `fio` on the path that stops itself before each lead-in, until it is continued."""
    stop = "case $* in */lead-in-*) kill -STOP $$; esac"
    (folder / "fio").write_text(f'#!/bin/sh\n{stop}\nexec {shlex.quote(FIO)} "$@"\n')
    (folder / "fio").chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


def next_held(pipeline: subprocess.Popen[bytes]) -> psutil.Process | None:
    while pipeline.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(pipeline.pid).children(recursive=True):
                if child.name() == "fio" and child.status() == psutil.STATUS_STOPPED:
                    return child
        time.sleep(0.05)
    return None


def let_finish(held: psutil.Process) -> None:
    # Polling would be a load of its own, and conda's Python lacks os.pidfd_open.
    with os.fdopen(ctypes.CDLL(None).syscall(PIDFD_OPEN, held.pid, 0)) as ending:
        held.resume()
        select.select([ending], [], [])


def run_pair(held: psutil.Process, group: int, output: Path, *, bare_first: bool) -> None:
    """Speed wanders within minutes, so the bare passes come right beside the pipeline's."""
    (target,) = [word for word in held.cmdline() if word.startswith("--filename=")]
    kind = "seq" if "lead-in-seq" in " ".join(held.cmdline()) else "rnd"
    options = [target, *BARE.split(), f"--runtime={BARE_S}", "--output-format=json"]
    for direction, (name, row) in product(("read", "write"), BARE_ROWS.items()):
        if name.startswith(kind):
            options += [f"--name={name}-{direction}", "--stonewall"]
            options += row.format(direction=direction, engine=queueing_engine()).split()
    folder = held.cwd()
    if not bare_first:
        let_finish(held)
    os.killpg(group, signal.SIGSTOP)
    try:
        # Like the pipeline, since Linux shares out the processor by session.
        command = [FIO, f"--output={output}", *options]
        subprocess.run(command, cwd=folder, check=True, start_new_session=True)
    finally:
        os.killpg(group, signal.SIGCONT)
    if bare_first:
        let_finish(held)


def log_ratios(folder: Path, drive: Drive, number: int) -> list[float]:
    """For the large requests and for the small, the mean over the rows of log(pipeline / bare)."""
    bare = []
    with pipeline_on(folder, drive, f"run-{number}") as pipeline:
        while held := next_held(pipeline):
            run_pair(held, pipeline.pid, folder / "bare", bare_first=number % 2 == 0)
            bare.append(speeds(folder / "bare"))
    if pipeline.returncode or len(bare) != 2:
        sys.exit("The pipeline failed, or some of its rounds went unseen.")
    study = study_of(
        folder, run=f"run-{number}", drives=[{"name": "d", **drive}], stored="data/raw"
    )
    ours = {
        condition.lower().replace(" ", "-"): value * 1e6
        for (condition, metric), value in values(study.results()[0]).items()
        if metric == "throughput"
    }
    return [float(np.mean([np.log(ours[name] / own[name]) for name in own])) for own in bare]


def load_while_fio_runs(process: subprocess.Popen[bytes]) -> float:
    """In cores, for Snakemake and the measuring process together."""
    pipeline = psutil.Process(process.pid)
    busy_s = watched_s = 0.0
    last = None
    while process.poll() is None:
        try:
            family = [pipeline, *pipeline.children(recursive=True)]
            fio = [each.pid for each in family if each.name() == "fio"]
            total_s = sum(sum(each.cpu_times()[:2]) for each in family if each.pid not in fio)
        except psutil.Error:
            continue
        now = time.monotonic()
        if last and fio and last[0] == fio:
            busy_s, watched_s = busy_s + total_s - last[1], watched_s + now - last[2]
        last = fio, total_s, now
        time.sleep(0.5)
    return busy_s / watched_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4, help="of about 90 s each")
    parser.add_argument("--folder", type=Path, help="on the drive to be measured")
    given = parser.parse_args()
    target = (
        nullcontext({"folder": str(given.folder.absolute())}) if given.folder else loop_device()
    )
    pairs: list[float] = []
    with tempfile.TemporaryDirectory() as name, target as drive:
        with pipeline_on(Path(name), drive, "load") as pipeline:
            load = load_while_fio_runs(pipeline)
        print(f"The harness uses {load:.2%} of a core while fio runs", flush=True)
        hold_timed_tests(Path(name))
        for number in range(given.runs):
            pairs += log_ratios(Path(name), drive, number)
            ratio = mean_of_runs(pairs).exp()
            interval = f"{ratio.low:.3f} to {ratio.high:.3f}"
            print(f"{ratio.n} pairs: pipeline / bare = {ratio.value:.3f} ({interval})", flush=True)
    return 0 if ratio.high > 1 - MARGIN and ratio.low < 1 + MARGIN and load < MOST_LOAD else 1


if __name__ == "__main__":
    sys.exit(main())
