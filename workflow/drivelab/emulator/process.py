"""Starts and stops an emulator: its server process and the loop device on top."""

import ctypes.util
import importlib.util
import itertools
import json
import os
import select
import subprocess
import sys
import threading
from pathlib import Path

from drivelab.emulator.flash import PAGE_BYTES
from drivelab.emulator.models import Parameters
from drivelab.emulator.site import SERVER_MODULE, Site, claim_site
from drivelab.system.errors import DrivelabError
from drivelab.system.stopping import postponed
from drivelab.system.tools import find_tool, run_tool

_START_TIMEOUT_S = 60


def _libfuse() -> str | None:
    return os.environ.get("FUSE_LIBRARY_PATH") or ctypes.util.find_library("fuse3")


def missing_requirements() -> list[str]:
    """What this machine lacks for running an emulator, each with the way to get it."""
    if sys.platform != "linux":
        return ["Linux (use a Linux virtual machine)"]
    present = {
        "root (run with sudo)": os.geteuid() == 0,
        "/dev/fuse (run `modprobe fuse`, or start the container with --privileged)": Path(
            "/dev/fuse"
        ).exists(),
        "loop devices (run `modprobe loop`, or start the container with --privileged)": Path(
            "/dev/loop-control"
        ).exists(),
        "losetup (install util-linux)": find_tool("losetup"),
        "libfuse 3 (install your system's fuse3 package, or conda-forge's libfuse3)": _libfuse(),
        "mfusepy (run `pip install mfusepy`)": importlib.util.find_spec("mfusepy"),
    }
    return [need for need, found in present.items() if not found]


class Emulator:
    def __init__(self, model: str, parameters: Parameters) -> None:
        self._arguments = (model, parameters.model_dump_json())
        self._claim: tuple[Site, int] | None = None
        self._server: subprocess.Popen[bytes] | None = None
        self._channel = threading.Lock()
        self._numbers = itertools.count()

    def start(self) -> Path:
        """Return the loop device. `stop` undoes even a start that failed."""
        site, _ = self._claim = claim_site()
        with site.log.open("wb") as log, postponed():
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-m", SERVER_MODULE, str(site.folder), *self._arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                cwd="/",
                # mfusepy would prefer libfuse 2.
                env=os.environ | {"FUSE_LIBRARY_PATH": _libfuse() or ""},
                # Ctrl-C must not end the server while a filesystem still needs it.
                start_new_session=True,
            )
        site.pid_file.write_text(str(self._server.pid))
        self._ask("readings", _START_TIMEOUT_S)
        options = ("--find", "--show", "--direct-io=on", f"--sector-size={PAGE_BYTES}")
        return Path(run_tool("losetup", *options, site.image).strip())

    def stop(self) -> None:
        if self._claim is None:
            return
        site, lock = self._claim
        try:
            site.abandon()
        finally:
            with self._channel:
                if self._server:
                    self._server.kill()
                    self._server.communicate()
                self._server = self._claim = None
            os.close(lock)

    def purge(self) -> None:
        self._ask("purge", _START_TIMEOUT_S)

    def readings(self) -> dict[str, float]:
        return self._ask("readings", timeout_s=5)

    def _ask(self, command: str, timeout_s: float) -> dict[str, float]:
        with self._channel:
            server = self._server
            if not (self._claim and server and server.stdin and server.stdout):
                raise DrivelabError("The emulator is not running. Attach the drive first.")
            number = next(self._numbers)
            try:
                server.stdin.write(f"{number} {command}\n".encode())
                # Numbered, so that the answer to a command that timed out is never taken for ours.
                while select.select([server.stdout], [], [], timeout_s)[0]:
                    answers = server.stdout.read(1 << 16).splitlines()
                    if not answers:
                        break
                    answered, readings = json.loads(answers[-1])
                    if answered == number:
                        return dict(readings)
            except BrokenPipeError:
                pass
            log = self._claim[0].log
            said = log.read_text(errors="replace").strip()[-1000:] if log.exists() else ""
            raise DrivelabError(
                f"The emulator does not answer: {said or 'it gave no reason'}. Run again to resume."
            )
