"""Writes a trace as fio would: its JSON, and logs with their quirks."""

import math

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri

from rehearsal.machine import NOISE_TIME_S
from rehearsal.specs import REQUEST_S

_FIRST_ROW_S = 0.15
_PERCENTS = [1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 99.5, 99.9, 99.95, 99.99]
_SPREAD = 0.35
_SCORES = np.linspace(-3, 5.5, 35)
_QUANTILES = np.exp(_SPREAD * ndtri(np.array(_PERCENTS) / 100) - _SPREAD**2 / 2)
_BINS = np.exp(_SPREAD * (_SCORES - 0.125) - _SPREAD**2 / 2)
_BURST_WINDOWS = 10
_NO_TIMES = {"min": 0, "max": 0, "mean": 0.0, "stddev": 0.0, "N": 0}


def jitter(chance, noise, count, interval_s):
    """Factors around 1 for consecutive intervals: an autocorrelated part and a white one."""
    kept = math.exp(-interval_s / NOISE_TIME_S)
    shocks = chance.standard_normal(count)
    shocks[1:] *= math.sqrt(1 - kept**2)
    slow = lfilter([1], [1, -kept], shocks)
    white = min(3, 0.5 / math.sqrt(interval_s)) * chance.standard_normal(count)
    return np.exp(noise * (slow + white))


def _bursts(chance, count):
    """Collection in batches: mostly slow seconds, repaid by a few fast ones."""
    shares = chance.gamma(0.6, size=(-(-count // _BURST_WINDOWS), _BURST_WINDOWS))
    shares = np.minimum(shares, 1.2)
    return (0.075 + 0.925 * shares / shares.mean(axis=1, keepdims=True)).ravel()[:count]


def windows(trace, interval_s, spec, chance):
    """The end of each whole window in which a request finished, and its requests a second."""
    ends = interval_s * np.arange(1, int(trace.times[-1] / interval_s - 1e-6) + 1)
    ends = ends[ends >= _FIRST_ROW_S - 1e-9]
    if not len(ends):
        return ends, ends
    counts = np.diff(np.interp(ends, trace.times, trace.done), prepend=0)
    noisy = counts * jitter(chance, spec.noise, len(ends), interval_s)
    if spec.bursty:
        collecting = np.array(trace.collecting)[np.searchsorted(trace.times, ends)]
        noisy[collecting] *= _bursts(chance, int(collecting.sum()))
    done = np.round(np.cumsum(noisy) * counts.sum() / max(noisy.sum(), 1e-9))
    rates = np.diff(done, prepend=0) / np.diff(ends, prepend=0)
    return ends[rates > 0], rates[rates > 0]


def completions(trace, count, noise, chance):
    """When each of `count` requests finished."""
    ends = np.interp(np.linspace(0, trace.done[-1], count + 1)[1:], trace.done, trace.times)
    ends[-1] = trace.times[-1]
    gaps = np.diff(ends, prepend=0) * jitter(chance, noise, count, ends[-1] / count)
    return np.cumsum(gaps) * ends[-1] / gaps.sum()


def write_log(path, *columns):
    count = len(columns[0])
    arrays = [np.broadcast_to(np.rint(each).astype(np.int64), count) for each in columns]
    table = pa.table({str(n): np.ascontiguousarray(each) for n, each in enumerate(arrays)})
    text = pa.BufferOutputStream()
    csv.write_csv(table, text, csv.WriteOptions(include_header=False))
    path.write_bytes(text.getvalue().to_pybytes().replace(b",", b", "))


def times(mean_s, count, longest_s=0, histogram=False):
    """Latency statistics: log-normal about the mean, and the longest stall."""
    if not count:
        return _NO_TIMES
    mean = mean_s * 1e9
    most = max(mean * math.exp(_SPREAD * math.sqrt(2 * math.log(count))), longest_s * 1e9)
    found = {"min": int(mean * _BINS[0]), "max": int(most), "mean": mean, "N": count}
    levels = np.minimum(mean * _QUANTILES, most).astype(int).tolist()
    found["stddev"] = mean * _SPREAD
    found["percentile"] = {f"{p:f}": n for p, n in zip(_PERCENTS, levels, strict=True)}
    if histogram:
        counts = np.diff(np.round(ndtr(_SCORES) * count), prepend=0).astype(int).tolist()
        found["bins"] = {str(int(mean * at)): n for at, n in zip(_BINS, counts, strict=True) if n}
    return found


def direction(size, count, seconds, latency_s=0, *, queued=False, longest_s=0, histogram=False):
    milliseconds = max(1, round(seconds * 1000)) if count else 0
    speed = size * 1000 // max(milliseconds, 1)
    submit_s = REQUEST_S if queued else 0
    return {
        **{"io_bytes": size, "io_kbytes": size // 1024, "bw_bytes": speed, "bw": speed // 1024},
        **{"iops": count * 1000 / max(milliseconds, 1), "runtime": milliseconds},
        "total_ios": count,
        "slat_ns": _NO_TIMES | ({"mean": submit_s * 1e9, "N": count} if queued and count else {}),
        "clat_ns": times(latency_s, count, longest_s, histogram),
        "lat_ns": _NO_TIMES | {"mean": (latency_s + submit_s) * 1e9 * bool(count), "N": count},
    }
