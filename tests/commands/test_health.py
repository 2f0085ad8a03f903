import gzip
import json
import runpy
import subprocess
import sys

import pytest

from drivelab.commands.main import main
from drives.smart_reports import ata, attribute, disk, nvme

REPORTS = [disk(attribute(197, 8)), nvme(percentage_used=95), ata(attribute(241, 10**10), used=4)]
ANSWERS = ["in doubt", "worn", "yes"]
LINES = [json.dumps(report) for report in REPORTS]
INDENTED = [json.dumps(report, indent=2) for report in REPORTS]


@pytest.fixture
def health(tmp_path, capsys):
    def run(content, *options):
        (tmp_path / "saved").write_bytes(content if type(content) is bytes else content.encode())
        status = main(["health", str(tmp_path / "saved"), *options])
        out, err = capsys.readouterr()
        assert "SERIAL4711" not in out + err
        return status, json.loads(out) if options else out

    return run


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        json.dumps(REPORTS),
        json.dumps(REPORTS, indent=4),
        "\n".join(INDENTED),
        json.dumps(json.loads(json.dumps(REPORTS), parse_int=float)),
        json.dumps(json.loads(json.dumps(REPORTS), parse_int=str)),
        "".join(f"$ sudo smartctl -jx /dev/sda\n```json\n{each}\n```\n" for each in INDENTED),
        "\r\n\r\n".join(LINES).encode("utf-8-sig"),
        "\r\n".join(INDENTED).encode("utf-16"),
        gzip.compress("\n".join(LINES).encode(), mtime=0),
    ],
    ids=[
        "lines",
        "list",
        "indented list",
        "appended",
        "floats",
        "text",
        "pasted",
        "BOM",
        "PowerShell",
        "gzip",
    ],
)
def test_files_as_people_save_them(health, content):
    status, entries = health(content, "--json")
    assert (status, [entry["answer"] for entry in entries]) == (0, ANSWERS)


@pytest.mark.parametrize(
    ("reports", "bad", "status"),
    [
        (LINES, LINES[0][:50], 1),
        (LINES, "Permission denied", 1),
        (LINES, "[" * 100_000 + "1", 1),
        (INDENTED, INDENTED[0][:200], 1),
        (LINES, '{"ata_smart_attributes": {"table": [7]}}', 0),
        (LINES, '{"smart_status": {"passed": "perhaps"}}', 0),
    ],
    ids=["cut off", "text", "nested", "cut off, indented", "odd table", "odd status"],
)
def test_a_bad_report_costs_only_its_own_answer(health, reports, bad, status):
    found, entries = health("\n".join([reports[0], bad, *reports[1:]]), "--json")
    assert found == status
    assert [entry["answer"] for entry in entries] == [ANSWERS[0], None, *ANSWERS[1:]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("smartctl 7.4 2023-08-01 r5530\n", "holds no report"),
        ("", "is empty"),
        ("hello", "holds no report"),
    ],
)
def test_other_files_get_the_command_that_saves_a_report(health, content, words):
    status, (entry,) = health(content, "--json")
    assert (status, entry["answer"]) == (1, None)
    assert words in entry["reason"]
    assert "smartctl --json" in entry["reason"]


def test_smartctls_own_complaint_is_passed_on(health):
    said = "Smartctl open device: /dev/disk/by-id/ata-SERIAL4711 failed: Permission denied"
    assert (
        "Permission denied" in health(json.dumps({"smartctl": {"messages": [{"string": said}]}}))[1]
    )


def test_a_buyer_sees_hours_bytes_and_life(health):
    _, text = health(json.dumps(REPORTS[2] | {"model_name": "Made\x1b-up"}))
    assert text.splitlines()[0].endswith("250 GB  Made-up")
    assert [" ".join(line.split()) for line in text.splitlines()[1:]] == [
        "healthy Yes. It passes its own check and has used 4% of its rated life.",
        "hours on 10,000 (1.1 years)",
        "written 5.12 TB",
        "life left 96%",
    ]


def test_it_loads_no_heavy_library():
    code = "import sys, drivelab.commands.health; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.slow
def test_real_drives(samples, capsys):
    path = samples.parent / "real/smart.jsonl.gz"
    if not path.exists():
        pytest.skip("needs real drives' reports beside the samples")
    assert main(["health", str(path), "--json"]) == 0
    with gzip.open(path) as lines:
        faults = runpy.run_path(path.with_name("smart_rules.py"))["faults"]
        entries = json.loads(capsys.readouterr().out)
        wrong, given = faults(map(json.loads, lines), entries)
    assert wrong.total() <= 6
    assert given["answer"] >= 0.995 * len(entries)
    assert given["written"] >= 0.9 * given["flash drives"]
