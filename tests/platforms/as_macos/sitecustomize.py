"""With this folder on PYTHONPATH, drivelab's own modules see macOS. Other libraries see Linux.

What drivelab opens under /proc and /sys, and each program that it starts, goes to $MACOS_LOG.
"""

import builtins
import fcntl
import importlib
import os
import sys
import sysconfig
import time
from pathlib import Path
from types import SimpleNamespace

F_NOCACHE, F_FULLFSYNC = 48, 51
_LOG = os.open(os.environ["MACOS_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_real_import = builtins.__import__


def _log(line):
    os.write(_LOG, f"{line}\n".encode())


def _fcntl(descriptor, command, argument=0):
    if command == F_NOCACHE:
        _log("call F_NOCACHE")
        flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
        return fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_DIRECT)
    if command == F_FULLFSYNC:
        _log("call F_FULLFSYNC")
        return os.fsync(descriptor)
    return fcntl.fcntl(descriptor, command, argument)


def _cpu_times():
    times = importlib.import_module("psutil").cpu_times()
    return SimpleNamespace(user=times.user, nice=times.nice, system=times.system, idle=times.idle)


def _disk_io_counters(perdisk):
    return {"disk0": importlib.import_module("psutil").disk_io_counters()}


# For each module: how the names begin that macOS lacks, and what it has instead.
_DIFFERENCES = {
    "sys": ("", {"platform": "darwin"}),
    "os": (
        "posix_fadvise POSIX_FADV posix_fallocate O_DIRECT O_TMPFILE O_PATH O_NOATIME fdatasync "
        "sched_getaffinity sched_setaffinity pipe2 getxattr setxattr listxattr copy_file_range "
        "splice memfd_create eventfd pidfd_open getres setres getrandom unshare setns RWF_",
        {"O_DIRECTORY": os.O_DIRECTORY},
    ),
    "fcntl": (
        "ioctl F_OFD F_SETPIPE",
        {"fcntl": _fcntl, "F_NOCACHE": F_NOCACHE, "F_FULLFSYNC": F_FULLFSYNC},
    ),
    "time": ("CLOCK_BOOTTIME", {"CLOCK_UPTIME_RAW": time.CLOCK_MONOTONIC_RAW}),
    "platform": (
        "freedesktop_os_release",
        {
            "system": lambda: "Darwin",
            "machine": lambda: "arm64",
            "release": lambda: "24.1.0",
            "mac_ver": lambda: (os.environ.get("MACOS_VERSION", "15.1"), ("", "", ""), "arm64"),
        },
    ),
    "psutil": ("sensors_", {"cpu_times": _cpu_times, "disk_io_counters": _disk_io_counters}),
}


def _as_on_macos(module):
    lacking, instead = _DIFFERENCES[module.__name__]

    class Module:
        def __getattr__(self, name):
            if name in instead:
                return instead[name]
            if name.startswith(tuple(lacking.split())):
                raise AttributeError(f"macOS has no {module.__name__}.{name}")
            return getattr(module, name)

        def __setattr__(self, name, value):
            setattr(module, name, value)

    return Module()


def _is_ours(namespace):
    return ((namespace or {}).get("__package__") or "").startswith("drivelab")


def _import(name, globals=None, locals=None, fromlist=(), level=0):
    module = _real_import(name, globals, locals, fromlist, level)
    return _as_on_macos(module) if name in _DIFFERENCES and _is_ours(globals) else module


def _called_by_us():
    frame = sys._getframe(2)
    while frame:
        file = frame.f_code.co_filename
        if "site-packages" in file or not file.startswith((_STANDARD_LIBRARY, "<frozen")):
            return _is_ours(frame.f_globals)
        frame = frame.f_back
    return False


def _audit(event, arguments):
    if event in ("open", "os.scandir", "os.listdir"):
        if str(arguments[0]).startswith(("/proc", "/sys")) and _called_by_us():
            _log(f"open {arguments[0]}")
            raise FileNotFoundError(2, "macOS has no such file", arguments[0])
    elif event == "subprocess.Popen" and _called_by_us():
        _log(f"start {Path(arguments[0]).name}")


builtins.__import__ = _import
sys.addaudithook(_audit)
