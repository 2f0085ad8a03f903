import json
from pathlib import Path

import pytest

from drivelab.drives.base import Health
from drivelab.drives.health import query
from drivelab.drives.health import query as health
from drivelab.drives.health.nvme import parse_ocp_flash_bytes
from drivelab.drives.health.query import read_health, why_no_health
from drivelab.drives.health.smart import parse_report, read_again
from drivelab.drives.macos import parse_plist
from drivelab.system import tools
from drivelab.values.units import GIB, MIB
from drives.smart_reports import ata, attribute

LATER_FIELDS = ("power_on_hours", "spare_percent", "media_errors", "unsafe_shutdowns")
LATER = {
    name: {field: n for field, n in zip(LATER_FIELDS, values, strict=True) if n is not None}
    for name, values in {
        "smartctl_apple_ap0256q_nvme.json": (2850, 100, 0, 195),
        "smartctl_samsung_840_sata.json": (19497, 100, 0, 3583),
        "smartctl_kingston_v300_sandforce.json": (35825, None, 0, 31),
        "nvme_smart_log_v2.3_strings.json": (4974, 100, 0, 39),
        "diskutil_info_apple_silicon_ap0512z.plist": (1805, 100, 0, 117),
    }.items()
}


def readings(found):
    return found.model_dump(exclude_defaults=True, exclude={"report", "passed", "replaced_sectors"})


@pytest.mark.parametrize(
    ("name", "temperature_c", "worn_percent", "host_bytes", "more"),
    [
        ("smartctl_apple_ap0256q_nvme.json", 42, 1, 166753862 * 512000, {}),
        ("smartctl_samsung_840_sata.json", 33, 2, 10935822505 * 512, {}),
        (
            "smartctl_kingston_v300_sandforce.json",
            *(29, 5, 20878 * GIB),
            {"flash_written_bytes": 51384 * GIB, "flash_resolution_bytes": GIB},
        ),
        ("nvme_smart_log_v2.3_strings.json", 37, 2, 136157684 * 512000, {"throttle_events": 0}),
        ("diskutil_info_apple_silicon_ap0512z.plist", 38, 5, 267189670 * 512000, {}),
    ],
)
def test_recorded_output(samples, monkeypatch, name, temperature_c, worn_percent, host_bytes, more):
    text = (samples / "device" / name).read_text()
    if name.startswith("diskutil"):
        monkeypatch.setattr(health.sys, "platform", "darwin")
        monkeypatch.setattr(health, "_ask", lambda *_: {})
        monkeypatch.setattr(health.macos, "disk_info", lambda _: parse_plist(text))
        found = read_health(Path("disk0"))
    else:
        found = parse_report(json.loads(text))
    assert found.passed
    assert readings(found) == more | LATER[name] | {
        "temperature_c": temperature_c,
        "worn_percent": worn_percent,
        "host_written_bytes": host_bytes,
    }
    as_first_stored = Health(**found.model_dump(exclude=set(LATER_FIELDS)))
    assert read_again(as_first_stored) == found


@pytest.mark.parametrize(
    ("attributes", "written_bytes", "resolution_bytes"),
    [
        ([(249, "NAND_Writes_1GiB", 7)], 7 * GIB, GIB),
        ([(245, "TLC_Writes_32MiB", 3), (246, "SLC_Writes_32MiB", 2)], 160 * MIB, 64 * MIB),
        ([(233, "SandForce_Internal", 128), (234, "SandForce_Internal", 64)], 128 * GIB, 64 * GIB),
        ([(233, "NAND_GB_Written_TLC", 3), (234, "NAND_GB_Written_SLC", 9)], 12 * GIB, 2 * GIB),
        ([(233, "NAND_GiB_Written", 3)], 3 * GIB, GIB),
        ([(233, "Media_Wearout_Indicator", 9)], None, 1),
    ],
)
def test_flash_writes(attributes, written_bytes, resolution_bytes):
    found = parse_report(ata(*(attribute(i, raw, name=name) for i, name, raw in attributes)))
    assert found.flash_written_bytes == written_bytes
    assert found.flash_resolution_bytes == resolution_bytes


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Stand-ins for the tools, which are then the only programs to be found."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(tools, "_SBIN", ())

    def install(name, output, status=0):
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{output}'\nexit {status}\n")
        (tmp_path / name).chmod(0o755)

    return install


