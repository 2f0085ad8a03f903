"""What encryption costs, and what wear does under it. The round is the unit of every interval."""

from collections.abc import Iterator

import pandas as pd

from drivelab.analysis.claims import CLAIMS, Effect
from drivelab.analysis.findings import Finding
from drivelab.experiments.encryption.plan import ENCRYPTED, PATTERNS, PLAIN, STAND_IN
from drivelab.flags import Flag
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.wording import describe_data
from drivelab.stats.intervals import Estimate, mean_of_runs, paired_ratio
from drivelab.study.model import Trial, flags_in

_FULL_SHARE = 0.8
_WORN_SHARE = 0.25
"""Of the capacity, in random writes: more than any usual spare area takes in."""


def is_encrypted(trial: Trial) -> bool:
    return not trial.measurements(layer=ENCRYPTED).empty


def became_buffered(trial: Trial) -> bool:
    return Flag.BUFFERED in trial.flags(layer=ENCRYPTED) - trial.flags(layer=PLAIN)


def _compared(trial: Trial, pattern: str, **equal: object) -> pd.DataFrame:
    return trial.measurements(stage="comparison", pattern=pattern, **equal)


def _speeds(trial: Trial, pattern: str, layer: str, percent: int) -> pd.Series:
    rows = _compared(trial, pattern, layer=layer, compressible_percent=percent)
    return rows.set_index("round")["net_mb_s"].sort_index()


def comparison(trial: Trial, pattern: str) -> Iterator[tuple[str, int, Estimate, set[Flag]]]:
    """Layer, kind of data, speed and flags. With no encryption, incompressible data stands in."""
    for layer in [PLAIN, ENCRYPTED] if is_encrypted(trial) else [PLAIN]:
        for percent in (REPEATING, INCOMPRESSIBLE):
            rows = _compared(trial, pattern, layer=layer, compressible_percent=percent)
            speed, flags = mean_of_runs(rows["net_mb_s"]), flags_in(rows["flags"])
            if percent == INCOMPRESSIBLE and not is_encrypted(trial):
                yield STAND_IN, percent, speed, flags | {Flag.STAND_IN}
            else:
                yield layer, percent, speed, flags


def kept(trial: Trial, pattern: str, percent: int) -> Estimate:
    """Speed with encryption over speed without."""
    return paired_ratio(*(_speeds(trial, pattern, each, percent) for each in (ENCRYPTED, PLAIN)))


def _kinds(trial: Trial, pattern: str, layer: str) -> tuple[pd.Series, pd.Series]:
    return _speeds(trial, pattern, layer, REPEATING), _speeds(trial, pattern, layer, INCOMPRESSIBLE)


def advantage(trial: Trial, pattern: str, layer: str) -> Estimate:
    """Speed with repeating data over speed with incompressible data."""
    return paired_ratio(*_kinds(trial, pattern, layer))


def passes(trial: Trial, pattern: str) -> pd.DataFrame:
    """MB/s, with a row for each round and a column for each pass."""
    rows = trial.measurements(stage="wear", pattern=pattern)
    speeds = rows.pivot(index="round", columns="pass_number", values="net_mb_s")
    return speeds.rename(columns=int)


def wear_flags(trial: Trial, **equal: object) -> set[Flag]:
    return trial.flags(stage="wear", **equal) | (set() if is_encrypted(trial) else {Flag.STAND_IN})


def degradation(trial: Trial) -> Estimate:
    speeds = passes(trial, "random")
    return paired_ratio(speeds[1], speeds.iloc[:, -1])


def recovery(trial: Trial) -> Estimate:
    speeds = passes(trial, "sequential")
    return paired_ratio(speeds.iloc[:, -1], speeds[1])


def slowdown(trial: Trial) -> Estimate:
    """Sequential speed before the random passes over the same just after them."""
    speeds = passes(trial, "sequential")
    return paired_ratio(speeds[0], speeds[1])


