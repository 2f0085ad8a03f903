"""`drivelab health` on reports as people post them. The texts are made up, in smartctl's layout."""

import gzip
import json
import re

import pytest

from drivelab.commands.main import main
from drives.smart_reports import ata, attribute, disk, nvme, scsi

DISK = """smartctl 7.4 2023-08-01 r5530 [x86_64-linux] (local build)

=== START OF INFORMATION SECTION ===
Device Model:     ST8000MADEUP
Serial Number:    SERIAL4711
User Capacity:    8,001,563,222,016 bytes [8.00 TB]
Sector Sizes:     512 bytes logical, 4096 bytes physical
Rotation Rate:    7200 rpm

=== START OF READ SMART DATA SECTION ===
SMART overall-health self-assessment test result: PASSED

ID# ATTRIBUTE_NAME          FLAGS    VALUE WORST THRESH FAIL RAW_VALUE
  3 Spin_Up_Time            PO----   091   091   000    -    0
  5 Reallocated_Sector_Ct   PO--CK   100   100   010    -    0
  9 Power_On_Hours          -O--CK   099   099   000    -    1200h+05m+01.002s
194 Temperature_Celsius     -O---K   036   048   000    -    36 (0 17 0 0 0)
197 Current_Pending_Sector  -O--C-   100   100   000    -    16
"""
SOUND_DISK = DISK.replace("-    16", "-    0")
ATTRIBUTES_ALONE = """\
ID# ATTRIBUTE_NAME          FLAG     VALUE WORST THRESH TYPE      UPDATED  WHEN_FAILED RAW_VALUE
  3 Spin_Up_Time            0x0027   180   175   021    Pre-fail  Always       -       5983
  5 Reallocated_Sector_Ct   0x0033   120   120   140    Pre-fail  Always   FAILING_NOW 633
  9 Power_On_Hours          0x0032   040   040   000    Old_age   Always       -       44100
"""
NVME = """=== START OF INFORMATION SECTION ===
Model Number:                       Made-up NV
Namespace 1 Size/Capacity:          1,024,209,543,168 [1.02 TB]

=== START OF SMART DATA SECTION ===
SMART overall-health self-assessment test result: PASSED

SMART/Health Information (NVMe Log 0x02)
Critical Warning:                   0x00
Temperature:                        44 Celsius
Available Spare:                    97%
Percentage Used:                    12%
Data Units Written:                 60,000,000 [30.7 TB]
Power On Hours:                     15,020
Unsafe Shutdowns:                   31
Media and Data Integrity Errors:    2,048
"""
SAS = """=== START OF INFORMATION SECTION ===
Vendor:               MADE
Product:              UP600
User Capacity:        600,127,266,816 bytes [600 GB]
Rotation Rate:        10000 rpm

=== START OF READ SMART DATA SECTION ===
SMART Health Status: OK

Current Drive Temperature:     29 C
Accumulated power on time, hours:minutes 51200:17
Elements in grown defect list: 0

Error counter log:
read:   881234        0         0    881234          0      90210.125           3
write:         0        0         0         0          0       4100.500           1
"""
FARM = """
Seagate Field Access Reliability Metrics log (FARM) (GP Log 0xa6)
\tFARM Log Page 1: Drive Information
\t\tLogical Sector Size: 512
\t\tPower on Hours: {}
\t\tSpindle Power on Hours: 3
\tFARM Log Page 2: Workload Statistics
\t\tLogical Sectors Written: 2000000000
"""
FIGURES = {
    DISK: {"answer": "in doubt", "hours": 1200, "pending_sectors": 16, "temperature_c": 36}
    | {"capacity_bytes": 8_001_563_222_016, "model": "ST8000MADEUP"},
    NVME: {"answer": "in doubt", "hours": 15_020, "media_errors": 2048, "life_used_percent": 12}
    | {"written_bytes": 30_720_000_000_000, "capacity_bytes": 1_024_209_543_168},
    ATTRIBUTES_ALONE: {"answer": "in doubt", "hours": 44_100, "replaced_sectors": 633},
    SAS: {"answer": "in doubt", "hours": 51_200, "media_errors": 4, "temperature_c": 29}
    | {"written_bytes": 4_100_500_000_000, "model": "MADE UP600"},
}


@pytest.fixture
def health(tmp_path, capsys):
    def run(content):
        path = tmp_path / "posted"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        assert main(["health", str(path), "--json"]) == 0
        out = capsys.readouterr().out
        assert "SERIAL4711" not in out
        return json.loads(out)

    return run


def prefixed(prefix):
    return lambda text: re.sub("(?m)^", prefix, text)


