import pytest

from drivelab.values.units import (
    format_duration,
    format_number,
    format_size,
    parse_duration,
    parse_size,
)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("4KiB", 4096),
        ("16 GB", 16 * 10**9),
        ("2MB", 2 * 10**6),
        ("1.5 gib", 3 * 2**29),
        (512, 512),
        ("8.2 MB", 8_200_000),
        (".5kb", 500),
        ("5. GB", 5 * 10**9),
    ],
)
def test_sizes_have_their_usual_meanings(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["4k", "1,5 GB", "-1MB", "big", True, None, float("inf"), ""])
def test_an_ambiguous_or_bad_size_is_refused(text):
    with pytest.raises(ValueError, match="write it like 4KiB"):
        parse_size(text)


def test_durations():
    assert [parse_duration(each) for each in ("30min", "250ms", "2 h", 7)] == [1800, 0.25, 7200, 7]
    with pytest.raises(ValueError, match="not a duration"):
        parse_duration("30m")


def test_numbers_sizes_and_times_as_written():
    numbers = [0.012345, 9.996, 231.28, 65341.2, float("nan")]
    assert list(map(format_number, numbers)) == ["0.0123", "10.0", "231", "65,300", "–"]
    sizes = [4096, 8 * 2**30, 16 * 10**9, 240_057_409_536, 512]
    assert list(map(format_size, sizes)) == ["4 KiB", "8 GiB", "16 GB", "240 GB", "512 B"]
    times = [0.05, 48, 180, 2000, 7200]
    assert list(map(format_duration, times)) == ["50 ms", "48 s", "3 min", "33 min 20 s", "2 h"]
