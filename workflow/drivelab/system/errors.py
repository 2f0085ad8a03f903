"""What users are told when something is wrong, and output that survives a failed write."""

import errno
import io
import logging
import os
import re
import sys
from collections.abc import Buffer

LOG = logging.getLogger("drivelab")
LOG.addHandler(logging.NullHandler())
VOLUME_FULL = "The volume is full. Free some space, then run again; all that was stored is kept."


class DrivelabError(Exception):
    """An error that names its cause and remedy. It is shown without a traceback."""


def say(message: object) -> None:
    """Print to stderr, without control codes: a message may quote a stranger's file."""
    text = "".join(char if char.isprintable() else "?" for char in str(message))
    print(f"drivelab: {text}", file=sys.stderr)


def require_utf8(name: object) -> None:
    """Refuse a path that settings and stored data, which are JSON, could not hold."""
    try:
        str(name).encode()
    except UnicodeEncodeError:
        shown = re.sub("[\ud800-\udfff]", "?", str(name))
        raise DrivelabError(
            f"{shown} has a name that is not UTF-8, at the `?`. Rename that folder or file."
        ) from None


def is_out_of_memory(error: Exception) -> bool:
    return (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or (isinstance(error, RuntimeError) and str(error) == "can't start new thread")
    )


def described(error: Exception) -> str:
    """One plain message for any error. The traceback of a fault in the code goes to the log."""
    if isinstance(error, DrivelabError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return VOLUME_FULL
    if is_out_of_memory(error):
        return "Memory ran out. Close other programs or raise the limit on memory, then run again."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'}: {error.strerror}. Correct that, then run again."
    LOG.error("", exc_info=error)
    return f"a fault in the code ({type(error).__name__}: {error}). results/logs has the details."


_write_errors: dict[int, OSError] = {}


class _Tolerant(io.FileIO):
    """Remembers a failed write and drops all later ones, so that the work itself can finish."""

    def write(self, data: Buffer) -> int:
        if self.fileno() not in _write_errors:
            try:
                return super().write(data)
            except OSError as error:
                _write_errors[self.fileno()] = error
        return memoryview(data).nbytes


def guard_streams() -> None:
    """Make failed writes to stdout and stderr harmless, unless a caller has replaced them."""
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        stream = getattr(sys, name)
        if stream is None:
            # Otherwise the next file opened gets this descriptor, and our jobs' output with it.
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            os.set_inheritable(descriptor, True)
        if stream is getattr(sys, f"__{name}__"):
            guarded = io.TextIOWrapper(
                io.BufferedWriter(_Tolerant(descriptor, "w", closefd=False)),
                encoding=stream.encoding if stream else "utf-8",
                errors="backslashreplace",
                line_buffering=name == "stderr" or os.isatty(descriptor),
            )
            setattr(sys, name, guarded)


def why_output_was_lost() -> str | None:
    """Why stdout could not be written. A closed pipe, as from `head`, is no failure."""
    sys.stdout.flush()
    error = _write_errors.get(1)
    return error.strerror if error and not isinstance(error, BrokenPipeError) else None