def _comparison_findings(trial: Trial, pattern: str) -> Iterator[Finding]:
    workload = f"{pattern}-write"
    for layer, percent, speed, flags in comparison(trial, pattern):
        condition = f"{workload}, {describe_data(percent)}, {layer}"
        yield Finding(condition, "net-throughput", speed, "MB/s", flags)
    if not is_encrypted(trial):
        return
    for layer in (PLAIN, ENCRYPTED):
        flags = flags_in(_compared(trial, pattern, layer=layer)["flags"])
        gain = advantage(trial, pattern, layer)
        yield Finding(f"{workload}, {layer}", "repeating-advantage", gain, "ratio", flags)
    for percent in (REPEATING, INCOMPRESSIBLE):
        flags = flags_in(_compared(trial, pattern, compressible_percent=percent)["flags"])
        condition, share = f"{workload}, {describe_data(percent)}", kept(trial, pattern, percent)
        yield Finding(condition, "encrypted-over-unencrypted", share, "ratio", flags)


def findings(trial: Trial) -> Iterator[Finding]:
    layer = ENCRYPTED if is_encrypted(trial) else STAND_IN
    for pattern in PATTERNS:
        yield from _comparison_findings(trial, pattern)
        for number, speeds in passes(trial, pattern).items():
            when = f"pass {number}" if number else "before wear"
            flags = wear_flags(trial, pattern=pattern, pass_number=number)
            condition = f"{pattern}-write, {when}, {layer}"
            yield Finding(condition, "net-throughput", mean_of_runs(speeds), "MB/s", flags)
    for kind, metric, estimate in [
        ("random", "first-over-last", degradation(trial)),
        ("sequential", "before-wear-over-first", slowdown(trial)),
        ("sequential", "last-over-first", recovery(trial)),
    ]:
        flags = wear_flags(trial, pattern=kind)
        yield Finding(f"{kind}-write, passes, {layer}", metric, estimate, "ratio", flags)


def _defeats_compression(trial: Trial) -> Effect | str:
    facts = trial.protocol.facts
    if not is_encrypted(trial):
        return f"Only a stand-in was measured. {facts.cannot.get('encrypt', '')}".strip()
    if Flag.COMPRESSING_FILESYSTEM in facts.flags:
        return "The filesystem compresses the data first. Use a folder without compression."
    if Flag.ENCRYPTED_VOLUME in facts.flags:
        return "`folder` is encrypted too, which leaves nothing to compare. Use one that is not."
    plain, encrypted = (_kinds(trial, "sequential", layer) for layer in (PLAIN, ENCRYPTED))
    shrinkage = paired_ratio(plain[0] / plain[1], encrypted[0] / encrypted[1])
    return Effect(shrinkage, "Encrypted writes passed through the cache." * became_buffered(trial))


def _too_little_wear(trial: Trial) -> str | None:
    capacity_bytes = trial.protocol.facts.capacity_bytes
    first = trial.measurements(condition="wear-1")
    fills = first[first["stage"].isna()]
    if fills["moved_bytes"].sum() < _FULL_SHARE * capacity_bytes:
        return "The drive was not full. Use a whole drive, and `scale: review`."
    worn_bytes = first.loc[first["pattern"] == "random", "moved_bytes"].sum()
    if trial.protocol.scaled_down and worn_bytes < _WORN_SHARE * capacity_bytes:
        return "The random passes wrote too little to wear the drive. Use `scale: review`."
    return None


def _note(trial: Trial) -> str:
    return "" if is_encrypted(trial) else "Incompressible data stood in for encryption."


def _degrade(trial: Trial) -> Effect:
    return Effect(degradation(trial), _note(trial), _too_little_wear(trial))


def _restore(trial: Trial) -> Effect | str:
    slowed = slowdown(trial)
    if not slowed.value > CLAIMS["sequential-writes-restore"].low or slowed.low <= 1:
        reason = "Wear did not clearly slow sequential writes, so there was nothing to restore."
        return f"{reason} {_too_little_wear(trial) or ''}".strip()
    too_small = "The passes were shorter than recovery may need. Use `scale: review`."
    return Effect(recovery(trial), _note(trial), too_small if trial.protocol.scaled_down else None)


EFFECTS = {
    "encryption-defeats-compression": _defeats_compression,
    "random-writes-degrade": _degrade,
    "sequential-writes-restore": _restore,
}
