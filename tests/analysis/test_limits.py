"""Fixed limits, and changes that were made on purpose."""

import shutil

import pytest

from drivelab.analysis.changes import check_limits, compare_runs
from drivelab.commands import main as cli
from drivelab.experiments.analyses import conclude
from drivelab.report.changes import terminal_lines
from drivelab.results.settings import in_unit
from drivelab.results.study import Study
from drivelab.settings.model import Settings
from drivelab.settings.reading import read_settings
from drivelab.system.errors import DrivelabError
from made_up import depth_run
from project import ROOT
from reporting import Report

DRIVE = [{"name": "d", "folder": "unused"}]
READS = {"experiment": "depth", "condition": "*read, depth 1"}


@pytest.mark.parametrize(
    ("written", "unit", "value"),
    [
        ("10ms", "µs", 10_000),
        ("10 ms", "ms", 10),
        ("1.5 GB/s", "MB/s", 1500),
        ("20,000 IOPS", "IOPS", 20_000),
        ("5%", "share", 0.05),
        ("7", "ms", 7),
        ("10ms", "MB/s", None),
        ("10 GB", "MB/s", None),
    ],
)
def test_a_limit_is_turned_into_the_findings_unit(written, unit, value):
    assert in_unit(written, unit) == pytest.approx(value)


@pytest.mark.parametrize(
    ("limit", "outcome", "words"),
    [
        ({"metric": "iops", "min": 8000}, "met", ""),
        ({"metric": "iops", "min": 9900}, "undecided", "straddles"),
        ({"metric": "iops", "min": 10_100}, "undecided", "straddles"),
        ({"metric": "iops", "min": 12_000}, "missed", ""),
        ({"metric": "latency", "max": "1ms"}, "met", ""),
        ({"metric": "latency", "min": "1us", "max": "50us"}, "missed", ""),
        ({"metric": "latency", "max": "1 MB/s"}, "undecided", "is in µs"),
        ({"metric": "latancy", "max": "1ms"}, "undecided", "No finding matches"),
    ],
)
def test_the_interval_decides_on_the_last_side(limit, outcome, words):
    settings = Settings(drives=DRIVE, compare=["old", "new"], limits=[READS | limit])
    study = Study(settings, {"d": [depth_run("old", read=0.1), depth_run("new")]})
    (check,) = check_limits(study, [conclude(study, "depth")])
    assert (check.outcome, words in check.reason) == (outcome, True)


@pytest.mark.parametrize(
    ("limit", "words"),
    [({"max": "10 parsecs"}, "write it like 10ms"), ({"min": "5 Mb/s"}, "MB/s"), ({}, "`min`")],
)
def test_a_bad_limit_is_refused(limit, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DrivelabError, match=words):
        read_settings([], {"limits": [{"metric": "iops"} | limit]})


def test_limits_gate_check_without_a_baseline(tmp_path, monkeypatch, capsys):
    def check(most):
        limit = f"limits=[{{experiment: sync, metric: sync-p99, max: {most}}}]"
        return cli.main(["check", "--config", "drives=[{name: d, folder: x}]", limit])

    monkeypatch.chdir(tmp_path)
    assert check("10ms") == 2
    shutil.copytree(ROOT / "data/example/this-disk/quick/sync", tmp_path / "data/raw/d/quick/sync")
    assert [check(most) for most in ("10ms", "416us", "10us")] == [0, 3, 1]
    assert "missed     sync, etcd: sync-p99: 0.416 ms" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("after", "on_purpose", "outcome", "words"),
    [
        ("ioengine=io_uring\nbs=4k", [], "undecided", "the job files (`ioengine`)"),
        ("ioengine=io_uring\nbs=4k", ["ioengine"], "better", "`ioengine` (libaio, then io_uring)"),
        ("ioengine=io_uring\nbs=8k", ["ioengine"], "undecided", "the job files (`bs`)"),
    ],
)
def test_only_what_was_named_may_differ(after, on_purpose, outcome, words):
    runs = [
        depth_run("a", jobs={"old.fio": "[job]\nioengine=libaio\nbs=4k"}),
        depth_run("b", read=2, write=2, jobs={"new.fio": f"[job]\n{after}"}),
    ]
    settings = Settings(drives=DRIVE, compare=["a", "b"], changes={"on_purpose": on_purpose})
    study = Study(settings, {"d": runs})
    changes = compare_runs(study, [conclude(study, "depth")])
    assert {each.outcome for each in changes} == {outcome}
    assert words in changes[0].reason
    assert words in "\n".join(terminal_lines(study, changes))


def test_the_first_page_shows_each_limit(tmp_path):
    settings = Settings(drives=DRIVE, limits=[READS | {"metric": "latency", "max": "50us"}])
    report = Report(Study(settings, {"d": [depth_run()]}), tmp_path)
    for text in (report.first_page, report.terminal):
        assert all(words in text for words in ("Limits", "100 µs", "at most 50us", "missed"))
