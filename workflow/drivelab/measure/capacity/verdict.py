"""Decides, from what was read back, whether a drive is genuine, fake or faulty."""

from typing import Literal

from pydantic import BaseModel

from drivelab.measure.capacity.pattern import SECTOR_BYTES, SectorState
from drivelab.values.schema import Record
from drivelab.values.units import MB, format_size


class LostRange(BaseModel):
    """An unbroken range in which all data was lost or misplaced."""

    place: int = 0
    """The position at which the last surviving data before it ends."""
    size_bytes: int = 0
    good_bytes_before: int = 0


class Tally(BaseModel):
    good_bytes: int = 0
    damaged_bytes: int = 0
    misplaced_bytes: int = 0
    lost_bytes: int = 0
    unreadable_bytes: int = 0
    longest_gap: LostRange = LostRange()
    last_gap: LostRange = LostRange()
    """The range that is still open at the end of what has been counted, if any."""

    @property
    def tested_bytes(self) -> int:
        return self.good_bytes + self.damaged_bytes + self.gone_bytes + self.unreadable_bytes

    @property
    def gone_bytes(self) -> int:
        return self.misplaced_bytes + self.lost_bytes

    def add(self, place: int, size_bytes: int, sectors: list[SectorState] | None) -> None:
        """Count the next range, in the order of writing. None stands for all good."""
        if sectors is None:
            self.good_bytes += size_bytes
            self._begin_gap(place + size_bytes)
            return
        kept = [number for number, state in enumerate(sectors) if state in ("good", "damaged")]
        self._lengthen_gap(SECTOR_BYTES * kept[0] if kept else size_bytes)
        self.good_bytes += SECTOR_BYTES * sectors.count("good")
        self.damaged_bytes += SECTOR_BYTES * sectors.count("damaged")
        self.misplaced_bytes += SECTOR_BYTES * sectors.count("misplaced")
        self.lost_bytes += SECTOR_BYTES * sectors.count("lost")
        if kept:
            kept_bytes = SECTOR_BYTES * (kept[-1] + 1)
            self._begin_gap(place + kept_bytes)
            self._lengthen_gap(size_bytes - kept_bytes)

    def _begin_gap(self, place: int) -> None:
        self.last_gap = LostRange(place=place, good_bytes_before=self.good_bytes)

    def _lengthen_gap(self, size_bytes: int) -> None:
        self.last_gap.size_bytes += size_bytes
        if self.last_gap.size_bytes > self.longest_gap.size_bytes:
            self.longest_gap = self.last_gap


class Evidence(BaseModel):
    """What was seen in filling the volume once and reading it back."""

    tally: Tally = Tally()
    by_address: bool = False
    """Whether places are addresses on the volume."""
    samples: Tally | None = None
    """The samples that proved it a fake before it was full."""
    write_error: str | None = None
    maybe_cached: bool = False
    """Whether a cache that we could not empty may have answered the reads."""
    write_s: float = 0
    read_s: float = 0

    @property
    def stopped_early(self) -> bool:
        return self.samples is not None


type CapacityAnswer = Literal["genuine", "fake", "faulty", "incomplete"]

_NEARLY_ALL = 0.9
# With less, a drive of half the claimed size could pass.
_LEAST_TESTED_SHARE = 0.5
_LEAST_FAKED_SHARE, _GROSS_SHARE = 0.01, 0.25
_MUCH_SMALLER = 0.8


class CapacityResult(Record):
    answer: CapacityAnswer
    reason: str
    notes: list[str]
    tested_bytes: int
    good_bytes: int
    real_bytes: int | None
    """About how much a fake can hold."""
    damaged_bytes: int
    misplaced_bytes: int
    lost_bytes: int
    unreadable_bytes: int
    volume_bytes: int
    drive_bytes: int | None
    stopped_early: bool
    write_mb_s: float
    read_mb_s: float


def _about(size_bytes: int) -> str:
    """A size to three figures, in decimal units as on the packet."""
    return format_size(float(f"{size_bytes:.3g}"))


def _wraps(tally: Tally) -> bool:
    return tally.misplaced_bytes > _LEAST_FAKED_SHARE * tally.tested_bytes


def _drops(tally: Tally) -> bool:
    """Whether it drops writes past some point. A dead patch has good flash after it."""
    gap = tally.longest_gap
    good_bytes_after = tally.good_bytes - gap.good_bytes_before
    return gap.size_bytes > _GROSS_SHARE * tally.tested_bytes or (
        gap.size_bytes > max(_LEAST_FAKED_SHARE * tally.tested_bytes, good_bytes_after)
    )


