"""Sets `drivelab capacity` beside bare fio's sequential write and read, on one empty volume.

    ./run python benchmarks/capacity.py FOLDER [--rounds N]
    sudo ./run python benchmarks/capacity.py [--size 2GiB] [--rounds N]

Without a folder it makes an ext4 volume in a file in the current folder. Exits 1 below 90%.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from drivelab.drives.folder.files_at_risk import require_fillable
from drivelab.fio.run import queueing_engine
from drivelab.system.tools import run_tool
from drivelab.values.units import GIB, MB, MIB, align_down, parse_size

TARGET = 0.9
BARE = "--thread --bs=1m --iodepth=8 --direct=1 --end_fsync=1 --output-format=json"


@contextmanager
def own_volume(size_bytes: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=".") as folder, ExitStack() as held:
        image, point = Path(folder, "image").absolute(), Path(folder, "volume").absolute()
        point.mkdir()
        # Written once, so that neither side pays for the image's first growth.
        run_tool("dd", "if=/dev/zero", f"of={image}", "bs=1M", f"count={size_bytes // MIB}")
        run_tool("mkfs.ext4", "-q", "-E", "nodiscard,lazy_itable_init=0,lazy_journal_init=0", image)
        device = run_tool("losetup", "--find", "--show", "--direct-io=on", image).strip()
        held.callback(run_tool, "losetup", "--detach", device)
        run_tool("mount", device, point)
        held.callback(run_tool, "umount", point)
        yield point


def bare_fio(folder: Path) -> list[float]:
    """MB/s of writing, then reading, nearly all of the free space. The flush is counted."""
    size_bytes = align_down(0.98 * shutil.disk_usage(folder).free, MIB)
    files = [f"--size={size_bytes}", f"--nrfiles={size_bytes // GIB + 1}"]
    files.append("--file_service_type=sequential")
    speeds = []
    with tempfile.TemporaryDirectory(dir=folder) as place:
        for direction in ("write", "read"):
            job = ["fio", "--name=bare", f"--rw={direction}", f"--ioengine={queueing_engine()}"]
            output = subprocess.check_output([*job, *files, *BARE.split()], cwd=place)
            speeds.append(json.loads(output)["jobs"][0][direction]["bw_bytes"] / MB)
    return speeds


def capacity(folder: Path) -> list[float]:
    """MB/s of writing and of reading, and the seconds that the command took besides."""
    command, began_s = [sys.executable, "-m", "drivelab", "capacity", "--json"], time.monotonic()
    verdict = json.loads(subprocess.check_output([*command, folder], stderr=subprocess.DEVNULL))
    speeds = [verdict["write_mb_s"], verdict["read_mb_s"]]
    moving_s = sum(verdict["tested_bytes"] / MB / speed for speed in speeds)
    return [*speeds, time.monotonic() - began_s - moving_s]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--size", type=parse_size, default=2 * GIB)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    place = nullcontext(arguments.folder) if arguments.folder else own_volume(arguments.size)
    rounds = []
    with place as folder:
        require_fillable(folder, expendable=False)
        for number in range(arguments.rounds):
            order = (capacity, bare_fio)[:: -1 if number % 2 else 1]
            rounds.append({side: side(folder) for side in order})
    ratios = []
    for index, direction in enumerate(("write", "read")):
        each = [found[capacity][index] / found[bare_fio][index] for found in rounds]
        bare = statistics.median(found[bare_fio][index] for found in rounds)
        ratios.append(statistics.median(each))
        spread = f"rounds from {min(each):.2f} to {max(each):.2f}"
        print(f"{direction}: {ratios[-1]:.2f} of bare fio's {bare:,.0f} MB/s ({spread})")
    besides_s = statistics.median(found[capacity][2] for found in rounds)
    print(f"starting and clearing up: {besides_s:.1f} s")
    return int(min(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
