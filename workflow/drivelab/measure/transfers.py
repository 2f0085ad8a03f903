"""The steps that move data: each leaves its output in the condition's folder."""

import gzip
import mmap
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import NamedTuple

from drivelab.drives.base import Drive, Facts
from drivelab.drives.machine import Machine
from drivelab.fio.results.model import Direction, JobResults
from drivelab.fio.run import accepted_results, why_rejected
from drivelab.measure import launch as launches
from drivelab.measure.launch import adapted_job, has_cached_writes, run_own_job
from drivelab.measure.page_cache import PROBE_BYTES, PROBE_FILE
from drivelab.plans.cost import FAIR_SPEED, step_cost
from drivelab.plans.steps import Copy, Files, Fio, OwnJob, Replay
from drivelab.results.passes import pass_figures
from drivelab.store.records import GROW_FILE, PASS_LOG, Launch, StepRecord
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB, MIB, align_down

# The first two repeat the `_clat` log, and a pattern follows from its seed.
_NOT_KEPT = ("*_lat.*.log", "*_slat.*.log", f"*{launches.PATTERN_SUFFIX}")

_UNFELT_SHARE = 0.045
"""A drive below this share of the speed at which fio makes data is not slowed by that work."""


@contextmanager
def _output_stem(name: str) -> Iterator[Path]:
    # Not the condition's own folder, nor any other whose path holds characters that fio misreads.
    usual = tempfile.gettempdir()
    parent = usual if re.fullmatch(r"[A-Za-z0-9_./-]+", usual) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="drivelab-", dir=parent) as folder:
        yield Path(folder, name)


class Pass(NamedTuple):
    record: StepRecord
    moved: Direction
    """The figures of the pass's first direction."""


@dataclass
class Session:
    """What the conditions of one drive share while it is measured."""

    drive: Drive
    facts: Facts
    machine: Machine
    left_bytes: float
    """What remains of the bytes that the preview promised not to exceed."""
    rough_bytes_per_s: float = inf

    def find_rough_speed(self, trial: Fio) -> None:
        """The trial's output is not kept."""
        with tempfile.TemporaryDirectory(prefix="drivelab-") as folder:
            transfers = Transfers(self, Path(folder))
            (done,) = transfers.workloads([trial])
        self.left_bytes -= transfers.written_bytes
        self.drive.reset()
        self.rough_bytes_per_s = done.moved.bandwidth_bytes_per_s


