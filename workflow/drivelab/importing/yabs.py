"""The disk results of Yet-Another-Bench-Script, as text or JSON."""

import json
import math
import re
from dataclasses import dataclass, field
from statistics import mean

from drivelab.fio.results.json import non_negative
from drivelab.fio.results.model import Direction, Job, JobResults, damaged
from drivelab.values.units import KIB, MIB, unit_bytes

_SPEED = re.compile(r"(?<![\d.,])(\d{1,9}(?:[.,]\d{1,6})?) *([kKMG]B)/s")
_CELL = re.compile(rf"{_SPEED.pattern} *\( *(\d{{1,9}}(?:[.,]\d)?)([kK]?) *\)")
_DD_HEADING = re.compile(r"Test 1[ |\t]+Test 2[ |\t]+Test 3[ |\t]+Avg")
TEXT_START = re.compile(
    rf"B/s *\( *[\d.,]+[kK]? *\)[ |\t]*\d[\d.,]* *[kKMG]B/s *\(|{_DD_HEADING.pattern}"
    r"|Block Size[ |\t]+\d+[km]b? *\(IOPS\)"
)
JSON_START = re.compile(r'"speed_r"\s*:')
_JSON_PARTS = re.compile(r'"version"\s*:\s*"(v[\d-]{10})"|\{[^{}]*"speed_[rw]"[^{}]*\}?')
_VERSION = re.compile(r"\bv20\d\d-\d\d-\d\d\b")
_BLOCK = re.compile(r"\b([1-9]\d{0,3})([km])b?\b")
# A forum may have joined the lines.
_ROW_STARTS = re.compile(r"(?=\b(?:Block Size|Read|Write|Total)\b)")
# Other scripts copy the layout for other tests. These are what only the mixed test prints.
_SAYS_MIXED = re.compile(r"50/50|\bTotal\b[ |\t]*\d|(?i:yabs|Yet-Another-Bench)|v20\d\d-\d\d-\d\d")
_OTHER_TEST = re.compile(r"(?i)\b(?:rand|seq)\w*[ _-]?(?:read|write|rw)\b[^\n(]{0,40}B/s *\(")
_LOOK_ALIKE = (
    "has the layout of yabs's table, but does not show that it is yabs's test of mixed reads and "
    "writes, with a `Total` row"
)
_TABLES: list[list[int | None]] = [[4 * KIB, 64 * KIB], [512 * KIB, MIB]]
_OPTIONS = {"rw": "randrw", "rwmixread": "50", "ioengine": "libaio", "direct": "1"}
_OPTIONS |= {"iodepth": "64", "numjobs": "2"}
# Before this version, what the text calls KB/s is fio's KiB/s.
_TRUE_UNITS_FROM = "v2026-07-03"
_OLD_SCALE = KIB / 1000


def _block_bytes(text: str) -> int | None:
    match = _BLOCK.search(text)
    return int(match[1]) * int(unit_bytes(match[2], base=1024) or 0) if match else None


def _job(block_bytes: int, moved: dict[str, Direction], version: str, line: int) -> Job:
    kib = block_bytes // KIB
    name = f"rand_rw_{kib}k" if kib % 1024 else f"rand_rw_{kib // 1024}m"
    options = _OPTIONS | {"bs": str(block_bytes)}
    done = {direction: each for direction, each in moved.items() if each.bandwidth_bytes_per_s}
    tool = f"yabs {version}".strip()
    return Job(0, name, options, 0, "ok" if done else "failed", done, tool=tool, line=line)


def parse_json(text: str) -> JobResults:
    """Reads each entry by itself, since a test that fails leaves yabs's JSON invalid."""
    jobs, line, position = [], 1, 0
    version = next(filter(None, _JSON_PARTS.findall(text)), "")  # which may come last
    for part in _JSON_PARTS.finditer(text):
        line, position = line + text.count("\n", position, part.start()), part.start()
        if part[1]:
            version = part[1]
            continue
        try:
            entry = json.loads(part[0])
            if not (block_bytes := _block_bytes(entry["bs"])):
                raise ValueError("no block size")
            moved = {}
            for direction in ("read", "write"):
                iops, kib = entry[f"iops_{direction[0]}"], entry[f"speed_{direction[0]}"]
                moved[direction] = Direction(
                    0, None, 0, non_negative(iops), non_negative(kib) * KIB
                )
            jobs.append(_job(block_bytes, moved, version, line))
        except (KeyError, TypeError, ValueError, OverflowError):
            jobs.append(damaged(line, "an entry of yabs's JSON is cut off or changed"))
    return JobResults(jobs)


def _printed(number: str, unit: float) -> tuple[float, float]:
    """The range that a figure stands for: yabs cuts digits off, and does not round."""
    value, decimals = float(number.replace(",", ".")), len(re.split("[.,]", f"{number}.")[1])
    return value * unit, (value + 10**-decimals) * unit


@dataclass(frozen=True)
class _Cell:
    line: int
    block_bytes: int
    direction: str
    speed: tuple[float, float]
    iops: tuple[float, float]

    def agrees(self, scale: float, slack: float = 0.002) -> bool:
        low, high = (speed * scale / self.block_bytes for speed in self.speed)
        return low * (1 - slack) <= self.iops[1] and high * (1 + slack) >= self.iops[0]

    def moved(self, scale: float) -> Direction:
        """The cell's figures. IOPS come from the speed, which has more digits than `1.6k`."""
        speed = round(self.speed[0] * scale)
        iops = min(max(speed / self.block_bytes, self.iops[0]), self.iops[1] - 1)
        return Direction(0, None, 0, round(iops), speed)


