import json

import numpy as np
import pytest

from drivelab.commands.main import main
from drivelab.fio.logs.reading import read_log, read_rows
from drivelab.fio.logs.series import merge_logs, with_percentiles
from drivelab.fio.results.json import bin_middle
from drivelab.system.errors import DrivelabError


def log_of(*windows, bins=1856):
    """A row each second, from counts by bin."""
    return "".join(
        f"{1000 * n + 3}, 0, 4096, {', '.join(str(counts.get(i, 0)) for i in range(bins))}\n"
        for n, counts in enumerate(windows, 1)
    )


def by_metric(log):
    return {one.metric: one.values.tolist() for one in with_percentiles(log.series[0])}


@pytest.mark.parametrize(("name", "error"), [("histogram", 0.02), ("coarse", 0.07)])
def test_percentiles_agree_with_the_per_io_log_of_the_same_run(made, name, error):
    each = read_rows(made / f"{name}_clat.1.log")
    for series in read_log(made / f"{name}_clat_hist.1.log").series:
        latencies = each[each.direction == series.direction].value.to_numpy()
        windows = np.split(latencies, np.cumsum(series.ios).astype(int))[:-1]
        _, median, tail, _ = with_percentiles(series)
        for found, percent in ((median, 50), (tail, 99)):
            exact = [np.percentile(one, percent, method="inverted_cdf") for one in windows]
            assert found.values == pytest.approx(exact, rel=error, abs=4)
        assert series.interval_s == pytest.approx(0.5, rel=0.1)


def test_workers_and_intervals_are_combined_by_their_bins(write):
    quick = write("a_clat_hist.1.log", log_of({100: 990}, {100: 990}, {}, {100: 5}))
    slow = write("a_clat_hist.2.log", log_of({900: 5}, {900: 20}))
    found = by_metric(merge_logs([read_log(quick), read_log(slow)]))
    assert found["clat_p99"] == [100, bin_middle(900), 100]
    assert found["clat_p99_9"] == [bin_middle(900), bin_middle(900), 100]
    assert read_log(quick).series[0].time_s.tolist() == [1, 2, 4]
    assert read_log(quick, interval_s=2).series[0].ios.tolist() == [1980, 5]


def test_fio_2_counts_microseconds(write):
    path = write("renamed", log_of({100: 9}, {110: 9}, bins=1216))
    assert by_metric(read_log(path))["clat_p50"] == [100_000, 110_000]


def test_a_cut_row_is_dropped_and_a_damaged_one_refused(write):
    text = log_of({100: 9}, {110: 9}, {120: 9})
    assert "line 3 is cut off" in read_log(write("a", text[:-50])).warnings[0]
    with pytest.raises(DrivelabError, match="line 3"):
        read_log(write("a", text[:-50] + "\n"))


def test_the_commands_give_tail_latency_over_time(write, tidy, capsys, tmp_path):
    path = write("a_clat_hist.1.log", log_of(*[{100: 98, 120: 2}] * 30, *[{100: 98, 900: 2}] * 30))
    tail = [row["value"] for row in tidy(path)[1] if row["metric"] == "clat_p99"]
    assert tail == ["120"] * 30 + [str(bin_middle(900))] * 30
    assert main(["analyse", str(path), "--json", "--plot", str(tmp_path / "a.svg")]) == 0
    found = {one["metric"]: one for one in json.loads(capsys.readouterr().out)["series"]}
    assert [step["time_s"] for step in found["clat_p99"]["steps"]] == [30]
    assert found["clat_p50"]["steps"] == []
    assert found["clat"]["latency"]["ios"] == 6000
