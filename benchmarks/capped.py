"""Runs `drivelab speed` on volumes with each kind of throttle. Needs root, and an idle machine.

    sudo ./run python benchmarks/capped.py [KIND…] [--times 3]

It fails if a deep row is over 3% from the lasting cap, a row at depth 1 over 5%, or a run takes
over 75 s. With long credits, each figure must be one of the two rates. harness.py compares
drivelab with bare fio on a disk that has no cap.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from capped_volume import Caps, capped_volume, shares_of_caps, speed_on, tolerance

KINDS = {
    "small-bucket": Caps(mb_s=60, iops=1500),
    "large-bucket": Caps(mb_s=100, iops=2500, bucket_s=1.25),
    "short-credits": Caps(mb_s=50, iops=1200, burst=2, burst_s=2),
    "kernel": Caps(mb_s=80, iops=2000, by_kernel=True),
    # Twice the cap for 16 s.
    "long-credits": Caps(mb_s=50, iops=1200, burst=2, burst_s=8),
}
MOST_S = 75


def is_right(name: str, keep: list[str]) -> bool:
    caps = KINDS[name]
    with capped_volume(caps) as volume:
        found, card, seconds = speed_on(volume, *keep)
    shares = shares_of_caps(found, caps)
    levels = [1, caps.burst] if name == "long-credits" else [1]
    for (row, metric), each in found.items():
        if metric == {"SEQ": "first-throughput", "RND": "first-iops"}.get(row[:3]):
            shares[f"{row}, at first"] = each["value"] / (caps.mb_s if "SEQ" in row else caps.iops)
    errors = {row: min((share / n - 1 for n in levels), key=abs) for row, share in shares.items()}
    missed = [row for row, error in errors.items() if not abs(error) <= tolerance(row)]
    print(f"{name}: {seconds:.0f} s. {' '.join(card['cautions'])}")
    for row, share in shares.items():
        print(f"  {row:<28}{share:>7.1%} of the cap{'  MISSED' * (row in missed)}", flush=True)
    return not missed and seconds <= MOST_S


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"of {', '.join(KINDS)}; by default all")
    parser.add_argument("--times", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for each run's raw data")
    given = parser.parse_args()
    outcomes = [
        is_right(name, ["--keep", str(given.keep / f"{name}-{run}")] if given.keep else [])
        for name in given.kinds or KINDS
        for run in range(1, given.times + 1)
    ]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
