import contextlib
import gzip
import json
import re
import shutil
from contextlib import chdir

import pytest

import rig
from drivelab.analysis.gallery import prepare
from drivelab.experiments.own_job.analysis import EXHIBITS
from drivelab.fio.options import ALIASES, ALLOWED, IGNORED
from drivelab.fio.run import run_fio
from drivelab.measure.launch import job_text, run_own_job
from drivelab.measure.this_machine import ThisMachine
from drivelab.plans.cost import cost, space_bytes
from drivelab.plans.steps import JobSection, OwnJob
from drivelab.results.study import Study
from drivelab.results.texts import Texts
from drivelab.settings.reading import read_settings
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.tidy.runs import tidy_drive
from drivelab.values.units import GIB, KIB, MIB, TB
from made_up import results_of, run_of
from project import ROOT
from rig import exhibits_of, findings_table, study_of, values


def settings_with(folder, text, **more):
    (folder / "my.fio").write_text(text)
    with chdir(folder):
        return read_settings([], {"experiments": [{"mine": {"job": "my.fio", **more}}]})


def plan_for(text, capacity_bytes=TB, kind="device", facts=None, **more):
    job = {"job": "my.fio", "job_text": text}
    return rig.plan_of("own-job", "quick", capacity_bytes, kind, facts, **job, **more)


def step_for(text, **more):
    return plan_for(text, **more).conditions[0].steps[-1]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("filename=elsewhere", "chooses the target"),
        ("directory=.", "chooses the target"),
        ("unlink=1", "chooses the target"),
        ("file_append=1", "chooses the target"),
        ("nr_files=2", "chooses the target"),
        ("write_bw_log=log", "names a file"),
        ("exec_prerun=true", "runs a command"),
        ("include more.fio", "paste"),
        ("read_iolog=trace", "remove it"),
        ("iodep=4", "did you mean `iodepth`"),
        ("ioengine=exec", "use one of"),
        ("ioengine=external:./engine.so", "use one of"),
        ("rw=trim", "use one of"),
        ("rw=write:4k", "use one of"),
        ("size=${SIZE}", "without variables"),
        ("size=(4*1024)", "arithmetic"),
        ("size=-1m", "plain size"),
        ("size=101%", "from 0 to 100"),
        ("size=1k", "less than one block"),
        ("bs=4KiB", "4,000 bytes"),
        ("bs=1000\ndirect=1", "multiple of 512"),
        ("verify=md5", "remove it"),
        ("offset=2g", "no room"),
        ("offset=100", "not aligned"),
        ("ba=4k\npercentage_random=10", "past the range"),
        ("time_based", "add a `runtime`"),
        ("ramp_time=5", "add `time_based`"),
    ],
)
def test_a_refusal_names_file_line_option_and_remedy(tmp_path, line, remedy):
    with pytest.raises(DrivelabError) as refused:
        settings_with(tmp_path, f"; comment\n[job]\n{line} ; why\n")
    for part in ("my.fio, line 3", re.split("[= ]", line)[0], remedy):
        assert part in str(refused.value)


@pytest.mark.parametrize(
    "sweep",
    [
        {"filename": ["a"]},
        {"bs": ["4k\nfilename=a"]},
        {"bs": []},
        {"bs": ["4k"], "blocksize": ["8k"]},
        {"size": ["512"]},
        {"iodepth": list(range(1, 300))},
    ],
)
def test_swept_values_are_checked_too(tmp_path, sweep):
    with pytest.raises(DrivelabError, match="sweep"):
        settings_with(tmp_path, "[job]\n", sweep=sweep)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "has 0 jobs"), ("bs=4k\n[a]", "line 1: `bs` is outside"), ("[a\n", "not whole")],
)
def test_what_is_no_job_is_refused(tmp_path, text, cause):
    with pytest.raises(DrivelabError, match=cause):
        settings_with(tmp_path, text)


def test_all_faults_are_named_at_once(tmp_path):
    text = "[global]\ndirectory=/mnt\nruntime=soon\ntime_based\n[a\nrw=trim\n[b]\nbs=1000\ndirect=1"
    with pytest.raises(DrivelabError) as refused:
        settings_with(tmp_path, text, sweep={"iodepth": [1, 0, "x"]})
    assert re.findall(r"line (\d)", str(refused.value)) == ["2", "3", "5", "6", "8"]
    assert str(refused.value).count("sweep: `iodepth`") == 2


