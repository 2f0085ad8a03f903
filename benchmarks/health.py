"""`drivelab health` on real drives: wrong answers, how many get a figure, and the time taken.

    ./run python benchmarks/health.py FOLDER

FOLDER holds `smart.jsonl.gz` and `smart-texts.jsonl.gz`, and the rules in `smart_rules.py`.
Exits with 1 if a target is missed.
"""

import gzip
import json
import math
import runpy
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from drivelab.drives.health.smart import parse_report

MOST_WRONG, LEAST_ANSWERED, LEAST_WRITTEN, MOST_SECONDS = 6, 0.995, 0.9, 20
TEXTS = 12_000
COMMAND = [sys.executable, "-m", "drivelab", "health", "--json"]


def without_statistics(reports: list[Any], answers: list[Any]) -> Counter[str]:
    """How often the table of makers alone finds the unit that a drive's statistic confirms."""
    outcomes: Counter[str] = Counter()
    for report, answer in zip(reports, answers, strict=True):
        if report.pop("ata_device_statistics", None) and answer["written_bytes"]:
            health = parse_report(report)
            if health and health.host_written_bytes and not health.hard_disk:
                same = math.isclose(health.host_written_bytes, answer["written_bytes"], rel_tol=0.1)
                outcomes["same" if same else "different"] += 1
    return outcomes


def seconds_for_texts(path: Path) -> float:
    """The texts, repeated until they are as many as the reports."""
    with gzip.open(path) as lines:
        texts = [json.loads(line)["text"] for line in lines]
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("\n".join(islice(cycle(texts), TEXTS)))
        file.flush()
        started = time.perf_counter()
        printed = subprocess.check_output([*COMMAND, file.name])
    assert len(json.loads(printed)) == TEXTS
    return time.perf_counter() - started


def main() -> int:
    path = Path(sys.argv[1], "smart.jsonl.gz")
    started = time.perf_counter()
    printed = subprocess.check_output([*COMMAND, path])
    seconds = time.perf_counter() - started
    answers = json.loads(printed)
    with gzip.open(path) as lines:
        reports = [json.loads(line) for line in lines]
    wrong, given = runpy.run_path(str(path.with_name("smart_rules.py")))["faults"](reports, answers)
    answered, written = given["answer"] / len(reports), given["written"] / given["flash drives"]
    print(f"{len(reports):,} reports in {seconds:.1f} s; {answered:.1%} get an answer")
    print(f"Answers: {dict(Counter(answer['answer'] for answer in answers))}")
    print(f"Wrong answers: {wrong.total()} {dict(wrong)}")
    print(f"Flash drives with their bytes written: {written:.1%}")
    print(f"Bytes written, without the statistics: {dict(without_statistics(reports, answers))}")
    text_seconds = seconds_for_texts(path.with_name("smart-texts.jsonl.gz"))
    print(f"{TEXTS:,} texts in {text_seconds:.1f} s")
    enough = answered >= LEAST_ANSWERED and written >= LEAST_WRITTEN
    return (
        0
        if enough and wrong.total() <= MOST_WRONG and max(seconds, text_seconds) < MOST_SECONDS
        else 1
    )


if __name__ == "__main__":
    sys.exit(main())
