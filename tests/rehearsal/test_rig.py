"""The rig's own parts: its mechanisms, its fio, its truths and its judge."""

import json
from dataclasses import replace

import numpy as np
import pytest

from drivelab.drives.settings import DriveSettings
from drivelab.fio.run import run_fio
from rehearsal import fio, truths
from rehearsal.catalogue import DRIVES, GB, GIB, MB
from rehearsal.drive import SimulatedDrive
from rehearsal.fio_job import NotModelledError
from rehearsal.judge import Judgement, judge_figures, judge_verdicts
from rehearsal.media import greedy
from rehearsal.running import rehearse
from rehearsal.truths import Probe, scattered, sequential


@pytest.mark.parametrize("name", truths.ARTICLES)
def test_the_reviews_drives_have_their_articles_conclusions(name):
    found = {claim: truths.claims(name)[claim] for claim in truths.ARTICLES[name]}
    assert {claim: truth.verdict for claim, truth in found.items()} == truths.ARTICLES[name]
    assert all(truth.testable for truth in found.values())


def test_a_buffer_drains_while_the_host_makes_data():
    spec = DRIVES["m1-macbook-pro"]
    speeds = [Probe(spec).speed(sequential(GIB, making_s=s), 20 * GB) for s in (0, 15e-6)]
    assert speeds == pytest.approx([2700 * MB] * 2, rel=0.002)


def test_a_flush_pays_for_a_short_write():
    probe = Probe(DRIVES["hard-disk"])
    accepted_s = probe.trace(sequential(2**27), 2**27).times[-1]
    assert 2**27 / accepted_s > 400 * MB
    assert 2**27 / (accepted_s + probe.machine.flush()) == pytest.approx(220 * MB, rel=0.02)


def test_a_cache_is_smaller_on_a_full_drive_and_needs_a_rest():
    probe, load = Probe(DRIVES["qlc-folder"]), sequential(GIB, depth=8)
    assert probe.speed(load, 147 * GB) == pytest.approx(3500 * MB, rel=0.01)
    assert probe.speed(load, 10 * GB) == pytest.approx(250 * MB, rel=0.05)
    probe.machine.idle(60)
    assert probe.speed(load, 14 * GB) == pytest.approx(3500 * MB, rel=0.01)
    assert probe.speed(load, 14 * GB) < 300 * MB


def test_random_writes_use_the_spare_area_then_dip_then_settle():
    spec = DRIVES["sata-8tb"]
    probe, load = Probe(spec, spec.capacity), scattered(spec.capacity, 32)
    copies = greedy(1 - spec.capacity / spec.flash) - 1
    level = 1 / (1 / spec.write_iops + copies * 4096 / spec.write_speed)
    sizes = [spec.flash - spec.capacity, 100 * GB, spec.capacity / 2, 1000 * GB]
    fresh, dip, _, settled = (probe.speed(load, size) / 4096 for size in sizes)
    assert fresh == pytest.approx(spec.write_iops, rel=0.01)
    assert dip < 0.7 * level
    assert settled == pytest.approx(level, rel=0.03)


def test_heat_makes_speed_cycle():
    trace = Probe(DRIVES["throttling"]).trace(sequential(GIB, depth=8), seconds=600)
    speeds = np.diff(np.interp(np.arange(601), trace.times, trace.done)) * 2**17 / MB
    assert np.percentile(speeds, [10, 90]) == pytest.approx([800, 3500], rel=0.01)
    assert np.count_nonzero(np.diff(speeds > 2000)) > 10


def start(tmp_path, text, spec=DRIVES["air-samsung"]):
    drive = SimulatedDrive(DriveSettings(name="x", folder=tmp_path), spec, 1, tmp_path)
    (tmp_path / "files" / "job.fio").write_text(text)
    arguments = ["--filename=data", "--output-format=json", "job.fio"]
    ran = fio.run(drive, arguments, tmp_path / "files", {"BLOCK": "8k"})
    return json.loads(ran.stdout)["jobs"], drive.machine