def in_locale(mark):
    return lambda text: re.sub(r"(?<=\d),(?=\d{3})", mark, text)


PASTED = {
    "plain": str,
    "quoted": prefixed("> > "),
    "logged": prefixed("Jan 02 03:04:05 nas cron[77]: "),
    "forum": lambda text: f"Is it **dying**?\n[code]{text}[/code]\nThanks",
    "page": lambda text: text.replace("  ", "&nbsp; ").replace("\n", "<br>\n"),
    "collapsed": lambda text: re.sub(" +", " ", text),
    "dashes": lambda text: text.replace("--", "–"),
}
LOCALES = {f"marked {mark!a}": in_locale(mark) for mark in (".", " ", "\u202f", "’", "Â\xa0", "")}


@pytest.mark.parametrize("form", [*PASTED, *LOCALES])
def test_texts_give_their_figures_however_they_are_posted(health, form):
    entries = health((PASTED | LOCALES)[form]("\n".join(FIGURES)))
    for entry, expected in zip(entries, FIGURES.values(), strict=True):
        assert {name: entry[name] for name in expected} == expected


@pytest.mark.parametrize("form", ["quoted", "logged", "forum"])
@pytest.mark.parametrize("indent", [None, 2])
def test_pasted_json_is_one_drive(health, form, indent):
    text = json.dumps(disk(attribute(197, 8)), indent=indent)
    (entry,) = health(f"Here it is:\n{PASTED[form](text)}\nWhat now?\n")
    assert entry["pending_sectors"] == 8


def test_text_and_json_in_one_post_keep_their_order(health):
    entries = health(f"{NVME}\n{json.dumps(scsi(), indent=1)}\n{DISK}")
    assert [entry["hours"] for entry in entries] == [15_020, None, 1200]


@pytest.mark.parametrize(
    "report",
    [
        NVME.replace("2,048", "2.04e3"),
        NVME.partition("Media and")[0],
        SOUND_DISK.replace("-    0\n", "-\n0\n"),
        SOUND_DISK.partition("  3 Spin")[0],
        DISK.partition("197 Current")[0],
        DISK.partition("194 Temp")[0] + "[...]\nIs it worth buying?\n",
        SAS.replace("           3\n", "\n").replace("  1\n", "  0\n"),
        nvme(media_errors="many"),
        nvme(percentage_used="9,5"),
        scsi(defects="?"),
        scsi(uncorrected="1.5"),
        disk(attribute(197, {"value": "?", "string": "?"})),
    ],
    ids=range(12),
)
def test_a_count_that_cannot_be_read_is_never_a_yes(health, report):
    (entry,) = health(report)
    assert entry["answer"] is None
    assert "cannot be read" in entry["reason"]


def test_a_short_table_is_whole_if_the_report_goes_on(health):
    (entry,) = health(DISK.partition("197 Current")[0] + "\nSMART Error Log Version: 1\n")
    assert entry["answer"] == "yes"


@pytest.mark.parametrize(
    ("report", "answer", "hours"),
    [
        (SOUND_DISK + FARM.format(31_000), "in doubt", 31_000),
        (SOUND_DISK + "$ smartctl -l farm\nsmartctl 7.4\n" + FARM.format(9000), "in doubt", 9000),
        (SOUND_DISK + FARM.format(1202), "yes", 1202),
        (SOUND_DISK + FARM.format(1200 + 2**16), "yes", 1200 + 2**16),
        (SOUND_DISK + FARM.format(1198 + 2**16), "yes", 1198 + 2**16),
        (
            scsi(power_on_time={"hours": 0})
            | {"seagate_farm_log": {"drive_information": {"power_on_hour": 800}}},
            "in doubt",
            800,
        ),
    ],
    ids=["reset", "two commands", "agrees", "wrapped", "wrapped and ahead", "SAS"],
)
def test_the_farm_log_shows_hours_that_were_reset(health, report, answer, hours):
    (entry,) = health(report)
    assert (entry["answer"], entry["hours"]) == (answer, hours)
    assert ("was reset" in entry["reason"]) == (answer != "yes")


@pytest.mark.parametrize(
    "report",
    [
        SOUND_DISK + FARM.format("xxxxx"),
        scsi() | {"seagate_farm_log": {"drive_information": {"power_on_hour": "removed"}}},
    ],
    ids=["text", "JSON"],
)
def test_a_farm_log_whose_hours_were_blanked_out_gives_no_yes(health, report):
    (entry,) = health(report)
    assert entry["answer"] is None
    assert "FARM log cannot be read" in entry["reason"]


