"""What is published of an import names no machine and no drive, unless that is asked for."""

import json

import pytest

import rig
from drivelab.pipeline.dependencies import drive_settings
from drivelab.settings.model import Settings
from drivelab.tidy.runs import tidy_drive
from drivelab.values.identifiers import Identifiers, without_identifiers

SECRETS = ["S3Z9NB0K123456X", "184812345678", "vault7", "alice", "10.1.2.3", "hunter2"]
REPORT = """{}: (groupid=0, jobs=1): err= 0: pid=1
  read: IOPS=1000, BW=4000KiB/s (4096kB/s)(39.1MiB/10000msec)
  cpu : usr=1.00%, sys=2.00%
"""


@pytest.fixture
def drives(tmp_path):
    log = "".join(f"{n}000, {500 + n % 7}, 0, 0, 0\n" for n in range(1, 40))
    files = {
        "smart.txt": "Serial Number: S3Z9NB0K123456X\n",
        "history.txt": "alice@vault7:~$ export TOKEN=hunter2\n",
        "it's 'cut.txt": REPORT.format("a").replace("BW=", "hunter2 "),
        "stopped.txt": "fio: failed to open /home/alice/hunter2\n",
        "speeds.csv": "time (s),hunter2 speed\n1,5\n2,6\n",
        "vault7/a.txt": REPORT.format("/dev/disk/by-id/ata-SanDisk_SDSSDH3_184812345678"),
        "b.txt": REPORT.format("<10.1.2.3> reads"),
        "ata-Samsung_SSD_860_S3Z9NB0K123456X_iops.1.log": log,
        "run_bw.1.log.vault7": log,
        "write-184812345678.csv": "size (MB),time (s)\n10,0.1\n20,0.2\n40,0.41\n80,0.8\n",
    }
    for name, text in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text)
    return [{"name": "old", "imported": str(tmp_path / "in")}]


def all_that_is_tidied(drives, **report):
    """As the pipeline does it. The report and the CSV files are made from nothing else."""
    given = Settings.model_validate_json(json.dumps({"drives": drives, "report": report}))
    settings = Settings.model_validate_json(drive_settings(given, "old"))
    (run,) = tidy_drive(settings, settings.drives[0])
    tables = [table.to_csv() for own in run.tables.values() for table in own.values()]
    return "\n".join([run.record.model_dump_json(), *tables])


def test_an_import_names_no_host_or_serial_and_quotes_no_file(drives):
    text = all_that_is_tidied(drives)
    assert [secret for secret in SECRETS if secret in text] == []
    for kept in ("host-1/a.txt", "run_bw.1.log.host-1", "Samsung_SSD_860_serial-", "smart.txt"):
        assert kept in text


def test_they_are_shown_when_asked_for(drives):
    text = all_that_is_tidied(drives, show_identifiers=True)
    assert [secret for secret in SECRETS if secret not in text] == []


def test_the_terminal_still_quotes_the_line_at_fault(drives, tmp_path, capsys):
    rig.study_of(tmp_path, drives=drives)
    assert "'hunter2 speed' has no unit" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("wwn-0x5002538e40a1b2c3 nvme-eui.0025385b71b07e2f", "wwn-serial-2 nvme-eui.serial-1"),
        ("ata-WDC_WD40EFRX_WD-WCC4N1234567.json", "ata-WDC_serial-1_WD-serial-2.json"),
        ("usb-Kingston_DataTraveler_001122334455-0:0", "usb-Kingston_DataTraveler_serial-1-0:0"),
        ("db1.example.com db2.example.com", "host-1 host-2"),
        ("ip-10-0-0-7_bw.2.log.192.168.0.9.gz", "host-2_bw.2.log.host-1.gz"),
        ("; filename=/dev/disk/by-id/google-data", "; filename=/dev/disk/by-id/serial-1"),
    ],
)
def test_forms_that_are_hidden(name, public):
    assert without_identifiers(name) == public


@pytest.mark.parametrize(
    "name",
    [
        "nvme-randread_iodepth32.json",
        "970EVOPLUS/SEQ128KQ32T1-20240101T120000.txt",
        "fio-3.41/a_bw.1.log.gz",
        "a_iops.log.1",
        "size=107374182400 buffer_pattern=0xdeadbeef12345678",
    ],
)
def test_ordinary_names_are_kept(name):
    assert without_identifiers(name) == name


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("from /home/ann/films/a.mkv", "from path-2/a.mkv"),
        ("in /Volumes/Ann's disk/old/b", "in path-2"),
        ("nas:/export/ann", "nas:path-1"),
        ("write_bw_log=/tmp/ann/random", "write_bw_log=path-1/random"),
        *(
            (text, text)
            for text in ("/dev/sda", "3 MB/s/core", "https://a.org/b/c", "rw=read/write/trim")
        ),
    ],
)
def test_local_paths_are_hidden_and_nothing_else(text, public):
    identifiers = Identifiers()
    identifiers.add_paths("/home/ann", "/Volumes/Ann's disk")
    assert identifiers.hide_paths(text) == public
    assert Identifiers().hide_paths(public) == public


def test_a_host_that_is_called_like_a_stand_in_stays_apart_from_others():
    for names in (["host-1", "bench"], ["bench", "host-1"]):
        identifiers = Identifiers()
        assert len({identifiers.stand_in("host", name) for name in names}) == 2
