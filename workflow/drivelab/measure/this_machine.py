"""The real computer that we run on: what it is, keeping it awake, and its clock and files."""

import atexit
import contextlib
import os
import platform
import re
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path

import psutil

from drivelab.drives.base import Drive
from drivelab.drives.folder.layers import inspect_folder
from drivelab.drives.machine import Copied, Disturbances, Host, Machine
from drivelab.fio.run import common_options, generating_bytes_per_s, queueing_engine, run_fio
from drivelab.measure import page_cache
from drivelab.system.locks import hold_machine
from drivelab.system.tools import find_tool, run_tool
from drivelab.system.versions import installed_version, is_at_least


def is_this_machine(host: str | None) -> bool:
    """A Slurm job learns its node from Slurm: a node's name need not be its host name."""
    name = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
    return host is None or host.casefold() in (name.casefold(), name.split(".")[0].casefold())


def _system_model_processor() -> tuple[str, str | None, str]:
    if sys.platform == "darwin":
        model, processor = (
            run_tool("sysctl", "-n", key).strip()
            for key in ("hw.model", "machdep.cpu.brand_string")
        )
        return f"macOS {platform.mac_ver()[0]}", model, processor
    system, model = "Linux", None
    with contextlib.suppress(OSError, KeyError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    with contextlib.suppress(OSError):
        model = Path("/sys/class/dmi/id/product_name").read_text().strip()
    if not model:
        # Arm boards have a device tree in place of DMI.
        with contextlib.suppress(OSError):
            model = Path("/sys/firmware/devicetree/base/model").read_text().strip("\0\n ")
    named = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return system, model, named[1] if named else platform.machine()


@cache
def _describe_host(*, with_fio: bool = True) -> Host:
    system, model, processor = _system_model_processor()
    return Host(
        name=socket.gethostname(),
        system=system,
        kernel=platform.release(),
        model=model,
        processor=processor,
        cores=os.cpu_count() or 1,
        memory_bytes=psutil.virtual_memory().total,
        versions={
            "drivelab": version("drivelab"),
            "fio": installed_version("fio") if with_fio else "not used",
            "Python": platform.python_version(),
            "Snakemake": version("snakemake"),
        },
        generating_bytes_per_s=generating_bytes_per_s() if with_fio else 0,
    )


def other_processor_seconds() -> float:
    """A running total for programs that are not ours. The kernel's time is mostly our own I/O."""
    machine, ours = psutil.cpu_times(), os.times()
    return float(machine.user + machine.nice - ours.user - ours.children_user)


def stolen_processor_seconds() -> float:
    """A running total of the time for which a hypervisor kept this machine waiting."""
    return float(psutil.cpu_times().steal) if sys.platform == "linux" else 0


_SYSTEMD = Path("/run/systemd/system")


def _inhibitor() -> list[str] | None:
    if sys.platform == "darwin":
        # -s also holds with the lid closed, but only on mains power.
        return ["caffeinate", "-i", "-s"]
    if _SYSTEMD.exists():
        return ["systemd-inhibit", "--what=sleep", "--who=drivelab", "--why=Measuring a drive"]
    return None


@cache
def stay_awake() -> None:
    """Keep the machine awake until this process ends, which closes the input of `cat`."""
    command = _inhibitor()
    if command and (program := find_tool(command[0])):
        holder = subprocess.Popen(
            [program, *command[1:], "cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            # With no terminal, it cannot ask for a password.
            start_new_session=True,
        )
        atexit.register(holder.communicate)


def seconds_asleep() -> float:
    """A running total: one of these clocks stops during sleep, and the other does not."""
    if sys.platform == "darwin":
        always, awake = time.CLOCK_MONOTONIC_RAW, time.CLOCK_UPTIME_RAW
    else:
        always, awake = time.CLOCK_BOOTTIME, time.CLOCK_MONOTONIC
    return time.clock_gettime(always) - time.clock_gettime(awake)


@contextmanager
def machine_of(drive: Drive, *, with_fio: bool = True) -> Iterator[Machine]:
    """A simulated drive's own machine, or else this one, locked and kept awake."""
    if drive.machine:
        yield drive.machine
        return
    lock = hold_machine(alone=True)
    try:
        stay_awake()
        yield ThisMachine([lock], with_fio=with_fio)
    finally:
        os.close(lock)


class ThisMachine(Machine):
    is_macos = sys.platform == "darwin"

    def __init__(self, locks: Sequence[int] = (), *, with_fio: bool = True) -> None:
        """fio inherits the `locks`, so that they last as long as it does."""
        self._locks, self._with_fio = locks, with_fio

    def host(self) -> Host:
        return _describe_host(with_fio=self._with_fio)

    def disturbances(self) -> Disturbances:
        return Disturbances(seconds_asleep(), other_processor_seconds(), stolen_processor_seconds())

    def now_s(self) -> float:
        return time.monotonic()

    def date(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    @contextmanager
    def every(self, interval_s: float, call: Callable[[], object]) -> Iterator[None]:
        stop = threading.Event()

        def keep_calling() -> None:
            while not stop.wait(interval_s):
                call()

        thread = threading.Thread(target=keep_calling, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def restart(self) -> bool:
        return False

    def seed(self) -> int:
        return secrets.randbelow(2**31 - 1) + 1

    def takes_long_patterns(self) -> bool:
        return is_at_least("fio", (3, 38))

    def queueing_engine(self) -> str:
        return queueing_engine()

    def run_fio(
        self, arguments: Sequence[str], folder: Path, variables: Mapping[str, str]
    ) -> subprocess.CompletedProcess[str]:
        return run_fio([*common_options(), *arguments], folder, variables, self._locks)

    def direct_io_works(self, probe: Path) -> bool:
        return page_cache.direct_io_works(probe)

    def flushing_engine(self, probe: Path) -> str:
        # On macOS, psync flushes only with F_FULLFSYNC, and posixaio with a plain fsync.
        return "posixaio" if page_cache.refuses_full_flush(probe) else "psync"

    def has_holes(self, probe: Path) -> bool:
        with probe.open("wb") as file:
            file.truncate(page_cache.PROBE_BYTES)
            has_holes = os.fstat(file.fileno()).st_blocks * 512 < page_cache.PROBE_BYTES
            # Otherwise any zeros would reach the drive during a measurement.
            file.truncate(0)
        return has_holes

    def caches_writes_of(self, block_bytes: int) -> bool:
        return page_cache.caches_writes_of(block_bytes)

    def evict(self, path: Path) -> None:
        page_cache.evict(path)

    def file_bytes(self, path: Path) -> int:
        return path.stat().st_size if path.is_file() else 0

    def extend(self, path: Path, size_bytes: int) -> None:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            if os.fstat(descriptor).st_size < size_bytes:
                os.ftruncate(descriptor, size_bytes)
        finally:
            os.close(descriptor)

    def share_a_drive(self, file: Path, folder: Path) -> bool:
        """Whether two paths share a drive, even through partitions, LVM or loop devices."""
        if file.stat().st_dev == folder.stat().st_dev:
            return True
        theirs, ours = inspect_folder(file.resolve().parent), inspect_folder(folder)
        disks = {*theirs.disks, *theirs.backing_disks}
        return not disks.isdisjoint(ours.disks + ours.backing_disks)

    def copy(
        self, source: Path | None, target: Path | None, size_bytes: int, lead_in_bytes: int = 0
    ) -> Copied:
        reader = page_cache.file_reader(source) if source else page_cache.memory_reader(size_bytes)
        with reader as read:
            progress = page_cache.timed_copy(read, target, size_bytes, lead_in_bytes)
            return Copied(progress, page_cache.compressed_share(read, size_bytes))
