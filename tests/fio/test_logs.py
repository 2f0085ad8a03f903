import gzip

import numpy as np
import pytest

from drivelab.fio.logs.reading import read_log, read_rows
from drivelab.fio.logs.series import StreamingHistogram, merge_logs
from drivelab.fio.results.json import read_results
from drivelab.system.errors import DrivelabError

PER_IO = ["each", "each-both", "each-offset", "each-issue", "each-epoch"]
AVERAGED = ["averaged", "both", "both-offset", "all-columns", "epoch"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("drivelab.fio.source.BLOCK_BYTES", 100_001)


def rows(*pairs, direction=1, block=0):
    return "".join(f"{ms}, {value}, {direction}, {block}, 0\n" for ms, value in pairs)


def values(path, **options):
    return read_log(path, **options).series[0].values.tolist()


@pytest.mark.parametrize("name", PER_IO + AVERAGED)
def test_every_layout_agrees_with_the_results_of_its_run(made, name):
    truth = read_results(made / f"{name}.out").jobs[0].directions
    for kind, figure in (("iops", "iops"), ("bw", "bandwidth_bytes_per_s")):
        series = read_log(made / f"{name}_{kind}.1.log").series
        assert [one.direction for one in series] == ["read", "write"]
        for one in series:
            expected = getattr(truth[one.direction], figure)
            assert one.values.mean() == pytest.approx(expected, rel=0.3)
            assert one.time_s[-1] < 10


@pytest.mark.parametrize("name", PER_IO)
def test_per_io_latencies_match_fios_own_statistics(made, name):
    truth = read_results(made / f"{name}.out").jobs[0].directions
    for series in read_log(made / f"{name}_clat.1.log").series:
        known = truth[series.direction]
        assert (series.histogram.count, series.histogram.max_ns) == (known.ios, known.clat_max_ns)
        assert np.average(series.values, weights=series.ios) == pytest.approx(known.clat_mean_ns)


def test_rows_as_written(made):
    table = read_rows(made / "each-issue_clat.1.log")
    assert set(table.direction) == {"read", "write"}
    assert (table.block_bytes == 4096).all()
    assert (table.offset_bytes % 4096 == 0).all()
    assert table.offset_bytes.max() > 2**20
    assert table.issue_ns.is_monotonic_increasing
    assert read_rows(made / "each_clat.1.log").offset_bytes.isna().all()


def test_jobs_add_up_from_one_file_or_several(made):
    several = merge_logs([read_log(made / f"two_iops.{job}.log") for job in (1, 2)])
    shared = [read_log(made / f"{name}_iops.log") for name in ("shared", "each-shared")]
    for log in (several, *shared):
        assert log.series[0].values.mean() == pytest.approx(400, rel=0.3)
    assert all("per_job_logs=0" in log.warnings[0] for log in shared)


def test_a_stall_is_zero_in_a_rate_and_absent_in_a_latency(write):
    text = rows((999, 5), (2000, 6), (5004, 7), (6000, 8), (7000, 9))
    assert values(write("a_iops.log", text)) == [5, 6, 0, 0, 7, 8, 9]
    assert read_log(write("b_lat.log", text)).series[0].time_s.tolist() == [1, 2, 5, 6, 7]


def test_the_duration_adds_stalls_but_not_the_window_that_fio_drops(write):
    path = write("a_iops.log", rows((2000, 5), (3000, 6)))
    assert values(path, duration_s=4) == [0, 5, 6]
    assert values(path, duration_s=6) == [0, 5, 6, 0, 0, 0]


def test_late_rows_and_drift_are_not_stalls(write):
    late = rows((1000, 5), (2600, 6), (3000, 6), (4000, 7), (5000, 8), (6000, 9))
    assert values(write("a_iops.log", late)) == [5, 6, 6, 7, 8, 9]
    merged = rows((1000, 5), (2001, 6), (4000, 7), (5000, 8), (7000, 9), (8000, 9))
    assert values(write("a_iops.log", merged)) == [5, 6, 7, 7, 8, 0, 9, 9]
    drifting = rows(*((1007 * n, 5) for n in range(1, 500)))
    assert values(write("a_iops.log", drifting)) == pytest.approx([5] * 502)


def test_intervals_are_kept_or_averaged_never_added(write):
    slow = read_log(write("a_bw.log", rows((5000, 1), (10000, 2), (15000, 3)))).series[0]
    assert (slow.time_s.tolist(), slow.values.tolist()) == ([5, 10, 15], [1024, 2048, 3072])
    fast = write("a_iops.log", rows((500, 10), (1000, 20), (1500, 30), (2000, 50)))
    assert values(fast, interval_s=1) == [15, 40]


def test_per_io_rates_count_ios_and_bytes(write):
    text = rows(*((ms, 1) for ms in [*range(0, 1000, 10), *range(2000, 3000)]), block=2**31)
    assert values(write("renamed", text), interval_s=1) == [100, 0, 1000]
    assert values(write("a_bw.log", text), interval_s=1) == [100 * 2**31, 0, 1000 * 2**31]


def test_early_fio_2_averaged_rates_yet_gave_a_block_size(write):
    text = "500, 300, 1, 4096\n1000, 400, 1, 4096\n1500, 500, 1, 4096\n"
    assert values(write("a_iops.log", text)) == [300, 400, 500]
    assert values(write("a_bw.log", text)) == [300 * 1024, 400 * 1024, 500 * 1024]


def test_merging_aligns_by_time_and_drops_a_window_that_only_some_jobs_logged(write):
    first = write("a_iops.1.log", rows((1000, 1), (2000, 2), (3000, 3), (4000, 4), (5000, 5)))
    second = write("a_iops.2.log", rows((1000, 10), (3001, 30), (4001, 40)))
    merged = merge_logs([read_log(first), read_log(second)])
    assert merged.series[0].values.tolist() == [11, 2, 33, 44]


def test_merged_latency_is_weighted_by_the_iops_logs(write):
    paths = [
        write(f"a_lat.{job}.log", rows((1000, ns), (2000, ns))) for job, ns in ((1, 10), (2, 110))
    ]
    assert "equal weight" in merge_logs([read_log(path) for path in paths]).warnings[0]
    for job, iops in ((1, 900), (2, 100)):
        write(f"a_iops.{job}.log", rows((1000, iops), (2000, iops)))
    assert merge_logs([read_log(path) for path in paths]).series[0].values.tolist() == [20, 20]


def test_the_latency_unit_comes_from_an_option_or_the_results_beside_it(write):
    path = write("a_clat.1.log", "1000, 7, 0, 0\n2000, 7, 0, 0\n")
    assert values(path) == [7, 7]
    assert "read as nanoseconds" in read_log(path).warnings[0]
    assert values(path, unit="us") == [7000, 7000]
    write("a.json", '{"fio version" : "fio-2.18"}')
    write("b.json", '{"fio version" : "fio-3.41"}')
    assert values(path) == [7000, 7000]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode("utf-8-sig"),
        lambda text: "time;value;direction\n\n" + text.replace(", ", ";"),
        lambda text: text.rstrip(),
        lambda text: text + "150001, 7",
    ],
    ids=["gzip", "utf-16", "bom", "spreadsheet", "unended", "cut"],
)
def test_ways_of_saving_a_log_of_several_blocks(write, save):
    text = rows(*((4 * n, 1) for n in range(30_000)), block=131072)
    assert values(write("a_iops.log", save(text))) == pytest.approx([250] * 120, rel=0.004)


