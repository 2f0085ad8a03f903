"""The steps that move data: each leaves its output in the condition's folder."""

import gzip
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from drivelab import shipped
from drivelab.drives.base import Drive
from drivelab.drives.layers import inspect_folder
from drivelab.errors import DrivelabError
from drivelab.fio.acceptance import objection
from drivelab.fio.results import read_results
from drivelab.fio.run import run_fio
from drivelab.measure import copying
from drivelab.measure import launch as launches
from drivelab.measure.own_job import as_possible, run_own_job
from drivelab.measure.page_cache import PROBE_BYTES, PROBE_FILE, direct_io_works, evict
from drivelab.plans.steps import Copy, Files, Fio, OwnJob
from drivelab.store.records import Launch, StepRecord
from drivelab.units import align_down

_REDUNDANT_LOGS = ("*_lat.*.log", "*_slat.*.log")


def _seed() -> int:
    """New for every launch: with one seed, fio writes the same bytes to the same places."""
    return secrets.randbelow(2**31 - 1) + 1


@contextmanager
def _output_stem(name: str) -> Iterator[Path]:
    # Not the condition's own folder, whose path may hold characters that fio misreads.
    with tempfile.TemporaryDirectory(prefix="drivelab-", dir="/tmp") as folder:
        yield Path(folder, name)


