"""Runs commands on two USB sticks, and leaves what each said and wrote in /run/shared.

The FAT stick holds a file, and the exFAT stick is empty.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from drivelab.drives.linux.inventory import list_devices
from drivelab.system.tools import run_tool

if not os.environ.get("DRIVELAB_GUEST"):
    sys.exit("this runs only inside the virtual machine")
counters, outcomes = {}, {}
for filesystem in ("vfat", "exfat"):
    while not (found := [device for device in list_devices() if device.serial == filesystem]):
        time.sleep(0.2)
    Path("/run", filesystem).mkdir()
    run_tool("mount", "-t", filesystem, found[0].path, f"/run/{filesystem}")
    counters[filesystem] = Path("/sys/block", found[0].name, "stat")
Path("/run/vfat/LOST.DIR").mkdir()
Path("/run/vfat/LOST.DIR/photo").write_text("mine")
Path("/run/project").mkdir()


def written_bytes():
    os.sync()
    return {name: 512 * int(path.read_text().split()[6]) for name, path in counters.items()}


for step, arguments in json.loads(sys.argv[1]).items():
    before = written_bytes()
    command = [sys.executable, "-m", "drivelab", *arguments]
    done = subprocess.run(command, cwd="/run/project", capture_output=True, text=True)
    written = {name: total - before[name] for name, total in written_bytes().items()}
    outcomes[step] = {"status": done.returncode, "said": done.stdout + done.stderr, **written}
run_tool("cp", "-r", "/run/project/data/raw", "/run/shared")
Path("/run/shared/outcomes").write_text(json.dumps(outcomes))
