"""Sets results through the pipeline beside bare fio, and measures the pipeline's own load.

    sudo ./run python benchmarks/harness.py [--rounds N]

Needs root: it makes a loop device in memory. Exits 1 if a target is missed, or cannot be told.
"""

import argparse
import ctypes
import json
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from drivelab.drives.inventory import inspect_device
from drivelab.fio.results import read_results
from drivelab.stats.intervals import mean_of_runs

MARGIN, ROUNDS = 0.02, 12
PIDFD_OPEN = 434
FIO = shutil.which("fio") or "fio"
TIMED = re.compile(r"/((?:random|sequential)-\w+-\d+)\.json")


@contextmanager
def loop_device() -> Iterator[str]:
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as image:
        image.truncate(64 * 2**20)
        attach = ["losetup", "--find", "--show", image.name]
        device = subprocess.run(attach, capture_output=True, text=True, check=True).stdout.strip()
        try:
            yield device
        finally:
            subprocess.run(["losetup", "--detach", device], check=True)


@contextmanager
def pipeline_on(
    folder: Path, device: str, run: str, step: str, rounds: int
) -> Iterator[subprocess.Popen[bytes]]:
    drive = {"name": "loop", "device": device, "destroy": inspect_device(Path(device)).identity}
    times = {"random_time": step, "sequential_time": step}
    parameters = {"rounds": rounds, "span": "64MiB", "sweep": [], "write_limit": None, **times}
    settings = {"run": run, "drives": [drive], "experiments": {"patterns": parameters}}
    (folder / "settings.json").write_text(json.dumps(settings))
    options = ["--configfile", "settings.json", "--config", f"confirm={run}"]
    command = [sys.executable, "-m", "drivelab", "run", "results/receipts/loop.json", *options]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stderr=quiet, start_new_session=True) as pipeline:
        try:
            yield pipeline
        finally:
            if pipeline.poll() is None:
                os.killpg(pipeline.pid, signal.SIGKILL)


def speed(report: Path) -> float:
    (moved,) = read_results(report).jobs[0].directions.values()
    return moved.bandwidth_bytes_per_s or 0


def hold_timed_tests(folder: Path) -> None:
    """Put a `fio` on the path that stops itself before a timed test, until it is continued."""
    stop = "case $* in */random-*|*/sequential-*) kill -STOP $$; esac"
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
    """Speed wanders within seconds, so the bare run comes right beside the pipeline's."""
    options = [word for word in held.cmdline()[2:] if not word.startswith("--output=")]
    folder, variables = held.cwd(), held.environ()
    if not bare_first:
        let_finish(held)
    os.killpg(group, signal.SIGSTOP)
    subprocess.run([FIO, f"--output={output}", *options], cwd=folder, env=variables, check=True)
    os.killpg(group, signal.SIGCONT)
    if bare_first:
        let_finish(held)


def log_ratios(folder: Path, device: str, run: str) -> list[float]:
    """For each round of `patterns`, the mean over its tests of log(pipeline / bare)."""
    bare = defaultdict(list)
    with pipeline_on(folder, device, run, "300ms", ROUNDS) as pipeline:
        while held := next_held(pipeline):
            (name,) = TIMED.findall(" ".join(held.cmdline()))
            # Each test has each order in turn, and each round has half of its tests either way.
            bare_first = (len(bare[name]) // 2 + name.endswith("-0")) % 2 == 0
            run_pair(held, pipeline.pid, folder / "bare", bare_first=bare_first)
            bare[name].append(speed(folder / "bare"))
    if pipeline.returncode or {len(speeds) for speeds in bare.values()} != {ROUNDS}:
        sys.exit("The pipeline failed, or one of its tests went unseen.")
    stored = folder / "data/raw/loop" / run / "patterns"
    ratios = [
        [speed(stored / f"round-{n}/{name}.json.gz") / own for n, own in enumerate(speeds, 1)]
        for name, speeds in bare.items()
    ]
    return list(np.log(ratios).mean(axis=0))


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
    parser.add_argument("--rounds", type=int, default=240, help="at most; 14 s each")
    most = parser.parse_args().rounds
    rounds: list[float] = []
    with tempfile.TemporaryDirectory() as name, loop_device() as device:
        with pipeline_on(Path(name), device, "load", "4s", 1) as pipeline:
            load = load_while_fio_runs(pipeline)
        print(f"The harness uses {load:.2%} of a core while fio runs", flush=True)
        hold_timed_tests(Path(name))
        while True:
            rounds += log_ratios(Path(name), device, f"from-{len(rounds)}")
            ratio = mean_of_runs(rounds).exp()
            interval = f"{ratio.low:.3f} to {ratio.high:.3f}"
            print(f"{ratio.n} rounds: pipeline / bare = {ratio.value:.3f} ({interval})", flush=True)
            # Stopping by the interval's width, not its place, does not favour a pass.
            if ratio.high - ratio.low < MARGIN or len(rounds) >= most:
                break
    return 0 if ratio.low > 1 - MARGIN and ratio.high < 1 + MARGIN and load < MARGIN else 1


if __name__ == "__main__":
    sys.exit(main())
