"""Reads a command line and job file as fio 3.41 does, as far as the simulator models them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from drivelab.simulator.spec import REFILL_SPEED, STAMP_SPEED, Load
from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB, MIB

_OF_THE_PROGRAM = {"output", "output-format", "eta", "readonly"}
_MODELLED = """
    name filename rw rwmixread rwmixwrite bs iodepth numjobs ioengine direct offset size io_size
    offset_increment loops runtime time_based startdelay ramp_time stonewall new_group
    group_reporting end_fsync fsync fdatasync refill_buffers scramble_buffers zero_buffers
    buffer_pattern buffer_compress_percentage allow_file_create rate rate_iops rate_process
    read_iolog replay_no_stall replay_time_scale replay_redirect percentile_list
    write_bw_log write_iops_log write_lat_log log_avg_msec bwavgtime iopsavgtime log_offset
    log_issue_time write_hist_log log_hist_msec log_hist_coarseness
"""
_WITHOUT_EFFECT = """
    thread disk_util norandommap random_generator randseed randrepeat buffer_compress_chunk
    create_on_open fallocate invalidate description
"""
_KNOWN = {*_MODELLED.split(), *_WITHOUT_EFFECT.split()}
_ALIASES = {
    "readwrite": "rw",
    "blocksize": "bs",
    "io_limit": "io_size",
    "wait_for_previous": "stonewall",
}
_QUEUEING, _SYNCHRONOUS = ("io_uring", "libaio", "posixaio"), ("psync", "sync", "pvsync")
_SECONDS = {"": 1, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


class NotModelledError(DrivelabError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"A simulated drive cannot run {what}. Change the job, or run it on a real drive."
        )


def _number(name: str, text: str) -> int:
    """fio reads MB as binary and MiB as decimal."""
    if not (match := re.fullmatch(r"(\d+)(?:([kmgt])(i?)b?)?", text.lower())):
        raise NotModelledError(f"{name}={text}")
    unit: int = (1000 if match[3] else 1024) ** " kmgt".index(match[2] or " ")
    return int(match[1]) * unit


@dataclass(frozen=True)
class SimulatedJob:
    name: str
    own: dict[str, str]
    options: dict[str, str]
    """With those of the command line and of [global]."""

    def flag(self, name: str) -> bool:
        return self.options.get(name, "0") != "0"

    def number(self, name: str, default: int = 0) -> int:
        return _number(name, self.options.get(name, str(default)))

    def seconds(self, name: str) -> float:
        text = self.options.get(name, "0")
        if not (match := re.fullmatch(r"(\d+)(us|ms|s|m|h|)", text)):
            raise NotModelledError(f"{name}={text}")
        return int(match[1]) * _SECONDS[match[2]]

    def rates(self, load: Load) -> tuple[float, float]:
        """The most reads, and the most writes, a second. One figure applies to each separately."""
        name, unit = ("rate", load.block) if "rate" in self.options else ("rate_iops", 1)
        texts = self.options.get(name, "").split(",")
        read, write = (
            load.workers * _number(name, text or "0") / unit or math.inf for text in (texts * 2)[:2]
        )
        return read, write

    def data(self, block: int) -> tuple[float, float]:
        """The share that compression leaves, and the time to make one block."""
        percent = self.number("buffer_compress_percentage")
        pattern, stamped = self.options.get("buffer_pattern", ""), self.flag("scramble_buffers")
        stamping_s = block / STAMP_SPEED
        if pattern.startswith("'") and stamped and block >= 128 * KIB:
            with Path(pattern.strip("'")).open("rb") as file:
                return 0.04 + 0.88 * len(file.read(4 * KIB).rstrip(b"\0")) / (4 * KIB), stamping_s
        if self.flag("zero_buffers") or pattern or percent == 100:
            return 0.04 * stamped, stamping_s * (stamped or self.flag("refill_buffers"))
        if self.options.get("refill_buffers", "1" if percent else "0") != "0":
            left = 1 - percent / 100
            return left, block * left / REFILL_SPEED + (1 - left) * stamping_s
        if percent or self.options.get("scramble_buffers") == "0":
            return 0.01, 0  # One buffer, over and over.
        return 0.09 if block < 128 * KIB else 0.9 if block < MIB else 0.95, stamping_s

    def load(self, target_bytes: int) -> Load:
        rw, engine = self.options.get("rw", "read"), self.options.get("ioengine", "psync")
        mix = self.number("rwmixread", 100 - self.number("rwmixwrite", 50)) / 100
        read_shares = {"read": 1, "write": 0, "rw": mix, "readwrite": mix}
        if rw.removeprefix("rand") not in read_shares or engine not in _QUEUEING + _SYNCHRONOUS:
            raise NotModelledError(f"rw={rw} with ioengine={engine}")
        block, offset, direct = self.number("bs", 4096), self.number("offset"), self.flag("direct")
        stored, making_s = self.data(block)
        return Load(
            random=rw.startswith("rand"),
            read_share=read_shares[rw.removeprefix("rand")],
            block=block,
            span=(self.number("size") or target_bytes - offset) // block * block,
            offset=offset,
            depth=self.number("iodepth", 1) if engine in _QUEUEING and direct else 1,
            workers=self.number("numjobs", 1),
            stored=stored,
            making_s=making_s,
            sync_every=self.number("fsync") or self.number("fdatasync"),
            buffered=not direct,
        )


class Command(NamedTuple):
    program: dict[str, str]
    """The options of fio itself, such as `output`."""
    shared: dict[str, str]
    jobs: list[SimulatedJob]


def _option(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    name = _ALIASES.get(name, name)
    if name not in _KNOWN:
        raise NotModelledError(f"fio's option {name}")
    return name, value


def parse(arguments: Sequence[str], folder: Path, variables: Mapping[str, str]) -> Command:
    program: dict[str, str] = {}
    lines: list[str] = []
    for argument in arguments:
        name, _, value = argument.removeprefix("--").partition("=")
        if not argument.startswith("--"):
            lines += Path(folder, argument).read_text("utf-8").splitlines()
        elif name in _OF_THE_PROGRAM:
            program[name] = value
        else:
            lines.append(f"[{value}]" if name == "name" else argument[2:])
    shared: dict[str, str] = {}
    sections, section = [], shared
    for raw in lines:
        line = raw.partition(";")[0].partition("#")[0].strip()
        if "$" in line:
            line = re.sub(r"\$\{(\w+)\}", lambda match: variables.get(str(match[1]), ""), line)
        if line == "[global]":
            section = shared
        elif line.startswith("["):
            section = {}
            sections.append((line[1:-1], section, dict(shared)))
        elif line:
            section.update([_option(line)])
    jobs = [SimulatedJob(own.get("name", name), own, above | own) for name, own, above in sections]
    return Command(program, shared, jobs)
