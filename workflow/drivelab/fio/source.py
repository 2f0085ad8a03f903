"""Opens a file read-only as UTF-8, whether it is gzipped or was saved by Windows."""

import codecs
import gzip
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from drivelab.errors import DrivelabError
from drivelab.units import KIB, MIB, format_size

BLOCK_BYTES = 2 * MIB
HEAD_BYTES = 64 * KIB
MAX_TEXT_BYTES = 512 * MIB
# A comment or a code fence, but not a spreadsheet's #DIV/0! or #N/A.
ASIDE = re.compile(r"```|#(?![A-Z/0]+[!?]|N/A)")


def refusal(path: Path, cause: str, line: int | None = None) -> DrivelabError:
    return DrivelabError(f"{path}{f', line {line}' if line else ''}: {cause}")


def _stored_blocks(path: Path, warnings: list[str]) -> Iterator[bytes]:
    try:
        if not path.is_file():
            path.stat()
            raise refusal(path, "is not an ordinary file; give the files that fio wrote")
        with path.open("rb") as file:
            if file.peek(2)[:2] != b"\x1f\x8b":
                yield from iter(lambda: file.read(BLOCK_BYTES), b"")
                return
            block = b""
            try:
                with gzip.open(file) as unpacked:
                    while piece := unpacked.read1(BLOCK_BYTES):
                        block += piece
                        if len(block) >= BLOCK_BYTES:
                            yield block
                            block = b""
            except EOFError:
                warnings.append("the gzip file is cut off; read as far as it goes")
            yield block
    except (gzip.BadGzipFile, zlib.error) as error:
        raise refusal(path, f"is a damaged gzip file ({error}); copy it again") from error
    except OSError as error:
        raise refusal(path, f"cannot be read ({error.strerror})") from error


def _wide_encoding(start: bytes) -> str | None:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = start[0:16:2], start[1:16:2]
    if odd and all(even) and not any(odd):
        return "utf-16-le"
    return "utf-16-be" if odd and all(odd) and not any(even) else None


def blocks(path: Path, warnings: list[str]) -> Generator[bytes]:
    """The text in pieces, with every kind of line end as LF."""
    decoder, held, first = None, b"", True
    for block in _stored_blocks(path, warnings):
        if first and (encoding := _wide_encoding(block)):
            decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        text = decoder.decode(block).encode() if decoder else block
        if first:
            text, first = text.removeprefix(codecs.BOM_UTF8), False
            if b"\0" in text[:KIB].rstrip(b"\0") or text.startswith(b"\0"):
                raise refusal(
                    path,
                    "is binary; give fio's text output, or a table saved as CSV "
                    "(unpack a .fz log with `fio --inflate-log`)",
                    1,
                )
        text, held = held + text, b""
        if b"\r" in text:
            if text.endswith(b"\r"):
                text, held = text[:-1], b"\r"
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield text
    if held:
        yield b"\n"


def decode(data: bytes) -> str:
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(data)
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def read_head(path: Path) -> str:
    with closing(blocks(path, [])) as pieces:
        head = decode(next(pieces, b"")[:HEAD_BYTES])
    if not head.strip():
        raise refusal(path, "is empty; fio writes its output only when it ends normally", 1)
    return head


def read_text(path: Path, warnings: list[str], limit_bytes: int = MAX_TEXT_BYTES) -> str:
    read_head(path)
    data = bytearray()
    for block in blocks(path, warnings):
        data += block
        if len(data) > limit_bytes:
            raise refusal(path, f"is over the limit of {format_size(limit_bytes)}; split it")
    return decode(bytes(data))