class Transfers:
    def __init__(self, session: Session, folder: Path) -> None:
        self._drive, self._folder, self._machine = session.drive, folder, session.machine
        self._hidden_cache, self._most_bytes = session.facts.hidden_cache, session.left_bytes
        self._slow_bytes_per_s = _UNFELT_SHARE * session.machine.host().generating_bytes_per_s
        self._is_slow = session.rough_bytes_per_s < self._slow_bytes_per_s
        self.written_bytes = 0.0
        """At most. A step that failed counts for all that it might have written."""
        self._direct: bool | None = None
        self._flushing_engine = "psync"
        self._has_holes = True

    def forget_direct_io_check(self) -> None:
        """Check direct I/O again at the next transfer, because the filesystem has changed."""
        self._direct = None

    def _direct_in_files(self) -> bool:
        if self._direct is None:
            with self._drive.files([PROBE_FILE], PROBE_BYTES) as folder:
                # First, while the probe has no blocks: freeing them could send a TRIM.
                self._has_holes = self._machine.has_holes(folder / PROBE_FILE)
                self._direct = self._machine.direct_io_works(folder / PROBE_FILE)
                self._flushing_engine = self._machine.flushing_engine(folder / PROBE_FILE)
        return self._direct

    @contextmanager
    def _target(self, file: str | None, size_bytes: int) -> Iterator[Path]:
        if file is None:
            with self._drive.span(size_bytes) as path:
                yield path
        else:
            with self._drive.files([file], size_bytes) as folder:
                yield folder / file

    @contextmanager
    def _written_span(self, size_bytes: int) -> Iterator[Path]:
        """The raw target, checked to be written and dropped from the page cache."""
        with self._drive.span(size_bytes) as target:
            if self._drive.is_folder:
                self._prepare_to_read(target, size_bytes)
            yield target

    def _context(self, output: Path, *, direct: bool) -> launches.Context:
        return launches.Context(self._machine, output, direct, self._is_slow, self._flushing_engine)

    def workload(self, step: Fio) -> StepRecord:
        return self.workloads([step])[0].record

    def workloads(self, steps: list[Fio]) -> list[Pass]:
        """Run these workloads on one target, in a single launch of fio."""
        first = steps[0]
        shared = first.name if len(steps) > 1 else None
        on_device = first.file is None and not self._drive.is_folder
        direct = on_device or self._direct_in_files()
        bypass = [
            direct
            and not step.buffered
            and (step.read_percent == 100 or not self._machine.caches_writes_of(step.block_bytes))
            for step in steps
        ]
        steps = list(map(self._adapted, steps, bypass))
        end = max(step.offset_bytes + step.span_bytes for step in steps)
        with self._target(first.file, end) as target, _output_stem(shared or first.name) as output:
            file_options = [] if on_device else self._prepare_file(target, end, steps)
            context = self._context(output, direct=direct)
            own = [launches.workload(step, target.name, context, file_options) for step in steps]
            launch, job = own[0], shipped.JOBS / own[0].job
            if shared:
                job = output.with_name(f"{output.name}.fio")
                job.write_text(launches.together([step.name for step in steps], own), "utf-8")
                output_format = "json+" if any(step.histogram for step in steps) else "json"
                options = [f"--filename={target.name}", f"--output-format={output_format}"]
                launch = Launch(job=job.name, variables={}, options=options)
            # Beneath a cache, our own requests reach the drive in other sizes and at other times.
            countable = all(bypass) and not self._hidden_cache
            before = self._drive.shared_traffic() if countable else None
            written_before = self.written_bytes
            self._count(*steps)
            results = self._run(
                launch, job, target.parent, output, partial(_why_not_as_planned, steps)
            )
            smallest = min(step.block_bytes for step in steps)
            others = other_io_share(before, self._drive.shared_traffic(), results, smallest)
        if first.is_fill and len(steps) == 1:
            filled = results.jobs[0].directions["write"]
            # The longest wait may be a wake-up, which would make any drive's small fill look slow.
            busy_s = filled.runtime_s - (filled.clat_max_ns or 0) / 1e9
            self._is_slow = filled.io_bytes < self._slow_bytes_per_s * busy_s
        self.written_bytes = written_before
        passes = []
        for step, each, bypassed, done in zip(steps, own, bypass, results.jobs, strict=True):
            record = StepRecord(
                step=step, launch=each, direct=bypassed, other_io_share=others, launched_with=shared
            )
            if written := done.directions.get("write"):
                # In a mixed pass, chance may give the writes a little more than their share.
                self.written_bytes += min(written.io_bytes, step_cost(step, FAIR_SPEED).most_bytes)
            logs = sorted(self._folder.glob(f"{step.name}{PASS_LOG}*"))
            figures = pass_figures(step, *next(iter(done.directions.items())), logs)
            passes.append(Pass(record, figures.moved))
        return passes

    def _count(self, *steps: Fio | OwnJob | Replay | Files | Copy) -> None:
        more_bytes = sum(step_cost(step, FAIR_SPEED).most_bytes for step in steps)
        if self.written_bytes + more_bytes > self._most_bytes:
            raise DrivelabError(
                "After a repeat, this could write more than was promised. Run again to go on; all "
                "that came before is stored."
            )
        self.written_bytes += more_bytes

    def _adapted(self, step: Fio, direct: bool) -> Fio:
        if step.until_full:
            room = align_down(min(step.span_bytes, self._drive.free_bytes()), step.block_bytes)
            step = step.replace(span_bytes=max(room, step.block_bytes))
        if step.read_percent < 100 and (self._hidden_cache or not direct):
            return step.replace(flush=True)
        if direct:
            return step
        # Through the cache, only the first sight of a block reaches the drive.
        unseen = step.span_bytes // (1 if step.pattern == "sequential" else 8)
        return step.replace(limit_bytes=min(step.most_bytes or unseen, unseen))

    def own_job(self, step: OwnJob) -> StepRecord:
        direct = not self._drive.is_folder or self._direct_in_files()
        with self._written_span(step.span_bytes) as target, _output_stem(step.name) as output:
            context = self._context(output, direct=direct)
            step = adapted_job(step, context, hidden_cache=self._hidden_cache)
            self._count(step)
            launch = run_own_job(step, target, output, self._machine)
            for path in output.parent.iterdir():
                self._keep(path.name, path.read_bytes())
        is_cached = any(has_cached_writes(each, self._machine) for each in step.sections)
        return StepRecord(step=step, launch=launch, direct=direct and not is_cached)

    def replay(self, step: Replay) -> StepRecord:
        """Replay a trace. It has no lead-in, since the traced program started from rest too."""
        direct = not self._drive.is_folder or self._direct_in_files()
        with self._written_span(step.span_bytes) as target, _output_stem(step.name) as output:
            launch = launches.replay(step, target.name, self._context(output, direct=direct))
            self._count(step)
            total = step.read_bytes + step.written_bytes
            planned = partial(why_rejected, most_bytes=total, seconds=None)
            self._run(launch, shipped.JOBS / launch.job, target.parent, output, planned)
        is_cached = step.written_bytes and self._machine.caches_writes_of(step.sector_bytes)
        return StepRecord(step=step, launch=launch, direct=direct and not is_cached)

    def files(self, step: Files) -> StepRecord:
        direct = self._direct_in_files()
        self._count(step)
        total = sum(step.sizes_bytes.values()) + launches.LAST_BYTES
        names = [*step.sizes_bytes, launches.LAST_FILE]
        with self._drive.files(names, total) as folder, _output_stem(step.name) as output:
            if step.direction == "read":
                for name, size in step.sizes_bytes.items():
                    self._prepare_to_read(folder / name, size)
            launch = launches.whole_files(step, self._context(output, direct=direct))
            planned = partial(why_rejected, most_bytes=total, seconds=None)
            self._run(launch, shipped.JOBS / launch.job, folder, output, planned)
        return StepRecord(step=step, launch=launch, direct=direct)

    def copy(self, step: Copy) -> StepRecord:
        direct = self._direct_in_files()
        self._count(step)
        own = [name for name in (step.origin == "drive" and step.source, step.target) if name]
        with self._drive.files(own, step.size_bytes * len(own)) as folder:
            source, same_drive = None, False
            if step.origin != "memory":
                source = folder / step.source if step.origin == "drive" else Path(step.source)
                self._require_written(source, step.size_bytes)
                same_drive = step.origin == "drive" or self._machine.share_a_drive(source, folder)
            target = folder / step.target if step.target else None
            progress, share = self._machine.copy(
                source, target, step.size_bytes, step.lead_in_bytes
            )
        lines = ["time_s,done_bytes", *(f"{time:.6f},{done}" for time, done in progress)]
        self._keep(f"{step.name}.csv", "\n".join(lines).encode())
        return StepRecord(step=step, direct=direct, same_drive=same_drive, compressed_share=share)

    def _run(
        self,
        launch: Launch,
        job: Path,
        folder: Path,
        output: Path,
        check: Callable[[JobResults], str | None],
    ) -> JobResults:
        report = output.with_name(f"{output.name}.json")
        options = [*launch.options, f"--output={report}", str(job)]
        ran = self._machine.run_fio(options, folder, launch.variables)
        results = accepted_results(ran, report, check)
        if job.parent == shipped.JOBS:
            shutil.copyfile(job, self._folder / job.name)
        for path in output.parent.iterdir():
            if not any(path.match(pattern) for pattern in _NOT_KEPT):
                self._keep(path.name, path.read_bytes())
        return results

    def _require_written(self, path: Path, size_bytes: int) -> None:
        if self._machine.file_bytes(path) < size_bytes:
            raise DrivelabError(f"{path} is missing or too short to be read. Leave it in place.")

    def _prepare_to_read(self, path: Path, size_bytes: int) -> None:
        self._require_written(path, size_bytes)
        self._machine.evict(path)

    def _prepare_file(self, path: Path, end_bytes: int, steps: list[Fio]) -> list[str]:
        """Returns any options that fio needs. Left to itself, it replaces a short file."""
        if any(step.read_percent for step in steps):
            self._prepare_to_read(path, end_bytes)
            return []
        size_bytes = self._machine.file_bytes(path)
        if self._has_holes or size_bytes >= end_bytes:
            self._machine.extend(path, end_bytes)
            return []
        # FAT, exFAT and HFS+ would write the whole extension as zeros.
        if all(step.leaves_no_gap_after(size_bytes) for step in steps):
            self._machine.extend(path, 0)
            return [GROW_FILE]
        # Scattered writes need those zeros, which must be on the drive before the timing starts.
        self._machine.extend(path, end_bytes)
        self._machine.evict(path)
        return []

    def _keep(self, name: str, content: bytes) -> None:
        (self._folder / f"{name}.gz").write_bytes(gzip.compress(content, 6, mtime=0))


