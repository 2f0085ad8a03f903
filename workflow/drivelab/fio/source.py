"""Lists and reads users' files, whether they are gzipped or were saved by Windows."""

import codecs
import gzip
import io
import os
import re
import resource
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

from drivelab.system.errors import DrivelabError
from drivelab.values.units import KIB, MIB, format_size
from drivelab.values.words import natural_order

BLOCK_BYTES = 2 * MIB
HEAD_BYTES = 64 * KIB
MAX_TEXT_BYTES = 512 * MIB
# Parsed, text takes several times its own size.
_MEMORY_PER_BYTE = 16
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16le", "utf-16be", "utf-32", "cp1252")
# A comment or a code fence, but not a spreadsheet's #DIV/0! or #N/A.
COMMENT = re.compile(r"```|#(?![A-Z/0]+[!?]|N/A)")


def refusal(path: Path, cause: str, line: int | None = None) -> DrivelabError:
    return DrivelabError(f"{path}{f', line {line}' if line else ''}: {cause}")


def stored_blocks(path: Path, warnings: list[str]) -> Iterator[bytes]:
    try:
        if not path.is_file():
            path.stat()
            raise refusal(path, "is not an ordinary file; give the files that fio wrote")
        with path.open("rb") as file:
            is_gzip = file.peek(2)[:2] == b"\x1f\x8b"
            # Unlike read, read1 keeps what comes before the end of a cut-off gzip file.
            read = gzip.GzipFile(fileobj=file).read1 if is_gzip else file.read
            yield from iter(lambda: read(BLOCK_BYTES), b"")
    except EOFError:
        warnings.append("the gzip file is cut off; read as far as it goes")
    except (gzip.BadGzipFile, zlib.error) as error:
        raise refusal(path, f"is a damaged gzip file ({error}); copy it again") from error
    except OSError as error:
        raise refusal(path, f"cannot be read ({error.strerror})") from error


def _encoding(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:  # as all that fio writes is; asking takes 5 ms
        return "utf-8"
    import chardet

    whole = data[: len(data) // 4 * 4]  # a cut-off file may end within a wide character
    found = chardet.detect(whole, max_bytes=2 * BLOCK_BYTES, include_encodings=_ENCODINGS)
    return (found["encoding"] or "ascii").replace("ascii", "utf-8")


def blocks(path: Path, warnings: list[str]) -> Iterator[str]:
    """The text in pieces, with every kind of line end as LF."""
    stored = stored_blocks(path, warnings)
    encoding = _encoding(first := next(stored, b""))
    start = first[: 4 * KIB].decode(encoding, "replace")[:KIB]
    if "\0" in start.rstrip("\0") or start.startswith("\0"):
        remedy = "give text, or a table saved as CSV (unpack a .fz log with `fio --inflate-log`)"
        raise refusal(path, f"is binary; {remedy}", 1)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    yield from map(newlines.decode, map(decoder.decode, chain([first], stored)))
    yield newlines.decode("", final=True)


def read_head(path: Path) -> str:
    return next(blocks(path, []))[:HEAD_BYTES]


def read_text(path: Path, warnings: list[str], limit_bytes: int = MAX_TEXT_BYTES) -> str:
    """The whole text, unless it is over the limit or would not fit in memory once parsed."""
    text, memory_bytes = "", _usable_memory_bytes()
    for block in blocks(path, warnings):
        text += block
        if len(text) > limit_bytes:
            raise refusal(path, f"is over the limit of {format_size(limit_bytes)}; split it")
        if len(text) > (most_bytes := memory_bytes // _MEMORY_PER_BYTE):
            raise refusal(
                path,
                f"holds over {format_size(most_bytes)} of text, too much to read with "
                f"{format_size(memory_bytes)} of memory; split it",
            )
    return text


# By the name of the controller in /proc/self/cgroup: none in version 2.
_GROUP_LIMITS = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def _group_limits() -> Iterator[int]:
    """The limits of our control group and those above it, as Docker, systemd and Slurm set."""
    table = Path("/proc/self/cgroup")
    has_groups = sys.platform == "linux" and table.exists()
    for line in table.read_bytes().splitlines() if has_groups else []:
        _, controller, name = os.fsdecode(line).split(":", 2)
        if controller in _GROUP_LIMITS:
            group = Path(name.lstrip("/"))
            for each in (group, *group.parents):
                file = Path("/sys/fs/cgroup", controller, each, _GROUP_LIMITS[controller])
                with suppress(OSError, ValueError):
                    yield int(file.read_text())


@cache
def _usable_memory_bytes() -> int:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    own = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in (installed, *own, *_group_limits()) if limit > 0)


# Our own output in the working folder, which would be mistaken for the imported drive's.
_OUR_FOLDERS = ("results", "data/raw", "data/example", "data/published")


def files_in(source: Path, on_error: Callable[[OSError], None] | None = None) -> list[Path]:
    """Every file under `source`, except hidden ones and those in drivelab's own folders."""
    if not source.is_dir():
        return [source]
    ours = {Path(name).resolve() for name in _OUR_FOLDERS}
    found = []
    for folder, folders, names in source.walk(on_error=on_error):
        folders[:] = [n for n in folders if n[0] != "." and (folder / n).resolve() not in ours]
        found += [folder / name for name in names if name[0] != "."]
    return sorted(found, key=lambda path: (natural_order(str(path)), path))
