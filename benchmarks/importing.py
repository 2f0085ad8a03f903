"""Times the import of many logs beside pandas, and of many result files.

    ./run python benchmarks/importing.py [--skip-tenfold]

The folder is laid out as fio-plot's benchmark script leaves it; its figures are made up. Needs
1 GB of temporary space. Exits 1 if a target is missed.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from logs import DRIVELAB, Cost, cost_of, report_targets

COUNTS = (1, 2, 4, 8, 16, 32, 64)
ROWS, WINDOW_MS = 240, 250
NIGHTLY_SWEEP = list(itertools.product([4096 * 2**n for n in range(7)], COUNTS))
PANDAS = """
import sys, time, pathlib, pandas
paths = list(pathlib.Path(sys.argv[1]).rglob("*.log"))
start = time.process_time()
for path in paths:
    pandas.read_csv(path, header=None)
print(time.process_time() - start)
"""


def results_of_fio(rw: str) -> str:
    job = f"--name=job --ioengine=null --rw={rw} --size=16m --output-format=json"
    return subprocess.run(["fio", *job.split()], check=True, capture_output=True, text=True).stdout


def write_log(path: Path, values: np.ndarray, direction: int, random: np.random.Generator) -> None:
    times_ms = WINDOW_MS * np.arange(1, len(values) + 1) + random.integers(0, 2, len(values))
    rows = zip(times_ms.tolist(), values.astype(int).tolist(), strict=True)
    path.write_text("".join(f"{ms}, {value}, {direction}, 0\n" for ms, value in rows))


def results_text(template: str, options: dict, iops: float, latency_ns: float) -> str:
    """One of fio's result files, with these options and figures put in."""
    document = json.loads(template)
    (job,) = document["jobs"]
    job["job options"] = {"ioengine": "libaio", "direct": "1"} | options
    job["usr_cpu"] = job["sys_cpu"] = 10
    moved = job[options["rw"].removeprefix("rand")]
    moved |= {"iops": iops, "bw_bytes": iops * options["bs"], "runtime": ROWS * WINDOW_MS}
    moved["lat_ns"]["mean"] = moved["clat_ns"]["mean"] = latency_ns
    return json.dumps(document, indent=2)


def speed_and_latency(in_flight: int, random: np.random.Generator) -> tuple[float, float]:
    iops = min(10_000 * in_flight, 90_000) * random.uniform(0.97, 1)
    return iops, 1e9 * in_flight / iops


def make_folder(folder: Path, seed: int) -> None:
    folder.mkdir(parents=True)
    random = np.random.default_rng(seed)
    for direction, rw in enumerate(("randread", "randwrite")):
        template = results_of_fio(rw)
        for depth, workers in itertools.product(COUNTS, COUNTS):
            prefix = f"{rw}-iodepth-{depth}-numjobs-{workers}"
            iops, latency_ns = speed_and_latency(depth * workers, random)
            options = {"rw": rw, "bs": 4096, "iodepth": depth, "numjobs": workers}
            options["group_reporting"] = 1
            options |= {f"write_{kind}_log": prefix for kind in ("bw", "iops", "lat")}
            results = results_text(template, options, iops, latency_ns)
            (folder / f"{rw}-{depth}-{workers}.json").write_text(results)
            levels = {"bw": 4 * iops / workers, "iops": iops / workers, "slat": 2000}
            levels |= {"clat": latency_ns, "lat": latency_ns + 2000}
            for (kind, level), worker in itertools.product(levels.items(), range(1, workers + 1)):
                values = level * random.normal(1, 0.03, ROWS)
                write_log(folder / f"{prefix}_{kind}.{worker}.log", values, direction, random)


def make_results(folder: Path, count: int) -> None:
    """Result files without logs, as a sweep leaves them that is repeated every night."""
    random, template = np.random.default_rng(count), results_of_fio("randread")
    for number in range(count):
        night, place = divmod(number, len(NIGHTLY_SWEEP))
        block, depth = NIGHTLY_SWEEP[place]
        options = {"rw": "randread", "bs": block, "iodepth": depth}
        path = folder / f"night-{night}" / f"{block}-{depth}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(results_text(template, options, *speed_and_latency(depth, random)))


def import_cost(source: Path) -> tuple[Cost, Path]:
    """What it costs to reach `findings.csv`, and the folder of results."""
    work = source.with_name(f"{source.name}-work")
    work.mkdir()
    settings = work / "settings.yaml"
    settings.write_text(json.dumps({"drives": [{"name": "old", "imported": str(source)}]}))
    options = ("--directory", work, "--configfile", settings, "--quiet", "all")
    return cost_of(*DRIVELAB, "run", "results/findings.csv", *options), work / "results"


def jobs_in(results: Path) -> int:
    findings = pd.read_csv(results / "findings.csv")
    return len(findings.query("experiment == 'other-jobs' and metric == 'iops'"))


def cost_of_logs(source: Path, copies: int) -> Cost:
    cost, results = import_cost(source)
    jobs, series = jobs_in(results), len(pd.read_csv(results / "exhibits/general-logs.csv"))
    # One of the logs goes to `consistency` instead.
    if (jobs, series) != (98 * copies, 490 * copies - 1):
        sys.exit(f"the import has {jobs} jobs and {series} series")
    return cost


def cost_of_results(folder: Path, count: int) -> Cost:
    make_results(folder, count)
    cost, results = import_cost(folder)
    if (jobs := jobs_in(results)) != count:
        sys.exit(f"the import has {jobs} of {count} jobs")
    print(f"{count:,} result files: {cost.cpu_s:.1f} s of CPU, {cost.peak_mb:.0f} MB")
    return cost


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--skip-tenfold", action="store_true", help="saves about two minutes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="drivelab-benchmark-") as name:
        once, tenfold, long = (Path(name, part) for part in ("once", "tenfold", "long_iops.log"))
        make_folder(once, 0)
        pandas_s = float(subprocess.check_output([sys.executable, "-c", PANDAS, once]))
        ours = cost_of_logs(once, 1)
        print(f"CPU s: pandas.read_csv {pandas_s:.1f}, drivelab to findings.csv {ours.cpu_s:.1f}")
        # In another process: a child's peak memory starts at its parent's.
        rows = "''.join(f'{n * 100}, {n % 977}, 1, 0, 0\\n' for n in range(1, 1_400_001))"
        cost_of(sys.executable, "-c", f"open({str(long)!r}, 'w').write({rows})")
        checks = [
            ("CPU, times pandas'", ours.cpu_s / pandas_s, 6),
            ("tidy, the folder: MB", cost_of(*DRIVELAB, "tidy", once).peak_mb, 300),
            ("tidy, 1.4 million rows in a file: MB", cost_of(*DRIVELAB, "tidy", long).peak_mb, 300),
        ]
        if not arguments.skip_tenfold:
            for seed in range(10):
                make_folder(tenfold / f"run-{seed}", seed)
            checks.append(("tenfold: CPU ratio", cost_of_logs(tenfold, 10).cpu_s / ours.cpu_s, 11))
            few, many = (cost_of_results(Path(name, f"{n}-results"), n) for n in (500, 5000))
            checks.append(("tenfold result files: CPU ratio", many.cpu_s / few.cpu_s, 11))
    return report_targets(checks)


if __name__ == "__main__":
    sys.exit(main())
