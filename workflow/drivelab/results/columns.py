"""The tidy tables and their columns. docs/data-format.md says what they mean."""

from typing import Literal

type Table = Literal["measurements", "series", "progress", "files", "latencies", "logs", "samples"]

WORKLOAD = ["pattern", "read_percent", "block_bytes", "span_bytes", "offset_bytes", "depth"]
WORKLOAD += ["workers", "compressible_percent"]
MEMBER_COUNTERS = [
    f"{member}_{counter}"
    for member in ("fast", "slow")
    for counter in ("reads", "writes", "read_bytes", "written_bytes")
]
_COUNTERS = ["read_bytes", "written_bytes", "discarded_bytes", *MEMBER_COUNTERS]
KEYS = ["condition", "measurement"]
LEFT_OUT = "left_out"
"""Why a row of `measurements` counts in no figure: one of these, or `lead-in`. Else empty."""
FIRST_LEVEL, TWO_SPEEDS, EARLIER_METHOD = "first level", "two speeds", "earlier method"
ELAPSED = "elapsed_s"
"""Seconds from the start of the condition. `time_s` starts again with each step."""
COLUMNS: dict[Table, list[str]] = {
    "measurements": [
        *("kind", "direction", "started_s", "seconds", "moved_bytes", "flags", "restarted"),
        *("iops", "throughput_mb_s", "latency_mean_us", "engine", "cpu_percent"),
        *("clat_p50_us", "clat_p99_us", "clat_p999_us", "clat_max_us", *WORKLOAD),
        *("sync_mean_us", "sync_p99_us", LEFT_OUT, "ahead_s", "fell_after_s"),
        *("clat_p99_low_us", "clat_p99_high_us", "sync_p99_low_us", "sync_p99_high_us"),
        *("origin", "same_drive", "compressed_share", "job", "status", "options"),
        *(f"drive_{name}" for name in [*_COUNTERS, "flash_written_bytes", "throttle_events"]),
    ],
    "series": ["direction", "time_s", ELAPSED, "iops", "throughput_mb_s"],
    "progress": ["time_s", ELAPSED, "done_bytes", "throughput_mb_s"],
    "files": [
        "direction",
        "file",
        "size_bytes",
        "started_s",
        ELAPSED,
        "seconds",
        "throughput_mb_s",
    ],
    "latencies": ["job", "direction", "clat_us", "count"],
    "logs": ["log", "direction", "metric", "unit", "interval_s", "time_s", ELAPSED, "value", "ios"],
    "samples": ["time_s", ELAPSED, "temperature_c", *_COUNTERS],
}
"""Every table also has the `KEYS`, and the tags that its experiment declares."""
