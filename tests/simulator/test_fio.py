"""The simulated fio, beside real fio wherever that can show the same thing."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest

from drivelab.fio.results.json import read_results
from drivelab.fio.run import run_fio
from drivelab.simulator.device import Device
from drivelab.simulator.fio import program
from drivelab.simulator.models import MODELS
from drivelab.simulator.spec import Cap, Load
from drivelab.simulator.volume import Volume
from drivelab.system.errors import DrivelabError
from drivelab.values.units import GIB, MB, MIB

ARGUMENTS = ["--thread", "--filename=data", "--output-format=json+", "--output=out.json", "job.fio"]
QUEUED = "ioengine=libaio\ndirect=1\nsize=1g\ntime_based\n"


def simulated(folder, text, spec=MODELS["air-samsung"]):
    """On a drive that has rested since it wrote the file."""
    volume = Volume(Device(spec, 1))
    volume.device.run(volume.open(folder / "data", Load(False, 0, MIB, GIB)), GIB)
    volume.device.idle(600)
    (folder / "job.fio").write_text(text)
    ran = program.run_fio(volume, np.random.default_rng(1), ARGUMENTS, folder, {"BLOCK": "8k"})
    assert ran.returncode == 0, ran.stdout
    assert read_results(folder / "out.json").jobs
    return json.loads((folder / "out.json").read_text())["jobs"]


def real(folder, text):
    (folder / "data").write_bytes(bytes(2 * MIB))
    (folder / "job.fio").write_text(text)
    ran = run_fio(ARGUMENTS, folder, {"BLOCK": "8k"})
    assert ran.returncode == 0, ran.stdout
    return json.loads((folder / "out.json").read_text())["jobs"]


def moved(job):
    return [(job[verb]["total_ios"], job[verb]["io_bytes"]) for verb in ("read", "write")]


def rows(path):
    return np.loadtxt(path, delimiter=",", ndmin=2)


def test_sections_are_read_as_real_fio_reads_them(tmp_path):
    text = """
        [global]
        bs=${BLOCK} ; from the environment
        size=2048KiB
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

    def shape(job):
        return job["jobname"], job["groupid"], moved(job), job["sync"]["lat_ns"]["N"] > 200

    assert list(map(shape, simulated(tmp_path, text))) == list(map(shape, real(tmp_path, text)))


def test_the_gap_between_jobs_is_real_fios(tmp_path):
    """fio 3.41 started these jobs 500 and 704 ms apart. A delay counts from the launch."""
    jobs = ["runtime=230ms", "runtime=410ms", "runtime=100ms", "runtime=1\nstartdelay=8"]
    text = "".join(f"[j{n}]\nstonewall\n{QUEUED}{each}\n" for n, each in enumerate(jobs))
    starts = [job["job_start"] for job in simulated(tmp_path, text)]
    assert np.diff(starts) == pytest.approx([500, 700, 6800], abs=2)


@pytest.mark.parametrize(("io_size", "counted"), [("50m", 239), ("10m", 80)])
def test_a_ramp_takes_its_bytes_from_io_size_unless_it_takes_all(tmp_path, io_size, counted):
    """The counts are those of fio 3.41."""
    text = f"[a]\nrw=write\nbs=128k\ndirect=1\nrate=100m\nramp_time=200ms\nio_size={io_size}"
    (job,) = simulated(tmp_path, text)
    assert job["write"]["total_ios"] == pytest.approx(counted, abs=1)


def test_a_ramp_lasts_until_a_sleeping_drive_answers(tmp_path):
    text = f"[a]\nrw=randread\n{QUEUED}runtime=30ms\n"
    cold, warm = (
        simulated(tmp_path, text + ramp, MODELS["sleeping"])[0]["read"]["iops"]
        for ramp in ("", "ramp_time=2ms")
    )
    assert cold / warm == pytest.approx(0.5, abs=0.03)


def test_a_log_runs_on_into_the_final_flush(tmp_path):
    text = "[a]\nrw=write\nbs=1m\ndirect=1\nsize=300m\nend_fsync=1\nwrite_bw_log\nlog_avg_msec=250"
    (job,) = simulated(tmp_path, text, MODELS["hard-disk"])
    log = rows(tmp_path / "a_bw.1.log")
    assert log[-1, 1] < 0.5 * log[0, 1]
    assert log[-1, 0] < job["write"]["runtime"] - 500


def test_a_stall_has_no_rows_and_outlasts_the_runtime(tmp_path):
    spec = replace(MODELS["usb-stick"], stall_every_s=0.1)
    text = "[a]\nrw=write\nbs=128k\ndirect=1\nsize=1g\nruntime=1\nwrite_bw_log\nlog_avg_msec=500"
    (job,) = simulated(tmp_path, text, spec)
    assert job["write"]["runtime"] > 2500
    assert len(rows(tmp_path / "a_bw.1.log")) == 1


