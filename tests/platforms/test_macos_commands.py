"""Single commands, with a Python that says macOS and stand-ins for its tools."""

import plistlib
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import drivelab
from platforms.programs import install, install_macos_tools, install_portable_fio
from project import Project, wait_for

LIBRARY = Path(drivelab.__file__).parents[1]
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="it imitates macOS on Linux"),
]


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, experiments=[{"rated": {"pass_time": "200ms", "rounds": 1}}])
    install_portable_fio(tmp_path / "macos")
    install_macos_tools(tmp_path / "macos")
    project.environment |= {
        "PATH": f"{tmp_path / 'macos'}:{project.environment['PATH']}",
        "PYTHONPATH": f"{Path(__file__).with_name('as_macos')}:{LIBRARY}",
        "MACOS_LOG": str(tmp_path / "log"),
    }
    return project


@pytest.mark.parametrize(("version", "is_flagged"), [("15.5", True), ("26.0", False)])
def test_depth_8_is_reached_from_macos_26(project, version, is_flagged):
    project.environment["MACOS_VERSION"] = version
    project.run("results/findings.csv")
    rows = project.table("findings").query("metric == 'throughput'").set_index("condition")
    flagged = rows["flags"].str.contains("depth-not-reached", na=False)
    assert flagged["SEQ1M Q8T1 read"] == is_flagged
    assert flagged["RND4K Q32T1 read"]


@pytest.mark.parametrize("bus", ["USB", "Secure Digital"])
def test_speed_writes_beside_a_cards_files_only_once_the_user_agrees(project, tmp_path, bus):
    (card := tmp_path / "card").mkdir()
    (card / "photo").write_text("mine")
    install(tmp_path / "macos", "mount", f"echo '/dev/disk3s5 on {card} (exfat, local)'")
    install(tmp_path / "macos", "df", f"echo '/dev/disk3s5 9 3 6 33% {card}'")
    disk = {"DeviceIdentifier": "disk0", "BusProtocol": bus, "SMARTStatus": "Not Supported"}
    (tmp_path / "macos/disk0.plist").write_bytes(plistlib.dumps(disk))

    def writes(*options):
        command = [sys.executable, "-m", "drivelab", "speed", card, *options]
        with subprocess.Popen(command, env=project.environment, stderr=subprocess.PIPE) as speed:
            wait_for(lambda: speed.poll() is not None or any(card.glob("*/span")))
            speed.send_signal(signal.SIGINT)
            return speed.communicate()[1].decode(), speed.returncode

    said, status = writes()
    assert (status, "card/photo" in said) == (1, True), said
    said, status = writes("--files-are-expendable")
    assert status == 130, said
