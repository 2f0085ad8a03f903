"""Weighs one experiment's verdict against what another saw."""

from typing import Any

from drivelab.stats.verdicts import Verdict

IS_EVIDENCE = "is_evidence"
"""Marks a verdict on another experiment's claim."""
_WEIGHTS = [Verdict.NOT_TESTABLE, Verdict.INCONCLUSIVE, Verdict.HOLDS, Verdict.DOES_NOT_HOLD]


def weighed(verdicts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One for each drive, run and claim. A failure that either saw vetoes the other's "holds"."""

    def weight(row: dict[str, Any]) -> tuple[int, bool]:
        # Among equals, the claim's own experiment decides, and the other explains why not.
        is_own, verdict = IS_EVIDENCE not in row, Verdict(row["verdict"])
        return _WEIGHTS.index(verdict), is_own != (verdict == Verdict.INCONCLUSIVE)

    found: dict[tuple[str, str, str], dict[str, Any]] = {}
    for row in sorted(verdicts, key=lambda row: IS_EVIDENCE in row):
        key = row["drive"], row["run"], row["claim"]
        found[key] = max(found.get(key, row), row, key=weight)
    return list(found.values())