@pytest.mark.parametrize(
    ("rw", "shape", "long_pass", "short_pass"),
    [
        ("read", "bs=1m\niodepth=8", 60.8 * MB, 82.2 * MB),
        ("write", "bs=1m\niodepth=8", 60.8 * MB, 73.6 * MB),
        ("randread", "bs=4k\niodepth=32", 1518 * 4096, 2175 * 4096),
        ("randwrite", "bs=4k\niodepth=32", 1516 * 4096, 2064 * 4096),
    ],
)
def test_the_cap_flatters_short_passes_as_qemus_does(tmp_path, rw, shape, long_pass, short_pass):
    """Real fio's speeds over 8 s and over 0.2 s, on a volume that QEMU 7.2 capped like this one."""
    job = f"stonewall\nrw={rw}\n{shape}\n{QUEUED}"
    text = f"[long]\n{job}runtime=8\n[short]\n{job}runtime=200ms"
    jobs = simulated(tmp_path, text, MODELS["capped"])
    long, short = (each[rw.removeprefix("rand")]["bw_bytes"] for each in jobs)
    assert long == pytest.approx(long_pass, rel=0.005)
    assert short == pytest.approx(short_pass, rel=0.06)


def test_burst_credits_end_when_qemus_do(tmp_path):
    """Real fio's IOPS for these three jobs, on a volume that QEMU 7.2 capped in the same way."""
    spec = replace(MODELS["capped"], iops_cap=Cap(300, burst_rate=900, burst_s=2))
    text = "".join(
        f"[a]\nstonewall\nrw=randread\n{QUEUED}iodepth=32\nruntime={s}\n" for s in (2, 3, 2)
    )
    speeds = [job["read"]["iops"] for job in simulated(tmp_path, text, spec)]
    assert speeds == pytest.approx([938, 485, 343], rel=0.01)


@pytest.mark.parametrize("rates", ["300", "350,50"])
def test_rates_override_the_mix_as_in_real_fio(tmp_path, rates):
    text = f"[a]\nrw=randrw\nrwmixread=30\nsize=2m\nrate_iops={rates}\ntime_based\nruntime=1"
    ours, theirs = (moved(run(tmp_path, text)[0]) for run in (simulated, real))
    assert np.array(ours) == pytest.approx(np.array(theirs), rel=0.15)


def at_rate(folder, name, rates, rw="randread"):
    text = f"[a]\nrw={rw}\n{QUEUED}iodepth=256\nruntime=20\nrate_process=poisson\nrate_iops={rates}"
    read = simulated(folder, text, MODELS[name])[0]["read"]
    levels = read["clat_ns"]["percentile"]
    return read["iops"], [levels[f"{each:f}"] / 1e6 for each in (50, 99, 99.9, 99.99)]


def test_latency_rises_towards_the_peak_and_a_higher_rate_is_not_reached(tmp_path):
    rates = [7500, 37_500, 67_500, 100_000]
    reached, levels = zip(*(at_rate(tmp_path, "air-samsung", rate) for rate in rates), strict=True)
    assert reached == pytest.approx([*rates[:3], 75_000], rel=0.03)
    assert (np.diff(levels, axis=0) > 0).all()
    assert (np.diff(levels, axis=1) > 0).all()
    assert levels[0][0] == pytest.approx(0.11, rel=0.1)
    assert levels[2][1] > 5 * levels[0][1]


def test_reads_wait_behind_writes(tmp_path):
    alone = at_rate(tmp_path, "air-samsung", 20_000)
    mixed = at_rate(tmp_path, "air-samsung", "20000,10000", "randrw")
    assert mixed[0] == pytest.approx(20_000, rel=0.01)
    assert mixed[1][1] > 2 * alone[1][1]


def test_a_cap_adds_no_latency_until_it_is_nearly_reached(tmp_path):
    below, above = (at_rate(tmp_path, "capped", rate) for rate in (1300, 1700))
    assert below[1][1] < 1
    assert above[0] == pytest.approx(1500, rel=0.01)
    assert above[1][1] > 100


TRACE = ["read 0 4096", "write 8192 8192", "write 16384 512", "sync 0 0", "read 65536 4096"]


@pytest.mark.parametrize(
    ("version", "options", "least_ms"),
    [(2, "", 200), (3, "", 400), (3, "replay_time_scale=200", 200), (3, "replay_no_stall=1", 0)],
)
def test_a_replay_moves_and_waits_as_in_real_fio(tmp_path, version, options, least_ms):
    if version == 2:
        lines = [f"data {each}" for each in ["add", "open", "wait 200 0", *TRACE, "close"]]
    else:
        timed = [f"{1 + n * 100_000} data {each}" for n, each in enumerate(TRACE)]
        lines = ["0 data add", "1 data open", *timed, "400002 data close"]
    (tmp_path / "trace").write_text("\n".join([f"fio version {version} iolog", *lines, ""]))
    began_s = time.monotonic()
    (ours,), (theirs,) = (
        run(tmp_path, f"[a]\nread_iolog=trace\n{options}") for run in (simulated, real)
    )
    assert moved(ours) == moved(theirs)
    assert ours["sync"]["total_ios"] == theirs["sync"]["total_ios"]
    assert ours["job_runtime"] == pytest.approx(least_ms, abs=5)
    assert time.monotonic() - began_s >= least_ms / 1000


@pytest.mark.parametrize(
    ("text", "cause"), [("[a]\nthinktime=5", "option thinktime"), ("[a]\n[b]", "side by side")]
)
def test_what_is_not_modelled_is_refused(tmp_path, text, cause):
    with pytest.raises(DrivelabError, match=f"{cause}.*real drive"):
        simulated(tmp_path, text)