def _why_not_as_planned(steps: list[Fio], results: JobResults) -> str | None:
    if len(results.jobs) != len(steps):
        return f"it reported {len(results.jobs)} jobs, not {len(steps)}"
    for step, job in zip(steps, results.jobs, strict=True):
        own = replace(results, jobs=[job])
        fault = why_rejected(
            own, most_bytes=step.most_bytes, seconds=step.seconds, slack_bytes=step.queue_bytes
        )
        if fault:
            return fault
    return None


type Traffic = tuple[float, float]

# A journal's commits, and our own logs on their way to the same drive.
_OUR_EXTRA_BYTES = 8 * MIB
_LEAST_COUNTABLE_WRITE_BYTES = 128 * KIB


def other_io_share(
    before: Traffic | None, after: Traffic | None, results: JobResults, block_bytes: int
) -> float:
    """The share of the drive's traffic that was not ours. It errs on the low side."""
    # A filesystem rounds smaller transfers up to whole pages.
    if before is None or after is None or block_bytes < mmap.PAGESIZE:
        return 0
    ours = {"read": 0, "write": 0}
    for job in results.jobs:
        for direction in ours.keys() & job.directions.keys():
            ours[direction] += job.directions[direction].io_bytes or 0
    others = max(after[0] - before[0] - ours["read"], 0)
    # For small writes, the filesystem's own bookkeeping can outweigh the data.
    if not ours["write"] or block_bytes >= _LEAST_COUNTABLE_WRITE_BYTES:
        others += max(after[1] - before[1] - ours["write"], 0)
    others = max(others - _OUR_EXTRA_BYTES, 0)
    return round(others / max(others + sum(ours.values()), 1), 3)
