"""Fills the free space and reads it back.

Not with fio, whose `verify` says that a block is wrong but not whose data it holds, and which
cannot sample the drive while it writes.
"""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import psutil

from drivelab.drives.base import Drive
from drivelab.drives.folder.drive import FolderDrive
from drivelab.drives.folder.files_at_risk import require_fillable
from drivelab.drives.settings import DriveSettings
from drivelab.drives.volume import FolderVolume
from drivelab.measure.capacity import files
from drivelab.measure.capacity.files import DRIVE_ERRORS, Changes, FileExtent, OpenFile, read_ahead
from drivelab.measure.capacity.pattern import SectorPattern
from drivelab.measure.capacity.verdict import CapacityResult, Evidence, Tally, judge
from drivelab.measure.page_cache import evict
from drivelab.measure.progress import Progress
from drivelab.measure.this_machine import machine_of
from drivelab.system.errors import DrivelabError, say
from drivelab.system.stopping import postponed, stop_if_asked
from drivelab.values.units import GIB, KIB, MB, MIB, align_down, format_size

_ASSUMED_BYTES_PER_S = 20 * MB
"""A cheap stick's speed, which the progress bar assumes until it has seen the real one."""
_FILE_BYTES = GIB
_SAMPLES, _SAMPLE_BYTES = 32, 4 * KIB
_FIRST_CHECK_BYTES, _CHECK_GROWTH = 64 * MIB, 1.5