def test_a_failing_drives_report_is_kept(install, tmp_path):
    install("smartctl", json.dumps({"smart_status": {"passed": False}}), status=8 | 64)
    assert read_health(tmp_path / "sda").passed is False
    assert why_no_health(tmp_path / "sda") is None


def test_a_seagate_disk_is_asked_for_its_farm_log(monkeypatch, tmp_path):
    smart = {"model_name": "ST4000MADEUP", "rotation_rate": 7200, "power_on_time": {"hours": 2}}
    farm = {"seagate_farm_log": {"page_1": {"poh": 20_000, "serial_number": "SERIAL4711"}}}
    monkeypatch.setattr(health, "_ask", lambda *words: farm if "--log=farm" in words else smart)
    found = read_health(tmp_path / "sda")
    assert (found.power_on_hours, found.reset_hours) == (20_000, 2)
    assert read_again(found) == found
    assert "SERIAL4711" not in found.model_dump_json()


def test_nvme_cli_stands_in_and_adds_throttling(install, tmp_path):
    log = {
        "critical_warning": 0,
        "temperature": 310,
        "thm_temp1_trans_count": "1,200",
        "thm_temp2_trans_count": 1,
    }
    install("nvme", json.dumps(log))
    device = tmp_path / "nvme0n1"
    assert readings(read_health(device)) == {"temperature_c": 37, "throttle_events": 1201}
    install("smartctl", json.dumps({"temperature": {"current": 38}}))
    assert readings(read_health(device)) == {"temperature_c": 38, "throttle_events": 1201}


def test_flash_writes_from_the_ocp_log(install, tmp_path):
    written = {"Physical media units written": {"hi": 0, "lo": 5 * GIB + 1}}
    install("nvme", json.dumps({"critical_warning": 0, **written}))
    assert read_health(tmp_path / "nvme0n1").flash_written_bytes == 5 * GIB + 1


@pytest.mark.parametrize("output", ["not JSON", "[]", '{"smartctl": {"exit_status": 2}}'])
def test_each_reason_for_no_health(install, tmp_path, monkeypatch, output):
    monkeypatch.setattr(health.sys, "platform", "linux")
    device = tmp_path / "sda"
    assert "virtual device" in why_no_health(Path("loop3"))
    assert "smartctl is missing" in why_no_health(device)
    install("smartctl", output, status=2)
    for user, reason in ((1000, "needs permission"), (0, "reports none")):
        monkeypatch.setattr(health.os, "geteuid", lambda user=user: user)
        assert reason in why_no_health(device)
    assert read_health(device) is None


def test_the_ocp_count_as_nvme_cli_3_names_it():
    assert parse_ocp_flash_bytes({"physical_media_units_written": {"hi": 0, "lo": 7}}) == 7


def variants(**values):
    return {name: {"type": "v", "data": value} for name, value in values.items()}


def test_an_nvme_drive_through_udisks(monkeypatch):
    """With the names in UDisks 2.10's source. The guest's is older, and knows only ATA."""
    smart = variants(
        SmartUpdated=1,
        SmartCriticalWarning=["temperature", "readonly"],
        SmartPowerOnHours=900,
        SmartSelftestStatus="known_seg_fail",
    )
    objects = {
        "/block": {"org.freedesktop.UDisks2.Block": variants(Device=[*b"n1", 0], Drive="/drive")},
        "/drive": {
            "org.freedesktop.UDisks2.Drive": variants(
                Model="M", Revision="1", Size=GIB, RotationRate=0
            ),
            "org.freedesktop.UDisks2.NVMe.Controller": smart,
        },
    }
    counts = variants(avail_spare=98, percent_used=4, media_errors=2, total_data_written=1_024_000)
    monkeypatch.setattr(query, "_call", lambda path, *_: counts if path == "/drive" else objects)
    assert readings(parse_report(query.ask_udisks(Path("n1")))) == {
        "host_written_bytes": 1_024_000,
        "worn_percent": 4,
        "power_on_hours": 900,
        "spare_percent": 98,
        "media_errors": 2,
        "alarms": ["heat", "read-only", "self-test"],
    }
    assert query.ask_udisks(Path("n2")) == {}