def _real_bytes(evidence: Evidence) -> int:
    tally, gap = evidence.tally, evidence.tally.longest_gap
    if evidence.samples and tally.unreadable_bytes > tally.tested_bytes / 100:
        # The fake has since wrecked its filesystem.
        return tally.tested_bytes * evidence.samples.good_bytes // evidence.samples.tested_bytes
    is_from_the_front = evidence.by_address or gap.good_bytes_before >= tally.good_bytes / 2
    if _drops(tally) and not _wraps(tally) and is_from_the_front:
        return gap.place
    return tally.good_bytes


def _faults(evidence: Evidence) -> str:
    tally = evidence.tally
    sizes = {
        "came back with changed bits": tally.damaged_bytes,
        "came back as other data": tally.gone_bytes,
        "could not be read": tally.unreadable_bytes,
    }
    faults = [f"{_about(size)} {what}" for what, size in sizes.items() if size]
    if evidence.write_error:
        faults.append(f"the drive refused to take more ({evidence.write_error})")
    return ", and ".join(faults)


def _answer(
    evidence: Evidence, volume_bytes: int, reserved_bytes: int
) -> tuple[CapacityAnswer, str]:
    tally = evidence.tally
    tested, volume = _about(tally.tested_bytes), _about(volume_bytes)
    if evidence.stopped_early or _wraps(tally) or _drops(tally):
        beyond = (
            "overwrites what was there before" if _wraps(evidence.samples or tally) else "is lost"
        )
        return "fake", (
            f"It claims {volume}, but holds only about {_about(_real_bytes(evidence))}. "
            f"Whatever is written beyond that {beyond}."
        )
    if faults := _faults(evidence):
        return "faulty", f"Of {tested} written, {faults}. Do not trust it with files."
    if evidence.maybe_cached:
        return "incomplete", (
            f"All of {tested} came back, but perhaps from this computer's memory. Run as root, "
            "so that the cache beneath the filesystem can be emptied."
        )
    usable_bytes = volume_bytes - reserved_bytes
    if tally.tested_bytes <= max(_NEARLY_ALL * usable_bytes, _LEAST_TESTED_SHARE * volume_bytes):
        return "incomplete", (
            f"All of {tested} came back, but the rest of the volume's {volume} was not free to "
            "be tested. Empty it or format it as exFAT, and run again."
        )
    return "genuine", f"All of its free space, {tested} of {volume}, came back as it was written."


def judge(
    evidence: Evidence, volume_bytes: int, reserved_bytes: int, drive_bytes: int | None
) -> CapacityResult:
    """`reserved_bytes` is neither used nor free: ext4's blocks for root, or btrfs's metadata."""
    tally = evidence.tally
    answer, reason = _answer(evidence, volume_bytes, reserved_bytes)
    notes = []
    if evidence.stopped_early:
        notes.append(f"The test stopped early, after {_about(tally.tested_bytes)}.")
        if not evidence.by_address and not _wraps(tally):
            notes.append("If it has held files since it was formatted, it may hold somewhat more.")
    if answer == "genuine" and tally.tested_bytes < _NEARLY_ALL * volume_bytes:
        notes.append(
            f"The filesystem keeps {_about(volume_bytes - tally.tested_bytes)} for itself, which "
            "was not tested. Format the drive as exFAT to test that too."
        )
    if answer == "fake":
        notes.append("The test may have damaged its filesystem. Format it before any further use.")
    if drive_bytes and volume_bytes < _MUCH_SMALLER * drive_bytes:
        notes.append(
            f"The volume has {_about(volume_bytes)} of a drive that claims "
            f"{_about(drive_bytes)}. The rest was not tested: format the whole drive for that."
        )
    return CapacityResult(
        answer=answer,
        reason=reason,
        notes=notes,
        tested_bytes=tally.tested_bytes,
        real_bytes=_real_bytes(evidence) if answer == "fake" else None,
        **tally.model_dump(exclude={"longest_gap", "last_gap"}),
        volume_bytes=volume_bytes,
        drive_bytes=drive_bytes,
        stopped_early=evidence.stopped_early,
        write_mb_s=round(tally.tested_bytes / MB / evidence.write_s, 1),
        read_mb_s=round(tally.tested_bytes / MB / evidence.read_s, 1),
    )