def _fill_and_verify(
    drive: Drive, volume: FolderVolume, total_bytes: int, free_bytes: int
) -> Evidence:
    # Root may also use the blocks that a filesystem reserves.
    names = [f"fill-{number}" for number in range(total_bytes // _FILE_BYTES + 2)]
    by_address = volume.filesystem in files.FILESYSTEMS_WITH_ADDRESSES
    lay_out = files.preallocate if by_address else files.one_after_another
    # Ask for no space, which skips the check of the reserve: this test fills the volume.
    with (
        drive.files(names, 0) as place,
        Progress("capacity", 2 * free_bytes / _ASSUMED_BYTES_PER_S) as progress,
    ):
        fill = _Fill(free_bytes, volume.caches, progress, Evidence(by_address=by_address))
        fill.write(lay_out([place / name for name in names], _FILE_BYTES))
        fill.read_back()
    return fill.evidence


class _Fill:
    def __init__(
        self, free_bytes: int, caches: list[Path], progress: Progress, evidence: Evidence
    ) -> None:
        self._free_bytes, self._caches, self._progress = free_bytes, caches, progress
        self.evidence = evidence
        self._pattern, self._changes = SectorPattern(secrets.randbits(64)), Changes()
        self._written: list[FileExtent] = []
        self._written_bytes = 0
        self._is_suspect = False

    def write(self, layout: list[FileExtent]) -> None:
        began_s, next_check_bytes = time.monotonic(), _FIRST_CHECK_BYTES
        try:
            with closing(OpenFile(os.O_WRONLY | os.O_CREAT, self._changes)) as file:
                for part in self._shown_parts("writing", layout):
                    size_bytes = file.write(part, self._pattern.at(part.place, part.size_bytes))
                    self._note_written(part._replace(size_bytes=size_bytes))
                    if size_bytes < part.size_bytes:
                        break
                    # Past the middle, stopping early would save little.
                    if next_check_bytes <= self._written_bytes < self._free_bytes / 2:
                        file.close()
                        if proof := self._proof_of_a_fake():
                            self.evidence.samples = proof
                            break
                        next_check_bytes = round(self._written_bytes * _CHECK_GROWTH)
        except OSError as error:
            if error.errno not in DRIVE_ERRORS:
                raise
            self.evidence.write_error = error.strerror
        self.evidence.write_s = time.monotonic() - began_s

    def _note_written(self, part: FileExtent) -> None:
        self._written_bytes += part.size_bytes
        last = self._written[-1] if self._written else None
        if last and last.is_followed_by(part):
            self._written[-1] = last._replace(size_bytes=last.size_bytes + part.size_bytes)
        elif part.size_bytes:
            self._written.append(part)

    def _samples(self) -> Iterator[FileExtent]:
        """Small parts, evenly spread over all that has been written."""
        stride = self._written_bytes // _SAMPLES
        ahead = stride // 2
        for extent in self._written:
            while ahead < extent.size_bytes:
                yield extent.part(align_down(ahead, _SAMPLE_BYTES), _SAMPLE_BYTES)
                ahead += stride
            ahead -= extent.size_bytes

    def _proof_of_a_fake(self) -> Tally | None:
        """Samples that prove a fake. With half of them gone, its real size can be estimated."""
        self._empty_caches()
        tally = self._count(self._samples())
        if tally.gone_bytes >= tally.tested_bytes / 8 and not self._is_suspect:
            self._is_suspect = True
            say(f"Data is lost after {format_size(self._written_bytes)}. Finding out how much.")
        # If no sample survived, the files may lie wholly beyond the real flash, of unknown size.
        return tally if tally.gone_bytes >= tally.tested_bytes / 2 and tally.good_bytes else None

    def read_back(self) -> None:
        """Read everything back, oldest first, so that no cache in the drive still holds it."""
        began_s = time.monotonic()
        self._progress.expect_further(self._written_bytes / _ASSUMED_BYTES_PER_S)
        outruns_memory = self._written_bytes > 2 * psutil.virtual_memory().total
        self.evidence.maybe_cached = not self._empty_caches() and not outruns_memory
        self.evidence.tally = self._count(self._shown_parts("reading back", self._written))
        self.evidence.read_s = time.monotonic() - began_s
        met_errors = self.evidence.write_error or self.evidence.tally.unreadable_bytes
        if met_errors and not self.evidence.stopped_early and not self._still_answers():
            reason = self.evidence.write_error or os.strerror(errno.EIO)
            raise DrivelabError(
                f"The drive stopped answering ({reason}), so its capacity is unknown. It may be "
                "unplugged or failing. Check its cable and port, format it, and run again."
            )

    def _still_answers(self) -> bool:
        tally = self._count(self._samples())
        return tally.unreadable_bytes < tally.tested_bytes

    def _empty_caches(self) -> bool:
        """Empty the caches beneath the filesystem. False if one may still hold our data."""
        emptied = 0
        for path in self._caches:
            with suppress(OSError):
                evict(path)
                emptied += 1
        return emptied == len(self._caches)

    def _count(self, parts: Iterator[FileExtent]) -> Tally:
        tally = Tally()
        with closing(OpenFile(os.O_RDONLY, self._changes)) as file:
            for part, data in read_ahead(file, parts):
                if data is None:
                    tally.unreadable_bytes += part.size_bytes
                else:
                    sectors = self._pattern.compare(part.place, data)
                    tally.add(part.place, part.size_bytes, sectors)
                # A proven fake is expected to wreck its own files.
                if (data is None or sectors) and not self.evidence.stopped_early:
                    self._changes.require_unchanged(part)
        return tally

    def _shown_parts(self, doing: str, extents: list[FileExtent]) -> Iterator[FileExtent]:
        """The extents in parts, each shown on the progress bar as its turn comes."""
        done_bytes, announced_tenths = 0, None
        for part in (part for extent in extents for part in extent.parts()):
            stop_if_asked()
            # Off a terminal, each call of begin_condition prints a line.
            tenths = 10 * done_bytes // max(self._free_bytes, 1)
            if tenths != announced_tenths:
                announced_tenths = tenths
                self._progress.begin_condition(doing)
            done = f"{format_size(done_bytes)} done"
            self._progress.begin_step(done, part.size_bytes / _ASSUMED_BYTES_PER_S)
            yield part
            done_bytes += part.size_bytes


def check_capacity(folder: Path, *, expendable: bool = False) -> CapacityResult:
    drive, evidence, notes = FolderDrive(DriveSettings(name="capacity", folder=folder)), None, []
    with machine_of(drive, with_fio=False):
        # Checked only now, since the drive could have been unmounted while we awaited the lock.
        volume = require_fillable(folder, expendable=expendable)
        try:
            try:
                drive.attach()
                usage = shutil.disk_usage(folder)
                evidence = _fill_and_verify(drive, volume, usage.total, usage.free)
            finally:
                with postponed():
                    drive.detach()
        except DrivelabError as error:
            # A fake may wreck its filesystem, and so the clean-up. The verdict still stands.
            if not evidence:
                raise
            notes.append(f"The test files could not be removed. {error}")
    reserved_bytes = usage.total - usage.used - usage.free
    verdict = judge(evidence, usage.total, reserved_bytes, volume.drive_bytes)
    return verdict.replace(notes=verdict.notes + notes)