def test_options_that_do_nothing_pass_and_never_reach_fio():
    idle = "verify=0\ndo_verify=1\nnrfiles=1\nunlink=0\ngtod_reduce=0\nlat_percentiles=1"
    assert plan_for(f"[a]\n{idle}") == plan_for("[a]")
    assert step_for("[a]\ngtod_reduce=1") == step_for("[a]")


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ("numjobs=4", "share"),
        ("[b]", "share"),
        ("numjobs=4\noffset_increment=512k", "share"),
        ("gtod_reduce=1", "`gtod_reduce` is left out"),
        ("direct=0\nrw=randwrite\nrefill_buffers", "flush"),
        ("bs=12k", "rounded down"),
        ("numjobs=4\noffset_increment=1m\n[b]\noffset=4m", None),
    ],
)
def test_the_plan_says_where_the_job_is_changed(text, change):
    notes = plan_for(f"[global]\nrw=randread\nsize=1m\ndirect=1\n[a]\n{text}").departures
    assert [change in note for note in notes] == ([True] if change else [])


def test_the_shipped_job_is_found_from_any_folder(tmp_path):
    with chdir(tmp_path):
        settings = read_settings([], {"experiments": [{"mine": {"job": "config/own-job.fio"}}]})
        assert "[mix]" in settings.requests(settings.drives[0])[0].parameters.job_text
        with pytest.raises(DrivelabError, match=r"there is no file nowhere\.fio"):
            read_settings([], {"experiments": [{"mine": {"job": "nowhere.fio"}}]})