def test_sections_are_read_as_real_fio_reads_them(tmp_path):
    text = """
        [global]
        thread
        bs=${BLOCK} ; from the environment
        size=2MiB
        [one]
        rw=write
        fdatasync=1
        [two]
        stonewall
        startdelay=100ms
        rw=randread
        io_size=1MB
        numjobs=2
        group_reporting
    """
    jobs, _ = start(tmp_path, text)
    (tmp_path / "job.fio").write_text(text)
    ran = run_fio(["--filename=data", "--output-format=json", "job.fio"], tmp_path, {"BLOCK": "8k"})
    real = json.loads(ran.stdout[ran.stdout.index("{") :])["jobs"]

    def shape(job):
        moved = [job[verb]["io_bytes"] for verb in ("read", "write")]
        return job["jobname"], job["groupid"], moved, job["sync"]["lat_ns"]["N"] > 200

    assert list(map(shape, jobs)) == list(map(shape, real))


def test_a_start_delay_counts_from_the_launch(tmp_path):
    job = "stonewall\nrw=write\ndirect=1\nsize=1m\ntime_based\nruntime=5\n"
    _, machine = start(tmp_path, f"[a]\n{job}[b]\nstartdelay=8\n{job}[c]\nstartdelay=8\n{job}")
    assert machine.now == pytest.approx(0.39 + 8 + 5 + 0.25 + 5)


def test_an_unknown_option_is_an_error(tmp_path):
    with pytest.raises(NotModelledError, match="rate_iops"):
        start(tmp_path, "[a]\nsize=1m\nrate_iops=5")


def test_a_stall_has_no_rows_and_outlasts_the_runtime(tmp_path):
    spec = replace(DRIVES["usb-stick"], stall_every_s=0.05)
    text = "[a]\nrw=write\nbs=128k\ndirect=1\nsize=1g\nruntime=1\nwrite_bw_log\nlog_avg_msec=500"
    (job,), _ = start(tmp_path, text, spec)
    assert job["write"]["runtime"] > 2500
    assert len((tmp_path / "files" / "a_bw.1.log").read_text().splitlines()) == 1


def test_a_seed_repeats_and_nothing_counts_as_measured():
    tables = [
        rehearse("qlc-folder", "quick", seed, {"copy": {"rounds": 1}}).study.table("measurements")
        for seed in (1, 1, 2)
    ]
    first, again, other = (table["throughput_mb_s"].tolist() for table in tables)
    assert first == again != other
    assert set(tables[0]["basis"]) == {"modelled"}


@pytest.mark.parametrize(
    ("claim", "verdict", "kinds"),
    [
        ("incompressible-slower", "holds", []),
        ("incompressible-slower", "does not hold", ["wrong verdict"]),
        ("incompressible-slower", "inconclusive", ["article not reached"]),
        ("hybrid-half-way", "holds", ["wrong verdict"]),
        ("hybrid-half-way", "not testable", []),
    ],
)
def test_the_judge_on_verdicts(claim, verdict, kinds):
    found, row = Judgement(), {"claim": claim, "verdict": verdict, "effect": 1, "reason": ""}
    judge_verdicts(found, "air-sandforce", "review", [row])
    assert [failure.kind for failure in found.failures] == kinds


@pytest.mark.parametrize(
    ("name", "value", "flags", "wrong"),
    [
        ("qlc", 500, "", False),
        ("qlc", 530, "within-run", True),
        ("qlc", 530, "scaled-down;within-run", False),
        ("throttling", 139, "", True),
    ],
)
def test_the_judge_on_cache_sizes(name, value, flags, wrong):
    row = {"experiment": "sustained", "condition": "whole write", "metric": "cache-size"}
    judge_figures(
        found := Judgement(),
        name,
        [row | {"value": value, "flags": flags, "unit": "", "high": value}],
        {},
    )
    assert bool(found.failures) == wrong
