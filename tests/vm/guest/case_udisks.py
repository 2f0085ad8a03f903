"""Health for a user without root, from the real UDisks2 daemon."""

import json
import os
import shutil
import subprocess
import time
from argparse import Namespace
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from drivelab.commands.health import main
from drivelab.drives.health.query import read_health, why_no_health
from drivelab.system.tools import run_tool

NOBODY = 65534
# As strict as Debian's system bus: only UDisks2's own policy lets a call through to it.
BUS = """<busconfig>
  <type>system</type>
  <listen>unix:path=/run/dbus/system_bus_socket</listen>
  <policy context="default">
    <allow user="*"/>
    <allow send_type="signal"/>
    <allow send_requested_reply="true" send_type="method_return"/>
    <allow send_requested_reply="true" send_type="error"/>
    <allow receive_sender="*"/>
    <allow send_destination="org.freedesktop.DBus"/>
  </policy>
  <includedir>{udisks}/usr/share/dbus-1/system.d</includedir>
</busconfig>"""


@contextmanager
def as_nobody():
    os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


@pytest.fixture
def start_udisks(ide, tmp_path):
    udisks = Path(os.environ["DRIVELAB_GUEST_UDISKS"])
    with ExitStack() as ending:

        def start(*command):
            ending.callback(ending.enter_context(subprocess.Popen(command)).kill)

        for folder in ("/run/dbus", "/run/udev"):
            Path(folder).mkdir(exist_ok=True)
            ending.callback(shutil.rmtree, folder)
        # This fills udev's database for one disk. Its daemon would disturb the other cases.
        run_tool("udevadm", "test", f"/sys/block/{ide.name}")
        (tmp_path / "bus.conf").write_text(BUS.format(udisks=udisks))
        start("dbus-daemon", "--nofork", "--config-file", tmp_path / "bus.conf")
        wait_for(Path("/run/dbus/system_bus_socket").exists)
        yield lambda: start(udisks / "usr/libexec/udisks2/udisksd")


def test_a_user_without_root_is_told_what_root_is(ide, start_udisks, capsys):
    as_root = read_health(ide)
    assert "smartctl" in as_root.report
    assert main(Namespace(sources=[ide], json=False)) == 0
    assert "Yes. It passes its own check" in capsys.readouterr().out
    with as_nobody():
        assert "needs permission" in why_no_health(ide)
    start_udisks()
    with as_nobody():
        wait_for(lambda: read_health(ide))
        health = read_health(ide)
        assert main(Namespace(sources=[], json=True)) == 0
    printed = capsys.readouterr().out
    (entry,) = (each for each in json.loads(printed) if each["source"] == str(ide))
    assert (entry["answer"], entry["model"]) == ("yes", "QEMU HARDDISK")
    assert health.report["source"] == "UDisks2"
    same = {"passed", "hard_disk", "power_on_hours", "replaced_sectors", "alarms"}
    assert health.model_dump(include=same) == as_root.model_dump(include=same)
    assert health.replaced_sectors == 0
    assert "IDE3158" not in printed + health.model_dump_json()
