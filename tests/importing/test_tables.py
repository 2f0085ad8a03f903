import pytest

from drivelab.importing.recognise import read_any
from drivelab.system.errors import DrivelabError

SPEEDS = [2000] * 4 + [500] * 4


def progress(headings, row):
    """A run that slows down, as a table."""
    rows = (
        row.format(t=t, mb_s=mb_s, moved=mb_s * 10**6, total=sum(SPEEDS[:t]) * 10**6)
        for t, mb_s in enumerate(SPEEDS, 1)
    )
    return "\n".join([headings, *rows, ""])


@pytest.mark.parametrize(
    ("headings", "row"),
    [
        ("Phase,RuntimeMS,DoneBytes,MB/s,Files/s,Lat us,", "WRITE,{t}000,{total},{mb_s},0,0,"),
        ("time (s),bytes,write MB/s", "{t},{total},{mb_s}"),
        ("time (s),bytes,write MB/s", "{t},{moved},{mb_s}"),
        ("time (s),size,write MB/s", "{t},4096,{mb_s}"),
        ("duration (ms),elapsed (s),write MB/s", "{mb_s},{t},{mb_s}"),
    ],
)
def test_progress_is_not_taken_for_a_list_of_files(write, headings, row):
    (series,) = read_any(write("table.csv", progress(headings, row))).series
    assert (series.direction, series.time_s.tolist()) == ("write", [*range(1, 9)])
    assert (series.values / 1e6).tolist() == SPEEDS


def test_files_in_order_of_time_stay_files(write):
    text = "bytes,time (s),MB/s\n"
    text += "".join(f"{t * mb_s}000000,{t},{mb_s}\n" for t, mb_s in enumerate(range(5, 13), 1))
    assert len(read_any(write("table.csv", text)).size_bytes) == 8


@pytest.mark.parametrize(
    "content",
    [
        "second,write_MB_s\n1,1500.5\n2,800\n",
        "My drive, 2 TB\n\nTime (s);Write speed (MB/s)\n\n1;1.500,5\n;\n2;800\n",
        'time [ms]\twrite [kB/s]\r\n1000\t"1,500,500"\r\n2000\t800 000\r\n'.encode("utf-16"),
        '#TYPE Sample\n"WriteMBps","Seconds"\n"1500,5","1"\n"800","2"\n'.encode("utf-8-sig"),
        "elapsed,op,speed\n00:00:01,write,1500.5 MB/s\n00:00:02,write,0.8 GB/s\n",
        "timestamp,write Mbit/s\n2024-05-01T10:00:00,12004\n2024-05-01T10:00:01,6400\n",
        "Time,Write speed\n[s],[MB/s]\n1,1500.5\n2,800\n",
        "```\nSecond,Write M B S\n1,1500.5\n2,800\n```\n",
        "second,job,pass,write_kB_s\n1,1,1,1500500\n2,1,1,800000\n",
    ],
)
def test_ways_of_saving_speed_against_time(write, content):
    (series,) = read_any(write("table.csv", content)).series
    assert (series.direction, series.metric, series.unit) == ("write", "bandwidth", "B/s")
    assert (series.time_s.tolist(), series.values.tolist()) == ([1, 2], [1500.5e6, 800e6])


def test_file_sizes_and_times(write):
    text = "Size (MB);Write time (ms);Read time (ms)\n2;1,5;1\n40;20;\n"
    table = read_any(write("files.csv", text))
    assert table.direction == ["write", "write", "read"]
    assert table.size_bytes.tolist() == [2e6, 40e6, 2e6]
    assert table.time_s.tolist() == pytest.approx([0.0015, 0.02, 0.001])


def test_a_speed_without_a_unit_needs_the_option(write):
    path = write("table.csv", "time,speed\n1,5\n2,6\n")
    with pytest.raises(DrivelabError, match="line 1: 'speed' has no unit"):
        read_any(path)
    assert read_any(path, unit="KiB/s").series[0].values.tolist() == [5120, 6144]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("s;MB/s\n1;1,500\n2;1,200\n", "line 2: '1,500' may have a decimal mark or a thousands"),
        ("s,MB/s\n1,15\n2,1,200\n", "line 3: has 3 cells under 2 headings"),
        ("s,MB/s\n1,15\n2,16\n3,fast\n", "line 4: 'fast' under 'MB/s' is not a number"),
        ("s,MB/s\n1,15\n1,16\n", "line 3: repeats an earlier time"),
        ("s,MB/s\n1,15\n2,16\n#DIV/0!,3\n", "line 4: '#DIV/0!' under 's'"),
        ("1,15\n2,16\n", "needs headings"),
        ("time (s);write MB/s\n\n", "has no rows"),
        ("run,write MB/s\n1,15\n2,16\n", "no heading for the time"),
        ("time (s),volts\n1,15\n2,16\n", "no heading for a speed"),
        ("[a]\nrw=read\n", "is a job file"),
        ("size,open time,total time\n5,1,2\n6,1,3\n", "'open time' or 'total time'"),
        (progress("t (s),bytes", "{t},{total}"), "two ways: .* a file .* or a moment of one run"),
        ("time,total bytes\n1,10\n3,40\n4,45\n", "two ways"),
        ('{"name": "not fio"}', "line 1: is JSON, but not fio's"),
    ],
)
def test_doubtful_tables_are_refused_by_line(write, content, message):
    with pytest.raises(DrivelabError, match=message):
        read_any(write("table.csv", content))
