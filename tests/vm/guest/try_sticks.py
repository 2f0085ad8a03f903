"""Runs the capacity test on each USB stick named, and leaves the answers in /run/shared."""

import json
import os
import sys
import time
from pathlib import Path

from drivelab.drives.linux.inventory import list_devices
from drivelab.measure.capacity.filling import check_capacity
from drivelab.system.tools import run_tool

if not os.environ.get("DRIVELAB_GUEST"):
    sys.exit("this runs only inside the virtual machine")
for serial in sys.argv[1:]:
    while not (found := [device for device in list_devices() if device.serial == serial]):
        time.sleep(0.2)
    (point := Path("/run", serial)).mkdir()
    run_tool("mount", "-t", serial.partition("-")[0], found[0].path, point)
    verdict = check_capacity(point).model_dump() | {"left": [e.name for e in point.iterdir()]}
    Path("/run/shared", serial).write_text(json.dumps(verdict))
    run_tool("umount", point)
