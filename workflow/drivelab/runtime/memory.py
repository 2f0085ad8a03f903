"""How much memory this process may use."""

import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

# By the name of the controller in /proc/self/cgroup: none in version 2.
_GROUP_LIMITS = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def _group_limits() -> Iterator[int]:
    """The limits of our control group and those above it, as Docker, systemd and Slurm set."""
    table = Path("/proc/self/cgroup")
    for line in (
        table.read_bytes().splitlines() if sys.platform == "linux" and table.exists() else []
    ):
        _, controller, name = os.fsdecode(line).split(":", 2)
        if controller in _GROUP_LIMITS:
            group = Path(name.lstrip("/"))
            for each in (group, *group.parents):
                file = Path("/sys/fs/cgroup", controller, each, _GROUP_LIMITS[controller])
                with suppress(OSError, ValueError):
                    yield int(file.read_text())


@cache
def usable_memory_bytes() -> int:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    own = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in (installed, *own, *_group_limits()) if limit > 0)