def test_a_cut_off_line_is_reported(write):
    log = read_log(write("a_iops.log", rows((1000, 5), (2000, 6)) + "3000, 7"))
    assert log.warnings == ["line 3 is cut off; the rows before it are kept"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("9000000000000000, 1, 1, 0, 0", "line 40001: the time 9000000000000000 ms"),
        ("9000000000, 1, 1, 0, 0", "line 40001: the time 9000000000 ms"),
        ("5, x, 1, 0, 0", "line 40001: .* whole numbers"),
        ("5, -1, 1, 0, 0", "line 40001: .* whole numbers"),
        ("5, 1, 7, 0, 0", "line 40001: .* direction"),
        ("5, 1, 1", "line 40001: .* 3 columns"),
    ],
)
def test_a_bad_row_is_refused_by_line(write, line, message):
    text = rows(*((1000 * n, 5) for n in range(1, 40_001))) + line + "\n"
    with pytest.raises(DrivelabError, match=message):
        read_log(write("a_iops.log", text))


def test_a_damaged_first_row_is_not_taken_for_a_title(write):
    with pytest.raises(DrivelabError, match="line 1"):
        read_log(write("a_iops.log", rows(("#N/A", 5), (2000, 6), (3000, 7))))


def test_shuffled_and_mixed_logs_are_refused(write):
    times = range(1000, 20_000, 1000)
    for path, message in (
        (write("a_iops.log", rows(*((ms, 5) for ms in reversed(times)))), "not in order"),
        (write("b_iops.log", rows(*((ms, 5) for ms in sorted([*times] * 2)))), "times repeat"),
    ):
        with pytest.raises(DrivelabError, match=message):
            read_log(path)


@pytest.mark.parametrize("later_ms", [0, 1])
@pytest.mark.parametrize(("kind", "expected"), [("clat", [90, 30]), ("iops", [90, 35])])
def test_times_that_fio_3_18_repeats(write, later_ms, kind, expected):
    text = "".join(
        rows((ms, 90), direction=0) + rows((ms, 30), (ms + later_ms, 40))
        for ms in range(1000, 21_000, 1000)
    )
    log = read_log(write(f"a_{kind}.1.log", text))
    assert [one.values.tolist() for one in log.series] == [[each] * 20 for each in expected]
    assert "times repeat" in log.warnings[0]


def test_rows_written_twice_count_once(write):
    text = rows(*((1000 * n, n) for n in sorted([*range(1, 9)] * 2)))
    assert values(write("a_iops.log", text)) == [*range(1, 9)]


def test_a_short_log_is_read_alike_by_the_quick_and_the_careful_parser(made, write):
    for name in AVERAGED + PER_IO:
        path = made / f"{name}_bw.1.log"
        assert values(path) == values(write("a_bw.log", path.read_text().replace(", ", ";")))


def test_histogram_percentiles_are_within_half_a_percent():
    latencies_ns = np.round(np.random.default_rng(1).lognormal(12, 4, 100_000))
    halves = [StreamingHistogram(), StreamingHistogram()]
    halves[0].add(latencies_ns[:30_000])
    halves[1].add(latencies_ns[30_000:])
    for percent in (0.1, 1, 50, 99, 99.99, 100):
        exact = np.percentile(latencies_ns, percent, method="inverted_cdf")
        assert (halves[0] + halves[1]).percentile_ns(percent) == pytest.approx(exact, rel=0.004)


@pytest.mark.parametrize("first_ms", [100, 149, 151, 170])
def test_a_late_first_row_is_no_stall(tmp_path, first_ms):
    path = tmp_path / "late_iops.1.log"
    times_ms = [first_ms, *range(first_ms + 101, 2000, 100)]
    path.write_text("".join(f"{time_ms}, 500, 0, 0, 0\n" for time_ms in times_ms))
    (series,) = read_log(path, interval_s=0.1, duration_s=2).series
    assert series.values == pytest.approx(500)
