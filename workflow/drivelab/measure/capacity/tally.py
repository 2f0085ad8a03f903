"""Counts the bytes that came back good, damaged, misplaced or not at all."""

from pydantic import BaseModel

from drivelab.measure.capacity.pattern import SECTOR_BYTES, SectorState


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
    """All that one fill and its reading back showed."""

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
