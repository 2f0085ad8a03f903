"""The metrics that many experiments share."""

from drivelab.results.findings import Better, Finding, Metric

THROUGHPUT = Metric("throughput", "MB/s", Better.HIGHER, "Speed")
IOPS = Metric("iops", "IOPS", Better.HIGHER, "IOPS")
LATENCY = Metric("latency", "µs", Better.LOWER, "Mean latency")
TIME = Metric("time", "s", Better.LOWER)
STEADY_FROM = Metric("steady-from", "s")
TEMPERATURE = Metric("temperature", "°C")
PEAK_TEMPERATURE = Metric("peak-temperature", "°C", Better.LOWER)


def latency_percentile(percent: float) -> Metric:
    words = "Median latency" if percent == 50 else f"Latency p{percent:g}"
    return Metric(f"latency-p{percent:g}", "µs", Better.LOWER, words)


def is_best_pass(finding: Finding) -> bool:
    return finding.metric.name.startswith("best-")


FIRST_LEVEL = {
    THROUGHPUT: Metric("first-throughput", "MB/s", words="Speed at first"),
    IOPS: Metric("first-iops", "IOPS", words="IOPS at first"),
}
"""The metrics for speed before a lasting fall. The usual metrics give the level after it."""
FIRST_LASTED = Metric("first-lasted", "s", words="First speed lasted")


HARD_DISK_IOPS = 500
"""Random reads at depth 1. No hard disk reaches this, and all flash does."""