@dataclass
class _Post:
    """One run of yabs, whose figures all have the same units."""

    version: str = ""
    cells: list[_Cell] = field(default_factory=list)

    def has(self, cell: _Cell) -> bool:
        place = (cell.block_bytes, cell.direction)
        return any((own.block_bytes, own.direction) == place for own in self.cells)

    def scale(self, warnings: list[str]) -> float:
        if self.version:
            return _OLD_SCALE if self.version < _TRUE_UNITS_FROM else 1
        old, new = (sum(cell.agrees(scale) for cell in self.cells) for scale in (_OLD_SCALE, 1))
        if self.cells and old == new:
            warnings.append(
                f"names no version, so is read as yabs printed before {_TRUE_UNITS_FROM}; if it is "
                "newer, the speeds are 2.4% too high. Keep its heading"
            )
        return _OLD_SCALE if old >= new else 1

    def jobs(self, warnings: list[str]) -> list[Job]:
        scale = self.scale(warnings)
        by_block: dict[int, list[_Cell]] = {}
        for cell in self.cells:
            by_block.setdefault(cell.block_bytes, []).append(cell)
        jobs = []
        for block_bytes, cells in by_block.items():
            moved = {}
            for cell in cells:
                if cell.agrees(scale, slack=0.05):
                    moved[cell.direction] = cell.moved(scale)
                else:
                    cause = "a speed does not fit its IOPS and block size, and is left out"
                    warnings.append(f"line {cell.line}: {cause}")
            iops = [each.iops for each in moved.values()]
            # Reads and writes of one 50/50 mix differ only by chance.
            if iops and max(iops) > 1.5 * min(iops) + 5:
                jobs.append(damaged(cells[0].line, _LOOK_ALIKE))
            elif moved:
                jobs.append(_job(block_bytes, moved, self.version, cells[0].line))
        return jobs


def _columns(row: str) -> list[str]:
    return [column for column in re.split(r"\||(?<=\))", row) if re.search(r"[\w(]", column)]


def _cells(line: int, direction: str, row: str, blocks: list[int | None]) -> list[_Cell]:
    return [
        _Cell(
            line,
            block_bytes,
            direction,
            _printed(cell[1], unit_bytes(cell[2]) or 0),
            _printed(cell[3], 1000 if cell[4] else 1),
        )
        for block_bytes, column in zip(blocks, _columns(row), strict=False)
        if block_bytes and (cell := _CELL.fullmatch(column.strip()))
    ]


def _likely_blocks(row: str) -> list[int | None]:
    """Guesses the block sizes of a table whose heading was cut off, as some scripts do."""
    for blocks in _TABLES:
        cells = _cells(0, "", row, blocks)
        if len(cells) == 2 and all(cell.agrees(1, slack=0.05) for cell in cells):
            return blocks
    return []


def _dd_job(line: int, direction: str, row: str, version: str, *, says_dd: bool) -> Job:
    """A row of the table that yabs prints without fio. Its first versions read with ioping."""
    speeds = [_printed(number, unit_bytes(unit) or 0)[0] for number, unit in _SPEED.findall(row)]
    if len(speeds) != 4 or not math.isclose(speed := mean(speeds[:3]), speeds[3], rel_tol=0.02):
        return damaged(line, f"{row[:80]!r} is cut off or changed")
    options = {"rw": direction, "iodepth": "1"}
    if direction == "write":
        options |= {"bs": str(64 * KIB), "direct": "1", "zero_buffers": "1"}
    elif says_dd:
        options |= {"bs": str(8 * KIB), "direct": "0"}
    moved = {direction: Direction(0, None, 0, speed / float(options.get("bs", "nan")), speed)}
    tool, name = f"yabs {version}".strip(), "dd" if "bs" in options else "sequential"
    return Job(0, name, options, 0, "ok", moved, tool=tool, reported_pass="mean", line=line)


def parse_text(text: str) -> JobResults:
    other = _OTHER_TEST.search(text)
    if other or not (_SAYS_MIXED.search(text) or _DD_HEADING.search(text)):
        return JobResults(
            [damaged(text.count("\n", 0, other.start() if other else 0) + 1, _LOOK_ALIKE)]
        )
    jobs, warnings, posts = [], [], [_Post()]
    blocks: list[int | None] = []  # of the table that is being read
    dd_rows: set[str] = set()  # those still to come
    says_dd = "dd Sequential" in text
    for number, line in enumerate(text.replace("\xa0", " ").split("\n"), 1):
        for row in _ROW_STARTS.split(line):
            label, figures = re.split(r"(?<=^Block Size)|(?<=^Read)|(?<=^Write)|$", row, maxsplit=1)
            if label == "Block Size":
                blocks = [_block_bytes(column) for column in _columns(figures)[:2]]
            elif label in dd_rows and "B/s" in figures:
                dd_rows.remove(label)
                jobs.append(_dd_job(number, label.lower(), row, posts[-1].version, says_dd=says_dd))
                warnings.append("has yabs's sequential tests, which stand in where fio did not run")
            elif row.startswith("Total"):
                blocks = []
            elif _CELL.search(row) or (blocks and label in ("Read", "Write") and "B/s" in row):
                cells = _cells(number, label.lower(), figures, blocks or _likely_blocks(figures))
                if cells and posts[-1].has(cells[0]):
                    posts.append(_Post())
                posts[-1].cells += cells
                if len(cells) < max(len(blocks), 1):
                    cause = "has figures that are changed or have no heading, and are left out"
                    warnings.append(f"line {number}: {row[:80]!r} {cause}")
            if version := _VERSION.search(row):
                posts.append(_Post(version[0]))
            if _DD_HEADING.search(row):
                dd_rows = {"Read", "Write"}
    jobs += [job for post in posts for job in post.jobs(warnings)]
    return JobResults(
        jobs or [damaged(1, "has yabs's table without figures that fit it")], warnings
    )
