"""`drivelab validate`: checks the emulated drives' verdicts against their known behaviour."""

import argparse
from pathlib import Path

import pandas as pd

from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.values.units import format_number

_MOST_INCONCLUSIVE = 0.1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "verdicts",
        nargs="?",
        type=Path,
        default=Path("results/verdicts.csv"),
        help="from a run of config/emulated.yaml or config/example.yaml (default: %(default)s)",
    )


def _outcome(verdict: str, truth: str) -> str:
    if verdict == truth:
        return "right"
    return verdict if verdict in ("inconclusive", "missing") else "WRONG"


def main(arguments: argparse.Namespace) -> int:
    truths = pd.read_csv(shipped.ROOT / "config" / "emulated-truth.csv")
    try:
        verdicts = pd.read_csv(arguments.verdicts, dtype={"drive": str})
        rows = truths.merge(verdicts.query("basis == 'emulated'"), "left", on=["drive", "claim"])
    except (OSError, ValueError, KeyError, NameError):
        raise DrivelabError(
            f"{arguments.verdicts} holds no verdicts. Run config/emulated.yaml first."
        ) from None
    rows["verdict"] = rows["verdict"].fillna("missing")
    rows["outcome"] = list(map(_outcome, rows["verdict"], rows["truth"]))
    numbers = ["effect", "low", "high"]
    rows[numbers] = rows[numbers].astype(float).map(format_number)
    print(rows[["drive", "claim", "truth", "verdict", *numbers, "outcome"]].to_string(index=False))
    counts = rows["outcome"].value_counts()
    print("\n" + ", ".join(f"{count} {outcome.lower()}" for outcome, count in counts.items()))
    sound = set(counts.index) <= {"right", "inconclusive"}
    return 0 if sound and counts.get("inconclusive", 0) <= _MOST_INCONCLUSIVE * len(rows) else 1