def logged_on(kind, tests):
    """Each test is whether it was long, and whether it passed; None if it was aborted."""
    if kind == "NVMe":
        result = {True: 0, False: 7, None: 1}
        rows = [
            {"self_test_code": {"value": 1 + long}, "self_test_result": {"value": result[passed]}}
            for long, passed in tests
        ]
        return nvme() | {"nvme_self_test_log": {"table": rows}}
    if kind == "SCSI":
        result = {True: 0, False: 5, None: 2}
        return scsi() | {
            f"scsi_self_test_{n}": {
                "code": {"value": 1 + long},
                "result": {"value": result[passed]},
            }
            for n, (long, passed) in enumerate(tests)
        }
    text, names, passing, failing = {
        "ATA text": (
            SOUND_DISK,
            ["# 1  Short offline   ", "# 1  Extended captive"],
            "Completed without error",
            "Completed: read failure",
        ),
        "NVMe text": (
            NVME.replace("2,048", "0"),
            [" 0   Short", " 0   Extended"],
            "Completed without error",
            "Completed: failed segments",
        ),
        "SCSI text": (
            SAS.partition("Error counter")[0],
            ["# 1  Background short", "# 1  Background long "],
            "Completed",
            "Failed in segment -->",
        ),
    }[kind]
    status = {True: passing, False: failing, None: "Aborted by host"}
    rows = [f"{names[long]}  {status[passed]}    10    900   -" for long, passed in tests]
    return "\n".join([text, "Num  Test_Description", *rows])


@pytest.mark.parametrize("kind", ["NVMe", "SCSI", "ATA text", "NVMe text", "SCSI text"])
@pytest.mark.parametrize(
    ("latest_first", "answer"),
    [
        ([(False, True), (True, None), (True, False)], "in doubt"),
        ([(False, None), (False, False)], "in doubt"),
        ([(True, True), (True, False)], "yes"),
        ([(False, True), (False, False)], "yes"),
    ],
)
def test_only_a_long_self_test_clears_a_long_one(health, kind, latest_first, answer):
    assert health(logged_on(kind, latest_first))[0]["answer"] == answer


@pytest.mark.parametrize("printed", ["0x11005c285c28", "4352 23592 23592", str(0x11005C285C28)])
def test_wear_of_a_sandisk_is_read_however_smartctl_prints_it(health, printed):
    rows = attribute(230, {"string": printed}), attribute(232, 100), attribute(241, 90_000)
    (entry,) = health(ata(*rows, has=(166, 167, 168, 169, 233)))
    assert (entry["answer"], entry["life_used_percent"]) == ("worn", 92)


@pytest.mark.parametrize(
    ("report", "name", "value"),
    [
        (nvme() | {"nvme_total_capacity": "2.000.000"}, "capacity_bytes", 2_000_000),
        (nvme() | {"nvme_namespaces": [{"capacity": {"bytes": 7000}}]}, "capacity_bytes", 7000),
        (nvme(temperature=50) | {"temperature": {}}, "temperature_c", 50),
        (disk(attribute(190, {"string": "41 (Min/Max 20/45)"})), "temperature_c", 41),
        (
            disk(attribute(9, {"string": "77h+3m"}, name="Power_On_Minutes"), hours=None),
            "hours",
            77,
        ),
    ],
)
def test_a_figure_comes_from_wherever_the_report_has_it(health, report, name, value):
    assert health(report)[0][name] == value


def test_smartctls_complaint_in_text_is_passed_on(health):
    (entry,) = health("Smartctl open device: /dev/SERIAL4711 failed: Permission denied\n")
    assert "Permission denied" in entry["reason"]


@pytest.mark.slow
def test_real_texts_agree_with_their_json(health, samples):
    folder = samples.parent / "real"
    if not (folder / "smart-texts.jsonl.gz").exists():
        pytest.skip("needs real drives' reports beside the samples")
    with gzip.open(folder / "smart-texts.jsonl.gz") as lines:
        texts = {(each := json.loads(line))["source_path"]: each["text"] for line in lines}
    with gzip.open(folder / "smart.jsonl.gz") as lines:
        twins = {each["source_path"]: each for each in map(json.loads, lines)}
    from_json = health([twins[name] for name in texts])
    for entry, twin in zip(health("\n".join(texts.values())), from_json, strict=True):
        # The JSON was made from the text, without its self-tests and some other figures.
        differing = {name for name in twin if twin[name] not in (None, entry[name])}
        may_differ = {"answer", "reason"} if "self-test" in entry["reason"] else set()
        assert differing <= may_differ