class Transfers:
    def __init__(self, drive: Drive, folder: Path, lock: int) -> None:
        self._drive, self._folder, self._lock = drive, folder, lock
        self._direct: bool | None = None

    def forget_place(self) -> None:
        """The place for files has changed, and with it perhaps whether direct I/O works."""
        self._direct = None

    def _direct_in_files(self) -> bool:
        if self._direct is None:
            with self._drive.files([PROBE_FILE], PROBE_BYTES) as folder:
                self._direct = direct_io_works(folder / PROBE_FILE)
        return self._direct

    @contextmanager
    def _lent(self, file: str | None, size_bytes: int) -> Iterator[Path]:
        if file is None:
            with self._drive.span(size_bytes) as path:
                yield path
        else:
            with self._drive.files([file], size_bytes) as folder:
                yield folder / file

    def workload(self, step: Fio) -> StepRecord:
        on_device = step.file is None and self._drive.settings.kind != "folder"
        direct = on_device or self._direct_in_files()
        step = self._as_possible(step, direct)
        end = step.offset_bytes + step.span_bytes
        with self._lent(step.file, end) as target, _output_stem(step.name) as output:
            if not on_device:
                _prepare_file(target, end, step)
            launch = launches.workload(
                step, target.name, direct=direct, seed=_seed(), output=output
            )
            slack = step.block_bytes * step.depth * step.workers
            self._run(launch, target.parent, output, step.most_bytes, step.seconds, slack)
        return StepRecord(step=step, launch=launch, direct=direct)

    def _as_possible(self, step: Fio, direct: bool) -> Fio:
        if step.until_full:
            room = align_down(min(step.span_bytes, self._drive.free_bytes()), step.block_bytes)
            step = step.model_copy(update={"span_bytes": max(room, step.block_bytes)})
        if direct:
            return step
        if step.read_percent < 100:
            return step.model_copy(update={"flush": True})
        # Through the cache, only the first sight of a block reaches the drive.
        unseen = step.span_bytes // (1 if step.pattern == "sequential" else 8)
        return step.model_copy(update={"limit_bytes": min(step.most_bytes or unseen, unseen)})

    def own_job(self, step: OwnJob) -> StepRecord:
        on_device = self._drive.settings.kind != "folder"
        direct = on_device or self._direct_in_files()
        step = as_possible(step, direct=direct)
        with self._lent(None, step.span_bytes) as target, _output_stem(step.name) as output:
            if not on_device:
                _require_written(target, step.span_bytes)
                evict(target)
            launch = run_own_job(step, target, output, _seed(), self._lock)
            for path in output.parent.iterdir():
                self._keep(path.name, path.read_bytes())
        return StepRecord(step=step, launch=launch, direct=direct)

    def files(self, step: Files) -> StepRecord:
        direct = self._direct_in_files()
        total = sum(step.sizes_bytes.values()) + launches.LAST_BYTES
        names = [*step.sizes_bytes, launches.LAST_FILE]
        with self._drive.files(names, total) as folder, _output_stem(step.name) as output:
            if step.direction == "read":
                for name, size in step.sizes_bytes.items():
                    _require_written(folder / name, size)
                    evict(folder / name)
            launch = launches.replay(step, direct=direct, seed=_seed(), output=output)
            self._run(launch, folder, output, total, None, 0)
        return StepRecord(step=step, launch=launch, direct=direct)

    def copy(self, step: Copy) -> StepRecord:
        direct = self._direct_in_files()
        own = [name for name in (step.origin == "drive" and step.source, step.target) if name]
        with self._drive.files(own, step.size_bytes * len(own)) as folder:
            reader: AbstractContextManager[copying.Reader]
            if step.origin == "memory":
                reader, same_drive = copying.memory_reader(step.size_bytes), False
            else:
                source = folder / step.source if step.origin == "drive" else Path(step.source)
                _require_written(source, step.size_bytes)
                reader = copying.file_reader(source)
                same_drive = step.origin == "drive" or _share_a_drive(source, folder)
            with reader as read:
                target = folder / step.target if step.target else None
                progress = copying.timed_copy(read, target, step.size_bytes)
                share = copying.compressed_share(read, step.size_bytes)
        lines = ["time_s,done_bytes", *(f"{time:.6f},{done}" for time, done in progress)]
        self._keep(f"{step.name}.csv", "\n".join(lines).encode())
        return StepRecord(step=step, direct=direct, same_drive=same_drive, compressed_share=share)

    def _run(
        self,
        launch: Launch,
        folder: Path,
        output: Path,
        most_bytes: int | None,
        seconds: float | None,
        slack_bytes: int,
    ) -> None:
        job = shipped.JOBS / launch.job
        report = output.with_name(f"{output.name}.json")
        options = [*launch.options, "--disk_util=0", f"--output={report}", str(job)]
        ran = run_fio(options, folder, launch.variables, [self._lock])
        fault = f"it exited with status {ran.returncode}" if ran.returncode else None
        if not fault:
            fault = objection(
                read_results(report),
                most_bytes=most_bytes,
                seconds=seconds,
                slack_bytes=slack_bytes,
            )
        if fault:
            said = next(iter(ran.stdout.strip().splitlines()), "")
            raise DrivelabError(
                f"fio's run does not count: {fault}{f' ({said})' if said else ''}. Check that "
                "the drive is connected, healthy and not full."
            )
        shutil.copyfile(job, self._folder / launch.job)
        for path in output.parent.iterdir():
            if not any(path.match(pattern) for pattern in _REDUNDANT_LOGS):
                self._keep(path.name, path.read_bytes())

    def _keep(self, name: str, content: bytes) -> None:
        (self._folder / f"{name}.gz").write_bytes(gzip.compress(content, 6, mtime=0))


def _require_written(path: Path, size_bytes: int) -> None:
    if not path.is_file() or path.stat().st_size < size_bytes:
        raise DrivelabError(f"{path} is missing or too short to be read. Leave it in place.")


def _prepare_file(path: Path, end_bytes: int, step: Fio) -> None:
    """Left to itself, fio replaces a file that is too short."""
    if step.read_percent:
        _require_written(path, end_bytes)
        evict(path)
        return
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        if os.fstat(descriptor).st_size < end_bytes:
            os.ftruncate(descriptor, end_bytes)
    finally:
        os.close(descriptor)


def _share_a_drive(source: Path, folder: Path) -> bool:
    """Also through partitions, volume managers and the files behind loop devices."""
    if source.stat().st_dev == folder.stat().st_dev:
        return True
    theirs, ours = inspect_folder(source.resolve().parent), inspect_folder(folder)
    return not {*theirs.disks, *theirs.backing_disks}.isdisjoint(ours.disks + ours.backing_disks)
