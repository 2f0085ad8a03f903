import json
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from drivelab.experiments.depth import analysis
from drivelab.fio.results.json import read_results
from drivelab.fio.results.model import Direction, Job
from drivelab.plans.cost import cost, space_bytes
from drivelab.plans.steps import Fio
from drivelab.results import flagging, job_rows
from drivelab.stats.histogram import exceedance, merge
from drivelab.values.flags import Flag
from drivelab.values.units import GB, GIB, KIB, MIB, TB
from made_up import result_with, study_with
from rig import exhibits_of, plan_of, values


def points_of(condition):
    return [step for step in condition.steps if isinstance(step, Fio) and step.name != "fill"]


def test_review_varies_one_thing_at_a_time_and_alternates():
    first, second, _ = map(points_of, plan_of("depth", "review", TB).conditions)
    for step in first:
        varied = [step.depth != 32, step.block_bytes != 4 * KIB, step.workers != 1]
        assert sum(varied) + (0 < step.read_percent < 100) <= 1
    assert {step.depth for step in first} == {2**n for n in range(9)}
    reads = [step for step in first if step.read_percent == 100]
    assert first[: len(reads)] == reads
    assert second[: len(reads)] == reads[::-1]


def test_quick_is_bounded_in_a_folder():
    conditions = plan_of("depth", "quick", 4 * TB, "folder").conditions
    assert cost(conditions).bounded
    assert cost(conditions).written_bytes < 3 * GB
    assert space_bytes(conditions) <= GIB


def test_blocks_that_a_drive_cannot_take_are_a_departure():
    blocks = ["512", "12KiB", "64MiB"]
    plan = plan_of("depth", "review", 32 * MIB, facts={"block_bytes": 4096}, blocks=blocks)
    assert {step.block_bytes for step in points_of(plan.conditions[0])} == {4 * KIB, 12 * KIB}
    assert sum("left out" in each for each in plan.departures) == 2


def row(name, depth=1, iops=1000.0, latency_us=100.0, **more):
    workload = {"pattern": "random", "read_percent": 100, "block_bytes": 4096, "workers": 1}
    return (
        {"condition": "c", "measurement": name, "direction": "read", "flags": "", "depth": depth}
        | {"iops": iops, "throughput_mb_s": iops * 4096 / 1e6, "latency_mean_us": latency_us}
        | workload
        | more
    )


def test_a_mix_adds_its_directions_and_weighs_their_latencies():
    rows = [
        row("mix", 8, 900, 100, read_percent=90),
        row("mix", 8, 100, 1100, read_percent=90, direction="write"),
        row("fill", 8, 5, 5, read_percent=0, direction="write"),
    ]
    iops, _, latency = analysis.findings(result_with("depth", {"measurements": rows}))
    assert (iops.value, latency.value, iops.estimate.n) == (1000, 200, 1)


def test_rounds_give_the_interval():
    rows = [row("a", iops=iops, condition=f"round-{iops}") for iops in (90, 100, 110)]
    found = analysis.findings(result_with("depth", {"measurements": rows}))[0].estimate
    assert (found.value, found.high) == pytest.approx((100, 128.2), abs=0.01)


@pytest.mark.parametrize(
    ("rows", "shown"),
    [
        ([row("a"), row("b", 4), row("c", 4, block_bytes=8192)], {"queue", "load", "blocks"}),
        ([row("a", latency_us=np.nan), row("b", 4, latency_us=np.nan)], {"queue"}),
        ([row("a"), row("b", None), row("c", 4, iops=0)], set()),
        ([], set()),
    ],
)
def test_imported_jobs_give_the_exhibits_that_they_can(tmp_path, rows, shown):
    study = study_with("depth", {"measurements": rows}, scale=None)
    drawn = exhibits_of(study, "depth", tmp_path)
    assert {name.removeprefix("depth-") for name, each in drawn.items() if each.views} == shown
    assert all(each.views or each.availability[0].reason for each in drawn.values())


