"""The capacity test, with a Python that says macOS and stand-ins for its tools."""

import json
import os
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest

from drives.folder_rigs import volume
from platforms.programs import install, install_macos_tools


@pytest.mark.root
def test_a_stick_is_filled_with_only_what_macos_has(tmp_path):
    tools = tmp_path / "macos"
    install_macos_tools(tools)
    for name, info in {
        "disk4s1": {"ParentWholeDisk": "disk4"},
        "disk4": {"DeviceIdentifier": "disk4", "BusProtocol": "USB", "TotalSize": 2**26},
        "": {"AllDisksAndPartitions": []},
    }.items():
        (tools / f"{name}.plist").write_bytes(plistlib.dumps(info))
    with volume(tmp_path / "stick") as point:
        install(tools, "mount", f"echo '/dev/disk4s1 on {point} (msdos, local)'")
        install(tools, "df", 'echo "x 9 3 6 33% $2"')
        environment = os.environ | {
            "PATH": f"{tools}:{os.environ['PATH']}",
            "PYTHONPATH": f"{Path(__file__).with_name('as_macos')}:{os.getenv('PYTHONPATH', '')}",
            "MACOS_LOG": str(tmp_path / "log"),
            "DRIVELAB_LOCK": str(tmp_path / "lock"),
        }
        command = [sys.executable, "-m", "drivelab", "capacity", "--json", point]
        verdict = json.loads(subprocess.check_output(command, env=environment))
    assert (verdict["answer"], verdict["drive_bytes"]) == ("genuine", 2**26)
    log = set((tmp_path / "log").read_text().splitlines())
    assert {"call F_NOCACHE", "call F_FULLFSYNC"} <= log
    assert not [line for line in log if line.startswith("open ")]
