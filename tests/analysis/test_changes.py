"""`compare` and `drivelab check`, on copies of a recorded run and on made-up tables."""

import re
import shutil
import subprocess

import pytest

from drivelab.analysis.changes import compare_runs
from drivelab.commands import main as cli
from drivelab.experiments.analyses import conclude
from drivelab.results.settings import StudySettings
from drivelab.results.study import Study
from drivelab.settings.model import Settings
from drivelab.settings.reading import read_settings
from drivelab.system.errors import DrivelabError
from made_up import depth_run, run_of
from project import ROOT
from reporting import Report

READS, WRITES = "4 KiB random read, depth 32", "4 KiB random write, depth 32"


def study_of(runs, **settings):
    settings = {"compare": [run.record.run for run in runs]} | settings
    return Study(Settings(drives=[{"name": "d", "folder": "unused"}], **settings), {"d": runs})


def changes_of(runs, **settings):
    study = study_of(runs, **settings)
    found = compare_runs(study, [conclude(study, "depth")])
    return {(each.condition, each.metric.name): each for each in found}


def test_speeds_and_latencies_are_judged_in_their_own_direction():
    found = changes_of([depth_run("before"), depth_run("after", write=0.5)])
    for metric in ("iops", "throughput", "latency"):
        assert (found[WRITES, metric].outcome, found[READS, metric].outcome) == ("worse", "same")
        assert found[WRITES, metric].ratio.value == pytest.approx(0.5)
    assert found[WRITES, "latency"].after == pytest.approx(2 * found[WRITES, "latency"].before)
    assert sum(each.watched for each in found.values()) == 4
    assert "5% is assumed" in found[WRITES, "iops"].reason


def test_sides_of_several_runs_and_chosen_figures():
    speeds = {"b1": 1, "b2": 1.01, "b3": 0.99, "a1": 0.93, "a2": 0.94, "a3": 0.92}
    found = changes_of(
        [depth_run(name, read=speed) for name, speed in speeds.items()],
        compare={"after": ["a1", "a2", "a3"], "before": ["b1", "b2", "b3"]},
        changes={"margin": "5%", "watch": [{"condition": "*read*32", "metric": "iops"}]},
    )
    (watched,) = [each for each in found.values() if each.watched]
    assert (watched.baseline, watched.run, watched.outcome) == ("before", "after", "worse")
    assert watched.ratio.value == pytest.approx(0.93, abs=0.001)
    assert "assumed" not in watched.reason


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ({"parameters": {"time": 1}}, "`time`"),
        ({"departures": ["The span is smaller."]}, "departures"),
        ({"jobs": {"random.fio": "[job]\nbs=8k"}}, "the job files"),
    ],
)
def test_other_protocols_are_not_compared(setup, words):
    found = changes_of([depth_run("before"), depth_run("after", write=0.5, **setup)])
    assert {each.outcome for each in found.values()} == {"undecided"}
    assert all(words in each.reason and not each.is_compared for each in found.values())


def test_a_comment_in_a_job_file_is_no_difference():
    runs = [depth_run(name, jobs={"a.fio": f"; {name}\n[job]\n"}) for name in ("before", "after")]
    assert changes_of(runs)[READS, "iops"].outcome == "same"


def test_a_watched_figure_that_is_gone_is_undecided():
    found = changes_of([depth_run("before"), depth_run("after", depths=[1, 4])])
    assert (found[READS, "iops"].watched, found[READS, "iops"].outcome) == (True, "undecided")


def test_watching_nothing_is_refused():
    with pytest.raises(DrivelabError, match=r"changes.watch\[0\] matches no finding"):
        changes_of([depth_run("a"), depth_run("b")], changes={"watch": [{"metric": "iosp"}]})


@pytest.mark.parametrize(
    ("values", "sides"),
    [
        ({"compare": "new,before"}, {"new": ["new"], "before": ["before"]}),
        ({"compare": ["a"], "run": "b"}, {"a": ["a"], "b": ["b"]}),
        ({"compare": {"old": "a", "new": "b, c"}}, {"old": ["a"], "new": ["b", "c"]}),
    ],
)
def test_the_baseline_stays_first_from_rule_to_rule(values, sides):
    dumped = Settings(**values).model_dump_json(include=set(StudySettings.model_fields))
    assert list(Settings.model_validate_json(dumped).sides.items()) == list(sides.items())


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"compare": {"a": ["x"], "b": ["x"]}}, "'x' is named twice"),
        ({"changes": {"margin": 10}}, "write it like 10%"),
        ({"report": {"chapters": ["dept"]}}, "did you mean `depth`"),
        ({"report": {"colours": {"this-disk": None}}}, "in quotes"),
        ({"report": {"colours": {"disk": "#123456"}}}, "no listed drive"),
    ],
)
def test_bad_settings(values, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DrivelabError, match=words):
        read_settings([], values)


