"""Times the import of a folder of many small logs beside pandas, and `tidy` on many rows.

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


def make_folder(folder: Path, seed: int) -> None:
    folder.mkdir(parents=True)
    random = np.random.default_rng(seed)
    for direction, rw in enumerate(("randread", "randwrite")):
        template = results_of_fio(rw)
        for depth, workers in itertools.product(COUNTS, COUNTS):
            prefix = f"{rw}-iodepth-{depth}-numjobs-{workers}"
            iops = min(10_000 * depth * workers, 90_000) * random.uniform(0.97, 1)
            latency_ns = 1e9 * depth * workers / iops
            document = json.loads(template)
            (job,) = document["jobs"]
            job["job options"] = {"rw": rw, "bs": "4k", "ioengine": "libaio", "direct": "1"}
            job["job options"] |= {"iodepth": depth, "numjobs": workers, "group_reporting": 1}
            job["job options"] |= {f"write_{kind}_log": prefix for kind in ("bw", "iops", "lat")}
            job["usr_cpu"] = job["sys_cpu"] = 10
            moved = job[rw.removeprefix("rand")]
            moved |= {"iops": iops, "bw_bytes": iops * 4096, "runtime": ROWS * WINDOW_MS}
            moved["lat_ns"]["mean"] = moved["clat_ns"]["mean"] = latency_ns
            (folder / f"{rw}-{depth}-{workers}.json").write_text(json.dumps(document, indent=2))
            levels = {"bw": 4 * iops / workers, "iops": iops / workers, "slat": 2000}
            levels |= {"clat": latency_ns, "lat": latency_ns + 2000}
            for (kind, level), worker in itertools.product(levels.items(), range(1, workers + 1)):
                values = level * random.normal(1, 0.03, ROWS)
                write_log(folder / f"{prefix}_{kind}.{worker}.log", values, direction, random)


def import_cost(source: Path, copies: int) -> Cost:
    work = source.with_name(f"{source.name}-work")
    work.mkdir()
    settings = work / "settings.yaml"
    settings.write_text(json.dumps({"drives": [{"name": "old", "imported": str(source)}]}))
    target = (
        "results/findings.csv",
        "--directory",
        work,
        "--configfile",
        settings,
        "--quiet",
        "all",
    )
    cost = cost_of(*DRIVELAB, "run", *target)
    findings = pd.read_csv(work / "results/findings.csv")
    jobs = findings.query("experiment == 'other-jobs' and metric == 'iops'")
    logs = pd.read_csv(work / "results/exhibits/general-logs.csv")
    # One of the logs goes to `consistency` instead.
    if (len(jobs), len(logs)) != (98 * copies, 490 * copies - 1):
        sys.exit(f"the import has {len(jobs)} jobs and {len(logs)} series")
    return cost


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--skip-tenfold", action="store_true", help="saves about two minutes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="drivelab-benchmark-") as name:
        once, tenfold, long = (Path(name, part) for part in ("once", "tenfold", "long_iops.log"))
        make_folder(once, 0)
        pandas_s = float(subprocess.check_output([sys.executable, "-c", PANDAS, once]))
        ours = import_cost(once, 1)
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
            checks.append(("tenfold: CPU ratio", import_cost(tenfold, 10).cpu_s / ours.cpu_s, 11))
    return report_targets(checks)


if __name__ == "__main__":
    sys.exit(main())
