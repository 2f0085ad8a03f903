"""What users are told when something is wrong."""

import errno
import logging
import re
import sys

LOG = logging.getLogger("drivelab")
LOG.addHandler(logging.NullHandler())
VOLUME_FULL = "The volume is full. Free some space, then run again; all that was stored is kept."


class DrivelabError(Exception):
    """Its text names the cause and the remedy, and is shown without a traceback."""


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