def test_the_report_opens_with_the_changes(tmp_path):
    report = Report(study_of([depth_run("before"), depth_run("after", write=0.5)]), tmp_path)
    sentence = "Of 4 watched figures, 2 are worse and 2 are the same."
    assert sentence in report.first_page
    assert sentence in report.terminal
    assert "# Changes between runs" in report.text
    assert ">Worse<" in (report.exhibits / "changes-watched.svg").read_text()


@pytest.mark.poppler
def test_pages_are_numbered_as_the_contents_say(tmp_path):
    report = Report(study_of([depth_run("before"), depth_run("after", write=0.5)]), tmp_path)
    command = ["pdftotext", "-layout", report.render("pdf"), "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    pages = text.split("\f")[:-1]
    assert [int(page.split()[-1]) for page in pages] == list(range(1, len(pages) + 1))
    listed = int(re.search(r"Contents.*?Appendices\D+(\d+)", text, re.DOTALL)[1])
    assert listed > 1
    assert "Appendices" in pages[listed - 1]


def test_check_exits_by_the_watched_figures(tmp_path, monkeypatch, capsys):
    def check(*settings):
        return cli.main(["check", "--config", "drives=[{name: d, emulated: ideal}]", *settings])

    monkeypatch.chdir(tmp_path)
    for run, drive in {"a": "ideal", "again": "ideal", "other": "compressing"}.items():
        recorded = ROOT / "data/example" / drive / "quick/patterns"
        shutil.copytree(recorded, tmp_path / "data/raw/d" / run / "patterns")
    assert check("compare=[a,again]") == 0
    assert check("compare=[a,again]", "changes={spread: 20%}") == 3
    assert check("compare=[a,other]") == 1
    assert re.search(r"“other” against “a”.*\n(.*\n)*  worse .* write", capsys.readouterr().out)
    assert (check("compare=[a,typo]"), check()) == (2, 2)


def test_own_jobs_are_watched_where_there_is_no_headline(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for run in ("a", "b"):
        recorded = ROOT / "data/example/ideal/quick/my-test"
        shutil.copytree(recorded, tmp_path / "data/raw/d" / run / "my-test")
    settings = ["drives=[{name: d, emulated: ideal}]", "compare=[a,b]"]
    assert cli.main(["check", "--config", *settings]) == 3
    assert "Of 8 watched figures, 8 are undecided." in capsys.readouterr().out


def own_job_run(name, seconds, *speeds):
    rows = [
        {"condition": f"round-{number}", "measurement": "job", "job": "a", "sweep": ""}
        | {"status": "ok", "options": "rw=read", "direction": "read", "flags": ""}
        | {"seconds": seconds, "throughput_mb_s": speed, "iops": speed, "latency_mean_us": 1}
        for number, speed in enumerate(speeds)
    ]
    parameters = {"job": "a.fio", "sweep": {}, "rounds": len(speeds)}
    tables = {"measurements": [row | {"span_bytes": 4096} for row in rows]}
    return run_of("own-job", tables, {"capacity_bytes": 10**12}, name, parameters=parameters)


@pytest.mark.parametrize(
    ("seconds", "before", "after", "outcome"),
    [
        (1, [61.6], [172], "undecided"),
        (60, [61.6], [172], "better"),
        (1, [61, 62, 63], [171, 172, 173], "better"),
    ],
)
def test_one_brief_round_decides_nothing(seconds, before, after, outcome):
    study = study_of([own_job_run("a", seconds, *before), own_job_run("b", seconds, *after)])
    found = compare_runs(study, [conclude(study, "own-job")])
    assert {each.outcome for each in found if each.metric.name == "throughput"} == {outcome}


def test_any_figure_with_a_better_way_can_be_watched():
    def long_write(name, mb_s):
        row = {"measurement": "write", "started_s": 0, "seconds": 200_000 / mb_s, "flags": ""}
        row |= {"throughput_mb_s": mb_s, "moved_bytes": 200e9, "direction": "write"}
        log = [
            {"measurement": "write", "time_s": 1000 * n / mb_s, "done_bytes": n * 1e9}
            for n in range(1, 201)
        ]
        tables = {"measurements": [row], "progress": log}
        return run_of("sustained", tables, {"capacity_bytes": 10**12}, name)

    watch = {"watch": [{"metric": "time-for-100-gb"}]}
    study = study_of([long_write("before", 1000), long_write("after", 500)], changes=watch)
    (watched,) = [e for e in compare_runs(study, [conclude(study, "sustained")]) if e.watched]
    assert (watched.before, watched.after, watched.outcome) == pytest.approx((100, 200, "worse"))
