"""Reads a command line and job file as fio 3.41 does, as far as the rehearsal models them."""

import re
from dataclasses import dataclass
from pathlib import Path

from rehearsal.specs import REFILL_SPEED, STAMP_SPEED, Load

_OF_THE_PROGRAM = {"output", "output-format", "eta", "readonly"}
_MODELLED = """
    name filename rw rwmixread rwmixwrite bs iodepth numjobs ioengine direct offset size io_size
    offset_increment loops runtime time_based startdelay ramp_time stonewall new_group
    group_reporting end_fsync fsync fdatasync refill_buffers scramble_buffers zero_buffers
    buffer_pattern buffer_compress_percentage read_iolog write_bw_log write_iops_log write_lat_log
    log_avg_msec bwavgtime iopsavgtime log_offset log_issue_time allow_file_create
"""
_WITHOUT_EFFECT = """
    thread disk_util norandommap random_generator randseed randrepeat buffer_compress_chunk
    create_on_open fallocate invalidate description
"""
_KNOWN = {*_MODELLED.split(), *_WITHOUT_EFFECT.split()}
_ALIASES = {"readwrite": "rw", "blocksize": "bs", "io_limit": "io_size"}
_ALIASES |= {"wait_for_previous": "stonewall"}
_QUEUEING = {"io_uring": True, "libaio": True, "psync": False, "sync": False, "pvsync": False}
_READ_SHARES = {"read": 1, "write": 0, "rw": None, "readwrite": None}
_SECONDS = {"": 1, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


class NotModelledError(Exception):
    """The rehearsal must learn this before it can say anything about the job."""


@dataclass(frozen=True)
class Job:
    name: str
    own: dict
    options: dict
    """With those of the command line and of [global]."""

    def flag(self, name):
        return self.options.get(name, "0") != "0"

    def number(self, name, default=0):
        """Bytes or a count. fio reads MB as binary and MiB as decimal."""
        text = self.options.get(name, str(default)).lower()
        if not (match := re.fullmatch(r"(\d+)(?:([kmgt])(i?)b?)?", text)):
            raise NotModelledError(f"{name}={text}")
        return int(match[1]) * (1000 if match[3] else 1024) ** " kmgt".index(match[2] or " ")

    def seconds(self, name):
        text = self.options.get(name, "0")
        if not (match := re.fullmatch(r"(\d+)(us|ms|s|m|h|)", text)):
            raise NotModelledError(f"{name}={text}")
        return int(match[1]) * _SECONDS[match[2]]

    def data(self, block):
        """The share that compression leaves, and the time to make one block."""
        percent = self.number("buffer_compress_percentage")
        pattern, stamped = self.options.get("buffer_pattern", ""), self.flag("scramble_buffers")
        if pattern.startswith("'") and stamped and block >= 2**17:
            page = Path(pattern.strip("'")).read_bytes()[:4096]
            return 0.04 + 0.88 * len(page.rstrip(b"\0")) / 4096, block / STAMP_SPEED
        if self.flag("zero_buffers") or pattern or percent == 100:
            return 0.04 * stamped, block / STAMP_SPEED * (stamped or self.flag("refill_buffers"))
        if self.options.get("refill_buffers", "1" if percent else "0") != "0":
            left = 1 - percent / 100
            return left, block * (left / REFILL_SPEED + (1 - left) / STAMP_SPEED)
        if (
            "buffer_compress_percentage" in self.options
            or self.options.get("scramble_buffers") == "0"
        ):
            return 0.01, 0  # One buffer, over and over.
        return 0.09 if block < 2**17 else 0.9 if block < 2**20 else 0.95, block / STAMP_SPEED

    def load(self, target_bytes):
        rw, engine = self.options.get("rw", "read"), self.options.get("ioengine", "psync")
        if rw.removeprefix("rand") not in _READ_SHARES or engine not in _QUEUEING:
            raise NotModelledError(f"rw={rw} with ioengine={engine}")
        reads = _READ_SHARES[rw.removeprefix("rand")]
        if reads is None:
            reads = self.number("rwmixread", 100 - self.number("rwmixwrite", 50)) / 100
        block, offset, direct = self.number("bs", 4096), self.number("offset"), self.flag("direct")
        span = self.number("size") or target_bytes - offset
        stored, making_s = self.data(block)
        return Load(
            *(rw.startswith("rand"), reads, block, span // block * block, offset),
            depth=self.number("iodepth", 1) if _QUEUEING[engine] and direct else 1,
            workers=self.number("numjobs", 1),
            stored=stored,
            making_s=making_s,
            sync_every=self.number("fsync") or self.number("fdatasync"),
            buffered=not direct,
        )


def _option(text):
    name, _, value = (part.strip() for part in text.partition("="))
    name = _ALIASES.get(name, name)
    if name not in _KNOWN:
        raise NotModelledError(f"fio's option {name}")
    return name, value


def parse(arguments, variables, folder):
    """The program's own options, and the jobs in order."""
    program, shared, lines = {}, {}, []
    for argument in arguments:
        name, _, value = argument.removeprefix("--").partition("=")
        if not argument.startswith("--"):
            lines += Path(folder, argument).read_text().splitlines()
        elif name in _OF_THE_PROGRAM:
            program[name] = value
        else:
            lines.append(f"[{value}]" if name == "name" else argument[2:])
    sections, section = [], shared
    for raw in lines:
        line = re.sub(r"\$\{(\w+)\}", lambda m: variables.get(m[1], ""), re.split("[;#]", raw)[0])
        if (line := line.strip()) == "[global]":
            section = shared
        elif line.startswith("["):
            section = {}
            sections.append((line[1:-1], section, dict(shared)))
        elif line:
            section.update([_option(line)])
    jobs = [Job(own.get("name", name), own, above | own) for name, own, above in sections]
    return program, shared, jobs


def replayed(path):
    """Of a version-2 iolog: each file's name, direction, bytes, block size and flushes."""
    header, _, text = Path(path).read_text().partition("\n")
    if header != "fio version 2 iolog":
        raise NotModelledError(f"an iolog that starts with {header!r}")
    for part in text.split(" close\n")[:-1]:
        lines = part.partition(" open\n")[2].split("\n")[:-1]
        flushes = lines[-1].split()[1] in ("sync", "datasync")
        lines = lines[: len(lines) - flushes]
        name, verb, start, block = lines[0].split()
        _, last_verb, last, length = lines[-1].split()
        if start != "0" or last_verb != verb or int(last) != int(block) * (len(lines) - 1):
            raise NotModelledError(f"an iolog that does not go through {name} in order")
        yield name, verb, int(last) + int(length), int(block), flushes
