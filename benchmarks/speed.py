"""Times `drivelab speed` beside a plain fio script with KDiskMark's default passes.

    ./run python benchmarks/speed.py --disk FOLDER [--only drivelab|script]
    sudo ./run python benchmarks/speed.py --capped small-bucket

It fails if drivelab takes over 60 s, or 75 s on a capped volume. There, each row must also be
within 5% of its cap. It runs the `drivelab` and `fio` on the PATH.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from capped import KINDS

from capped_volume import BARE_ROWS, capped_volume

PASSES = 5


def with_drivelab(folder):
    """Each row's MB/s or IOPS, and the wider side of its interval as a share."""
    ran = subprocess.run(
        ["drivelab", "speed", folder, "--json"], stdout=subprocess.PIPE, check=True
    )
    return {
        each["condition"]: (each["value"], (each["high"] or float("inf")) / each["value"] - 1)
        for each in json.loads(ran.stdout)["findings"]
        if each["condition"] in BARE_ROWS
        and each["metric"] == ("throughput" if each["condition"].startswith("SEQ") else "iops")
    }


def with_script(folder):
    """The mean of five passes that end after 1 GiB or 5 s, without KDiskMark's pauses."""

    def bytes_per_s(*options):
        ran = subprocess.run([*fio, *options], cwd=own, stdout=subprocess.PIPE, check=True)
        job = json.loads(ran.stdout[ran.stdout.index(b"{") :])["jobs"][0]
        return job["read"]["bw_bytes"] + job["write"]["bw_bytes"]

    fio = ["fio", "--name=plain", "--filename=file", "--size=1g", "--direct=1", "--end_fsync=1"]
    fio += ["--ioengine=libaio", "--refill_buffers", "--randrepeat=0", "--output-format=json"]
    figures = {}
    with tempfile.TemporaryDirectory(dir=folder) as own:
        bytes_per_s("--rw=write", "--bs=1m")
        for row, options in BARE_ROWS.items():
            total = sum(bytes_per_s("--runtime=5", *options.split()) for _ in range(PASSES))
            figures[row] = total / PASSES / (10**6 if row.startswith("SEQ") else 4096), 0
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--disk", type=Path, help="a folder on a disk that has no cap")
    where.add_argument("--capped", choices=KINDS)
    parser.add_argument("--only", choices=["drivelab", "script"])
    given = parser.parse_args()
    caps, is_met = KINDS.get(given.capped), True
    with capped_volume(caps) if caps else nullcontext(given.disk) as folder:
        for name, measure in {"drivelab": with_drivelab, "script": with_script}.items():
            if given.only not in (None, name):
                continue
            began = time.monotonic()
            figures = measure(folder)
            seconds = time.monotonic() - began
            print(f"{name} took {seconds:.1f} s")
            is_ours = name == "drivelab"
            is_met &= not is_ours or seconds <= (75 if caps else 60)
            for row, (value, margin) in figures.items():
                line = f"  {row:<20}{value:>10.1f}" + f"  ±{margin:.1%}" * is_ours
                if caps:
                    off = value / (caps.mb_s if row.startswith("SEQ") else caps.iops) - 1
                    is_met &= not is_ours or abs(off) <= 0.05
                    line += f"  {off:+.1%} from the cap"
                print(line, flush=True)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
