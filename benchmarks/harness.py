"""Sets results through the pipeline beside bare fio, and measures the pipeline's own load.

    sudo ./run python benchmarks/harness.py [--pairs N]

Needs root: it makes a loop device in memory. Exits 1 if a target is missed, or cannot be told.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from drivelab import shipped
from drivelab.drives.inventory import inspect_device
from drivelab.fio.results import read_results
from drivelab.stats.intervals import mean_of_runs

MARGIN = 0.02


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


def start_pipeline(folder: Path, device: str, run: str, step: str) -> subprocess.Popen[bytes]:
    drive = {"name": "loop", "device": device, "destroy": inspect_device(Path(device)).identity}
    times = {"random_time": step, "sequential_time": step}
    parameters = {"rounds": 1, "span": "64MiB", "sweep": [], "write_limit": None, **times}
    settings = {"run": run, "drives": [drive], "experiments": {"patterns": parameters}}
    (folder / "settings.json").write_text(json.dumps(settings))
    options = ["--configfile", "settings.json", "--config", f"confirm={run}"]
    command = [sys.executable, "-m", "drivelab", "run", "results/receipts/loop.json", *options]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)


def speed(report: Path) -> float:
    (moved,) = read_results(report).jobs[0].directions.values()
    return moved.bandwidth_bytes_per_s or 0


def log_ratios(folder: Path, device: str, run: str) -> dict[str, float]:
    """One round through the pipeline, then the same fio commands by themselves."""
    if start_pipeline(folder, device, run, "500ms").wait():
        sys.exit("The pipeline failed.")
    stored = folder / "data/raw/loop" / run / "patterns/round-1"
    records: list[dict[str, Any]] = json.loads((stored / "manifest.json").read_text())["steps"]
    subprocess.run(["blkdiscard", device], check=True)
    ratios = {}
    for record in records:
        if launch := record["launch"]:
            bare = [*launch["options"], f"--output={folder / 'bare'}", shipped.JOBS / launch["job"]]
            variables = os.environ | launch["variables"]
            subprocess.run(["fio", *bare], cwd=Path(device).parent, env=variables, check=True)
            if record["step"]["tags"]:
                name = record["step"]["name"]
                ratios[name] = np.log(speed(stored / f"{name}.json.gz") / speed(folder / "bare"))
    return ratios


def load_while_fio_runs(folder: Path, device: str) -> float:
    """In cores, for Snakemake and the measuring process together."""
    pipeline = psutil.Process((process := start_pipeline(folder, device, "load", "4s")).pid)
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
    parser.add_argument("--pairs", type=int, default=60, help="at most; 20 s each")
    most = parser.parse_args().pairs
    rounds: list[float] = []
    with tempfile.TemporaryDirectory() as name, loop_device() as device:
        load = load_while_fio_runs(Path(name), device)
        print(f"The harness uses {load:.2%} of a core while fio runs", flush=True)
        within = False
        while len(rounds) < most and not (within and len(rounds) >= 10):
            ratios = log_ratios(Path(name), device, f"pair-{len(rounds)}")
            rounds.append(float(np.mean(list(ratios.values()))))
            ratio = mean_of_runs(rounds).exp()
            within = ratio.low > 1 - MARGIN and ratio.high < 1 + MARGIN
            interval = f"{ratio.low:.3f} to {ratio.high:.3f}"
            print(f"{ratio.n} pairs: pipeline / bare = {ratio.value:.3f} ({interval})", flush=True)
    return 0 if within and load < MARGIN else 1


if __name__ == "__main__":
    sys.exit(main())