def real_fio(folder, *options):
    command = ["fio", "--name=job", "--thread", "--filename=data", "--size=8m", "--rw=randread"]
    command += ["--io_size=80m", "--output-format=json+", "--output=out.json", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return read_results(folder / "out.json").jobs


def trial_of_jobs(found):
    rows, bins = [], []
    for number, job in enumerate(found):
        rows.append(row("job", condition=str(number)))
        table = job_rows.latency_rows(job).assign(condition=str(number), measurement="job")
        bins += table.to_dict("records")
    return result_with("depth", {"measurements": rows, "latencies": bins})


def latencies(result):
    (workload,) = analysis.workloads(result)
    return merge(analysis.latencies(result, workload))


def assert_agrees_with_fio(result, report):
    curve = exceedance(*latencies(result))
    fios = report["read"]["clat_ns"]["percentile"]
    for percent in (50, 90, 99, 99.9):
        ours_us = curve.values[np.argmax(curve.shares <= 1 - percent / 100 + 1e-12)]
        assert ours_us * 1000 == pytest.approx(fios[f"{percent:f}"], abs=0.5)
    ours = {metric: value for (_, metric), value in values(result).items()}
    assert ours["latency-p99"] * 1000 == pytest.approx(fios["99.000000"])
    assert "latency-p99.999" not in ours


@pytest.mark.parametrize("options", [[], ["--numjobs=3", "--group_reporting"]])
def test_exceedance_agrees_with_fios_percentiles(tmp_path, options):
    # A curve ends ten requests short, and a last bin may hold more: ask for plenty.
    result = trial_of_jobs(real_fio(tmp_path, "--loops=3", *options))
    assert_agrees_with_fio(result, json.loads((tmp_path / "out.json").read_text())["jobs"][0])


def test_merged_workers_are_the_sum_of_their_histograms(tmp_path):
    workers = real_fio(tmp_path, "--numjobs=3")
    total = {}
    for worker in workers:
        for nanoseconds, count in worker.directions["read"].clat_bins.items():
            total[nanoseconds / 1000] = total.get(nanoseconds / 1000, 0) + count
    merged = latencies(trial_of_jobs(workers))
    assert dict(zip(*merged, strict=True)) == total
    assert merged.counts.sum() == 3 * 80 * MIB / 4096


def test_fios_grouped_histogram_holds_every_workers_requests(tmp_path):
    (group,) = real_fio(tmp_path, "--numjobs=3", "--group_reporting", "--write_lat_log=each")
    logs = sorted(tmp_path.glob("each_clat.*.log"))
    each_us = np.concatenate([np.loadtxt(log, delimiter=",", usecols=1) for log in logs]) / 1000
    grouped = latencies(trial_of_jobs([group]))
    separate = merge([(each_us, np.ones(len(each_us)))])
    assert (len(logs), grouped.counts.sum()) == (3, separate.counts.sum())
    # fio's bins are a 64th wide.
    assert np.repeat(grouped.values, grouped.counts.astype(int)) == pytest.approx(
        np.sort(each_us), rel=1 / 64
    )


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, set()),
        ({"in_flight": 2}, {Flag.DEPTH_NOT_REACHED}),
        ({"submitting": 0.95}, {Flag.DEPTH_NOT_REACHED}),
        ({"direct": False}, {Flag.DEPTH_NOT_REACHED, Flag.BUFFERED}),
        ({"engine": "posixaio"}, {Flag.DEPTH_NOT_REACHED}),
        ({"engine": "posixaio", "system": "macOS 15"}, set()),
        ({"engine": "posixaio", "system": "macOS 15", "workers": 2}, {Flag.DEPTH_NOT_REACHED}),
        ({"cpu": 95}, {Flag.CPU_BOUND}),
        ({"cpu": 48, "workers": 2}, set()),
        ({"cpu": 48, "workers": 4}, {Flag.CPU_BOUND}),
    ],
)
def test_flags_of_depth_4_on_two_cores(changes, expected):
    usual = {"in_flight": 4, "submitting": 0.1, "direct": True, "engine": "libaio"}
    case = SimpleNamespace(**usual | {"system": "Debian", "cpu": 20, "workers": 1} | changes)
    times = {"lat_mean_ns": case.in_flight * 1e6, "slat_mean_ns": case.submitting * 1e6}
    moved = Direction(1, 1, 1, 1000 * case.workers, 1, **times)
    job = Job(0, "a", {}, 0, "ok", {"read": moved}, cpu_percent=case.cpu)
    asked = flagging.Asked(4, case.workers, case.engine, case.direct)
    host = SimpleNamespace(system=case.system, cores=2)
    assert flagging.of_job(job, asked, host) == expected


def test_a_saturated_drive_has_reached_its_depth():
    times = {"lat_mean_ns": 4086e9 / 500_000, "slat_mean_ns": 63e9 / 500_000}
    job = Job(0, "a", {}, 0, "ok", {"read": Direction(1, 1, 1, 500_000, 1, **times)})
    assert flagging.of_job(job, flagging.Asked(64, 64, "libaio", True), None) == set()