def test_fio_gets_our_text_in_one_form():
    text = """[global]
        blocksize = 8K # inline
        buffered=0
        [../elsewhere]
        readwrite=randrw
        rwmixwrite=30
        timeout=2m
        [global]
        bs=16k
        [second]
        name=/label
        size=50%
        wait_for_previous"""
    step = step_for(text, sweep={"io_limit": "1m"})
    shared = {"direct": "1", "io_size": str(MIB)}
    first = {"bs": "8192", "rw": "randrw", "rwmixread": "70", "runtime": "120000000us"}
    assert [(each.name, each.options) for each in step.sections] == [
        ("../elsewhere", shared | first | {"size": str(GIB)}),
        ("/label", shared | {"bs": "16384", "size": str(GIB // 2), "stonewall": "1"}),
    ]
    assert "thread" in job_text(step).split()
    assert "/" not in job_text(step)


@pytest.mark.parametrize("options", [{"size": "4096", "filename": "a"}, {"size": "2m"}, {}])
def test_an_edited_plan_is_checked_again(options):
    step = OwnJob(name="job", sections=[JobSection(name="a", options=options)], span_bytes=MIB)
    with pytest.raises(DrivelabError, match="damaged"):
        job_text(step)


def test_the_span_covers_every_worker_and_is_filled_first():
    text = "[a]\nsize=4m\noffset=1m\noffset_increment=8m\nnumjobs=3"
    plan = plan_for(text, sweep={"bs": ["4k", "64k"], "iodepth": [1, 8]}, rounds=2)
    assert len(plan.conditions) == 8
    for erase, fill, job in (each.steps for each in plan.conditions):
        assert (erase.kind, fill.read_percent) == ("erase", 0)
        assert fill.span_bytes == job.span_bytes == space_bytes(plan.conditions) == 21 * MIB
    assert "can lend 16 MiB" in plan_for(text, 16 * MIB).unavailable
    assert "can lend" in plan_for(text, 32 * MIB, "folder").unavailable
    assert (
        "4096 bytes" in plan_for("[a]\nbs=512\ndirect=1", facts={"block_bytes": 4096}).unavailable
    )


def test_the_preview_knows_time_and_bytes():
    timed = "[global]\nsize=1m\ntime_based\nruntime=60\n[a]\n[b]\nramp_time=5\n[c]\nstonewall"
    assert cost(plan_for(timed).conditions).seconds == pytest.approx(125, abs=1)
    counted = cost(plan_for("[a]\nrw=write\nsize=8m\nloops=3\nnumjobs=2\nrate=1m").conditions)
    assert (counted.written_bytes, counted.bounded) == ((8 + 48) * MIB, True)
    assert counted.seconds == pytest.approx(24, abs=1)
    assert not cost(plan_for("[a]\nrw=write\ntime_based\nruntime=1").conditions).bounded


def test_every_allowed_option_is_fios_and_is_documented(tmp_path):
    known = run_fio(["--cmdhelp=all"], tmp_path).stdout
    page = (shipped.ROOT / "docs/experiments/own-job.md").read_text()
    for name in [*ALLOWED, *IGNORED]:
        assert f"`{name}`" in page
        assert name == "disk_util" or re.search(rf"^\s*{name}\b", known, re.MULTILINE)
    assert set(ALIASES.values()) <= ALLOWED.keys()


def test_fio_keeps_to_the_span_and_to_the_plan(tmp_path):
    text = """[global]
        rw=randwrite
        refill_buffers
        offset=1m
        size=1m
        [odd-size]
        bs=12k
        [split]
        bssplit=4k/70:64k/30
        loops=3
        [range]
        stonewall
        rw=rw
        bsrange=4k-128k
        [volume]
        io_size=2500k
        bs=64k,8k
        rw=randrw
        [unequal]
        rw=rw
        bs=4k,96k
        loops=4
        [unequal-split]
        rw=write
        bssplit=20k/50:28k/50
        loops=4
        [skewed]
        random_distribution=zipf:1.2
        [workers]
        size=256k
        numjobs=4
        offset_increment=256k
        [wal]
        rw=write
        ioengine=sync
        bs=2300
        [odd-random]
        bs=1001
        [odd-range]
        bsrange=700-9000
        [timed]
        rw=write
        time_based
        runtime=100ms
        ramp_time=50ms
        rate=20m"""
    step, target = step_for(text), tmp_path / "span"
    target.write_bytes(bytes(step.span_bytes + MIB))  # as a device does, it goes on
    run_own_job(step, target, tmp_path / "job", ThisMachine())
    written = target.read_bytes()
    touched = [any(written[start : start + MIB]) for start in range(0, len(written), MIB)]
    assert touched == [False, True, False]


def test_a_run_that_disagrees_with_the_plan_does_not_count(tmp_path):
    step, target = step_for("[a]\nrw=randread\nsize=1m"), tmp_path / "span"
    target.write_bytes(bytes(4 * KIB))
    with pytest.raises(DrivelabError, match="does not count"):
        run_own_job(step, target, tmp_path / "job", ThisMachine())
    assert target.stat().st_size == 4 * KIB


def test_from_settings_to_exhibits(tmp_path):
    job = tmp_path / "my.fio"
    job.write_text("[paced]\nrw=randread\nsize=1m\ntime_based\nruntime=400ms\nlog_avg_msec=50\n")
    (tmp_path / "drive").mkdir()
    values = {
        "drives": [{"name": "disk", "folder": "drive"}],
        "experiments": [{"mine": {"job": "my.fio", "sweep": {"bs": ["4k", "64k"]}}}],
    }
    study = rig.study_of(tmp_path, **values)
    speeds = findings_table(study).query("experiment == 'mine' and metric == 'iops'")
    assert list(speeds["condition"]) == ["paced, bs=4k, read", "paced, bs=64k, read"]
    reports = sorted(tmp_path.glob("data/raw/disk/quick/mine/*/job.json.gz"))
    by_fio = [json.loads(gzip.decompress(path.read_bytes()))["jobs"][0] for path in reports]
    assert list(speeds["value"]) == [each["read"]["iops"] for each in by_fio]
    drawn = rig.exhibits_of(study, "own-job", tmp_path)
    assert [len(each.views) for each in drawn.values()] == [1, 1, 2]

    job.write_text(job.read_text() + "norandommap\n")
    with pytest.raises(DrivelabError, match=r"the content of my\.fio has changed"):
        rig.study_of(tmp_path, **values)
    job.unlink()
    (result,) = rig.study_of(tmp_path, **values).results("own-job")
    assert "[paced]" in result.setup.jobs["my.fio"]


TWO_SECTIONS = """[global]
direct=1
size=1m
io_size=64m
runtime=200ms
[reader]
rw=randread
ioengine=posixaio
[log]
rw=write
bs=8k
"""


def test_a_sweep_of_one_section_leaves_the_others_alone(tmp_path):
    (tmp_path / "two.fio").write_text(TWO_SECTIONS)
    own = {"job": "two.fio", "sweep": {"reader": {"bs": ["4k", "64k"]}, "iodepth": [4]}}
    study = study_of(tmp_path, scale="smoke", experiments={"mine": own})
    rows = study.results()[0].measurements().dropna(subset="job")
    assert set(zip(rows["job"], rows["block_bytes"], strict=True)) == {
        ("reader", 4096),
        ("reader", 65536),
        ("log", 8192),
    }
    conditions = {condition for condition, _ in values(study.results()[0])}
    assert "log, reader.bs=4k iodepth=4 (depth 1 with psync), write" in conditions
    assert "reader, reader.bs=4k iodepth=4, read" in conditions
    assert exhibits_of(study, "own-job", tmp_path)["general-options"].views


def test_a_sweep_of_a_section_that_is_not_there_is_refused(tmp_path):
    (tmp_path / "two.fio").write_text(TWO_SECTIONS)
    with pytest.raises(DrivelabError, match="no section 'raeder'; use reader or log"):
        study_of(tmp_path, experiments={"mine": {"job": "two.fio", "sweep": {"raeder.bs": "4k"}}})


def two_runs(*speeds):
    """A sweep of depth, with 200,000 requests at each: 1 in 500 takes 1 ms, 1 in 5,000 9 ms."""
    runs = []
    for name, speed in zip("ab", speeds, strict=True):
        keys = [
            {"condition": f"c{depth}", "measurement": "job", "job": "a", "direction": "read"}
            | {"sweep": f"iodepth={depth}", "options": f"iodepth={depth} ioengine=libaio"}
            for depth in (1, 8)
        ]
        figures = {"throughput_mb_s": speed, "iops": speed, "latency_mean_us": 100, "seconds": 20}
        rows = [own | figures | {"status": "ok", "flags": "", "span_bytes": 4096} for own in keys]
        bins = [(100, 199_560), (1000, 400), (9000, 40)]
        latencies = [own | {"clat_us": us, "count": count} for own in keys for us, count in bins]
        parameters = {"job": "a.fio", "sweep": {"iodepth": ["1", "8"]}, "rounds": 1}
        tables = {"measurements": rows, "latencies": latencies}
        runs.append(run_of("own-job", tables, {"capacity_bytes": 1}, name, parameters=parameters))
    return results_of(*runs)


def test_far_percentiles_come_from_the_histogram():
    found = values(two_runs(1, 1)[0])
    assert [found["a, iodepth=1, read", f"clat-p{p}"] for p in (99.9, 99.99)] == [1000, 9000]


def test_before_and_after_share_their_axes():
    study = two_runs(100, 400)[0].drive_run.study
    (exhibit,) = (each for each in EXHIBITS if each.id == "general-options")
    before, after = (
        view.body.figure() for view in prepare(study, "own-job", exhibit, Texts()).content.views
    )
    assert before.axes[0].get_ylim() == after.axes[0].get_ylim()
    assert before.axes[0].get_ylim()[1] > 400


@pytest.mark.parametrize("settings", [{}, {"stored": "data/raw"}])
def test_a_stored_job_keeps_a_name_that_an_experiment_has_since_taken(tmp_path, settings):
    shutil.copytree(
        ROOT / "data/example/ideal/quick/my-test", tmp_path / "data/raw/ideal/quick/load"
    )
    if not settings:
        sweep = {"bs": ["4k", "64k"], "iodepth": [1, 8]}
        settings = {"experiments": {"load": {"job": "config/own-job.fio", "sweep": sweep}}}
    with contextlib.chdir(tmp_path):
        settings = read_settings(
            [], settings | {"drives": [{"name": "ideal", "emulated": "ideal"}]}
        )
        study = Study(settings, {"ideal": tidy_drive(settings, settings.drives[0])})
    (result,) = study.results("own-job")
    assert (result.name, study.results("load")) == ("load", [])
    assert values(result)["mix, bs=4k iodepth=1, read", "iops"] > 0
