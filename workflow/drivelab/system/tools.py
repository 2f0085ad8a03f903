"""Running the system's storage programs."""

import os
import shutil
import subprocess
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from drivelab.system.errors import DrivelabError
from drivelab.system.stopping import postponed

# An ordinary user's PATH often lacks these.
_SBIN = ("/usr/local/sbin", "/usr/sbin", "/sbin", "/opt/homebrew/sbin")
_KILL_WAIT_S = 2


class MissingToolError(DrivelabError):
    def __init__(self, name: str) -> None:
        super().__init__(f"`{name}` is not installed. Install it, then run again.")
        self.name = name


class ToolFailedError(DrivelabError):
    def __init__(self, name: str, status: int, output: bytes, errors: bytes) -> None:
        said = (errors.strip() or output.strip()).decode(errors="replace")[-1000:]
        super().__init__(f"`{name}` failed with status {status}: {said or 'it gave no reason'}")
        self.output = output.decode(errors="replace")


def _search_path() -> str:
    return os.pathsep.join([*filter(None, os.get_exec_path()), *_SBIN])


def find_tool(name: str) -> str | None:
    return shutil.which(name, path=_search_path())


def run_tool(
    *command: str | Path,
    stdin: bytes | None = None,
    ok: Collection[int] = (0,),
    timeout_s: float | None = 60,
) -> str:
    """The program's output. Errors quote neither `stdin` nor the arguments, which may be secret."""
    name = Path(command[0]).name
    program = find_tool(str(command[0]))
    if program is None:
        raise MissingToolError(name)
    with ExitStack() as ending:
        try:
            with postponed():
                process = subprocess.Popen(
                    [program, *command[1:]],
                    stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env=os.environ | {"LC_ALL": "C", "PATH": _search_path()},
                )
                ending.callback(_kill, process)
        except OSError as error:
            raise DrivelabError(f"`{name}` could not start: {error.strerror}.") from None
        try:
            output, errors = process.communicate(stdin, timeout_s)
        except subprocess.TimeoutExpired:
            raise DrivelabError(
                f"`{name}` did not finish within {timeout_s:g} s. Check that the drive responds."
            ) from None
        ending.pop_all()
    if process.returncode not in ok:
        raise ToolFailedError(name, process.returncode, output, errors)
    return output.decode(errors="replace")


def ask_tool(*command: str | Path, timeout_s: float = 60) -> str:
    """The program's output; empty if it is missing or fails."""
    try:
        return run_tool(*command, timeout_s=timeout_s)
    except DrivelabError:
        return ""


def _kill(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    # A program stuck on a dead drive cannot be killed, so the wait has a limit too.
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=_KILL_WAIT_S)
