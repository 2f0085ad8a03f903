"""Volumes capped by QEMU's throttle or the kernel's: truths that we did not write.

QEMU exports an image over NBD, nbdfuse shows that as a file, and a loop device mounts the file.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

TOOLS = ("qemu-storage-daemon", "nbdfuse")
BLKIO = Path("/sys/fs/cgroup/blkio")
BARE_ROWS = {
    f"{name} {way}": options.format(way)
    for way in ("read", "write")
    for name, options in {
        "SEQ1M Q8T1": "--rw={} --bs=1m --iodepth=8",
        "SEQ1M Q1T1": "--rw={} --bs=1m",
        "RND4K Q32T1": "--rw=rand{} --bs=4k --iodepth=32",
        "RND4K Q1T1": "--rw=rand{} --bs=4k",
    }.items()
}


@dataclass(frozen=True)
class Caps:
    """QEMU's are for reads and writes together, and the kernel's for each."""

    mb_s: int
    iops: int
    bucket_s: float | None = None
    """How many seconds of the rate a rest saves up. QEMU's own default is a tenth."""
    burst: int | None = None
    """Burst credits: it runs this many times as fast, on credits worth `burst_s` of that."""
    burst_s: int = 1
    by_kernel: bool = False
    """As in Docker: the limit is on the processes of a control group."""

    def limits(self):
        limits = {}
        for name, rate in (("bps-total", self.mb_s * 10**6), ("iops-total", self.iops)):
            limits[name] = rate
            if self.burst:
                limits |= {f"{name}-max": rate * self.burst, f"{name}-max-length": self.burst_s}
            elif self.bucket_s:
                # With a length of 1, the maximum is only the size of the bucket.
                limits[f"{name}-max"] = round(rate * self.bucket_s)
        return limits


def has_tools():
    return all(map(shutil.which, TOOLS)) and BLKIO.is_dir()


def _run(*command):
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return done.stdout.strip()


def _serve(stack, command, ready):
    server = stack.enter_context(subprocess.Popen(list(map(str, command)), start_new_session=True))
    stack.callback(server.terminate)
    deadline = time.monotonic() + 30
    while not ready.exists():
        if server.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{command[0]} did not start")
        time.sleep(0.02)


def _throttled_by_kernel(stack, caps, device):
    """Moves this process, and so all that it starts, into a new group with limits on `device`."""
    rdev, bytes_per_s = Path(device).stat().st_rdev, caps.mb_s * 10**6
    number = f"{os.major(rdev)}:{os.minor(rdev)}"
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    usual = BLKIO / next(x.split(":")[2] for x in lines if "blkio" in x.split(":")[1]).lstrip("/")
    group = Path(tempfile.mkdtemp(prefix="drivelab-", dir=usual))
    stack.callback(group.rmdir)
    for way in ("read", "write"):
        for unit, rate in (("bps", bytes_per_s), ("iops", caps.iops)):
            (group / f"blkio.throttle.{way}_{unit}_device").write_text(f"{number} {rate}")
    (group / "cgroup.procs").write_text(str(os.getpid()))
    stack.callback((usual / "cgroup.procs").write_text, str(os.getpid()))


@contextmanager
def capped_volume(caps, size_bytes=6 * 2**30):
    """Yields a folder on a new ext4 volume. Needs root, and memory for what is written."""
    with ExitStack() as stack:
        # In memory, so that nothing but the throttle holds the volume back.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        image, socket, served, volume = (home / n for n in ("image", "socket", "served", "volume"))
        served.mkdir()
        volume.mkdir()
        with image.open("wb") as file:
            file.truncate(size_bytes)
        _run("mkfs.ext4", "-qF", "-E", "lazy_itable_init=0,lazy_journal_init=0", image)
        # QEMU looks for holes before each read of a file, which in memory takes milliseconds.
        beneath = _run("losetup", "--find", "--show", image)
        stack.callback(_run, "losetup", "--detach", beneath)
        if caps.by_kernel:
            _run("mount", beneath, volume)
            stack.callback(_run, "umount", volume)
            _throttled_by_kernel(stack, caps, beneath)
            yield volume
            return
        group = {"qom-type": "throttle-group", "id": "g", "limits": caps.limits()}
        daemon = [
            *("qemu-storage-daemon", "--object", json.dumps(group)),
            *("--blockdev", f"driver=host_device,node-name=f,filename={beneath},cache.direct=on"),
            *("--blockdev", "driver=throttle,node-name=t,throttle-group=g,file=f"),
            *("--nbd-server", f"addr.type=unix,addr.path={socket}"),
            *("--export", "type=nbd,id=e,node-name=t,name=,writable=on"),
        ]
        _serve(stack, daemon, socket)
        _serve(stack, ["nbdfuse", served, "--unix", socket], served / "nbd")
        stack.callback(_run, "umount", "--lazy", served)
        device = _run("losetup", "--find", "--show", "--direct-io=on", served / "nbd")
        stack.callback(_run, "losetup", "--detach", device)
        _run("mount", device, volume)
        stack.callback(_run, "umount", volume)
        yield volume


def bare_fio(folder, row, seconds=4):
    """A row's MB/s or IOPS, by options written apart from drivelab's job files."""
    fio = [
        "fio",
        "--name=bare",
        "--thread",
        f"--filename={folder}/bare",
        "--size=64m",
        "--direct=1",
    ]
    if not (folder / "bare").exists():
        _run(*fio, "--rw=write", "--bs=1m")
    timing = ["--time_based", "--ramp_time=2", f"--runtime={seconds}"]
    options = [*BARE_ROWS[row].split(), "--ioengine=libaio", "--output-format=json"]
    report = _run(*fio, *timing, *options)
    job = json.loads(report[report.index("{") :])["jobs"][0]
    bytes_per_s = job[row.split()[-1]]["bw_bytes"]
    return bytes_per_s / (10**6 if row.startswith("SEQ") else 4096)


def speed_on(volume, *options):
    """What `drivelab speed` finds, by condition and metric; its card; and the seconds it took."""
    command = [sys.executable, "-m", "drivelab", "speed", volume, "--json", *options]
    began_s = time.monotonic()
    card = json.loads(_run(*command))
    found = {(each["condition"], each["metric"]): each for each in card["findings"]}
    return found, card, time.monotonic() - began_s


def shares_of_caps(found, caps):
    """Each row's figure over the lasting cap that should set it."""
    limits = {"SEQ": ("throughput", caps.mb_s), "RND": ("iops", caps.iops)}
    return {
        row: found[row, metric]["value"] / cap
        for row in BARE_ROWS
        for metric, cap in [limits[row[:3]]]
    }


def tolerance(row):
    return 0.05 if "Q1T1" in row else 0.03
