"""Speed with and without encryption, and in each pass of wear and recovery."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import pandas as pd

from drivelab.analysis import published
from drivelab.analysis.claims import Claim, Effect, Reason
from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.findings import computed_once
from drivelab.analysis.forms import Bars, Curves
from drivelab.analysis.metrics import THROUGHPUT
from drivelab.analysis.model import Analysis
from drivelab.analysis.passes import as_timed, mean_speed, speed_ratio
from drivelab.analysis.phrases import effects, faster, is_change, percent
from drivelab.experiments.encryption.plan import ENCRYPTED, PATTERNS, PLAIN, STAND_IN, Parameters
from drivelab.plans.articles import describe, spare_bytes
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING
from drivelab.plans.wording import describe_data
from drivelab.results.findings import Finding, Metric
from drivelab.results.study import ExperimentResult, flags_of_rows
from drivelab.stats.intervals import Estimate, paired_ratio, ratio
from drivelab.values.flags import Flag
from drivelab.values.units import format_duration, format_size
from drivelab.values.words import counted

ADVANTAGE = Metric("repeating-advantage", "ratio")
KEPT = Metric("encrypted-over-unencrypted", "ratio")
_SLOWED_BY_REPEATS = Metric("first-over-last", "ratio")
_SLOWED_BY_WEAR = Metric("before-wear-over-first", "ratio")
_REGAINED = Metric("last-over-first", "ratio")
_KINDS = (REPEATING, INCOMPRESSIBLE)
_FULL_SHARE, _SLOWED = 0.8, 1.1


def is_encrypted(result: ExperimentResult) -> bool:
    return not result.measurements(layer=ENCRYPTED).empty


def became_buffered(result: ExperimentResult) -> bool:
    return Flag.BUFFERED in result.flags(layer=ENCRYPTED) - result.flags(layer=PLAIN)


def _compared(result: ExperimentResult, pattern: str, **equal: object) -> pd.DataFrame:
    return result.measurements(stage="comparison", pattern=pattern, **equal)


def _advantages(result: ExperimentResult, pattern: str, layer: str) -> list[pd.Series]:
    """Each round's speed with repeating data, and with incompressible data."""
    kinds = (_compared(result, pattern, layer=layer, compressible_percent=each) for each in _KINDS)
    return [rows.set_index("round")["throughput_mb_s"].sort_index() for rows in kinds]


def _wear_flags(result: ExperimentResult, **equal: object) -> set[Flag]:
    stand_in = set() if is_encrypted(result) else {Flag.STAND_IN}
    return result.flags(stage="wear", **equal) | stand_in


def _of_comparison(result: ExperimentResult, pattern: str) -> Iterator[Finding]:
    """Findings of the comparison. With no encryption, incompressible data stands in for it."""
    workload, layers = f"{pattern}-write", [PLAIN, ENCRYPTED] if is_encrypted(result) else [PLAIN]
    for layer, compressible in product(layers, _KINDS):
        rows = _compared(result, pattern, layer=layer, compressible_percent=compressible)
        stands_in = compressible == INCOMPRESSIBLE and not is_encrypted(result)
        flags = flags_of_rows(rows) | ({Flag.STAND_IN} if stands_in else set())
        kind = f"{describe_data(compressible)}, {STAND_IN if stands_in else layer}"
        tags = {"pattern": pattern, "kind": kind}
        speed = result.finding(f"{workload}, {kind}", THROUGHPUT, mean_speed(rows), flags, **tags)
        yield speed.from_rows(rows.index)
    if not is_encrypted(result):
        return
    for layer in layers:
        flags = flags_of_rows(_compared(result, pattern, layer=layer))
        gain = paired_ratio(*_advantages(result, pattern, layer))
        gain = as_timed(gain, _compared(result, pattern))
        yield result.finding(f"{workload}, {layer}", ADVANTAGE, gain, flags, pattern=pattern)
    for compressible in _KINDS:
        rows = _compared(result, pattern, compressible_percent=compressible)
        share = speed_ratio(rows[rows["layer"] == ENCRYPTED], rows[rows["layer"] == PLAIN])
        condition = f"{workload}, {describe_data(compressible)}"
        yield result.finding(condition, KEPT, share, flags_of_rows(rows), pattern=pattern)


@computed_once
def findings(result: ExperimentResult) -> Iterator[Finding]:
    layer = ENCRYPTED if is_encrypted(result) else STAND_IN
    wear = {str(each): result.measurements(stage="wear", pattern=each) for each in PATTERNS}
    for pattern in wear:
        yield from _of_comparison(result, pattern)
        for number, rows in wear[pattern].groupby("pass_number"):
            when = f"pass {number:.0f}" if number else "before wear"
            flags = _wear_flags(result, pattern=pattern, pass_number=number)
            condition = f"{pattern}-write, {when}, {layer}"
            speed = result.finding(condition, THROUGHPUT, mean_speed(rows), flags)
            yield speed.tagged(wear=pattern, pass_number=int(number)).from_rows(rows.index)
    random, sequential = (
        wear[pattern].pivot(index="round", columns="pass_number", values="throughput_mb_s")
        for pattern in ("random", "sequential")
    )
    for pattern, metric, above, below in [
        ("random", _SLOWED_BY_REPEATS, random[1], random.iloc[:, -1]),
        ("sequential", _SLOWED_BY_WEAR, sequential[0], sequential[1]),
        ("sequential", _REGAINED, sequential.iloc[:, -1], sequential[1]),
    ]:
        change = as_timed(paired_ratio(above, below), wear[pattern])
        flags = _wear_flags(result, pattern=pattern)
        yield result.finding(f"{pattern}-write, passes, {layer}", metric, change, flags)


def _defeats_compression(result: ExperimentResult) -> Effect | str:
    facts = result.setup.facts
    if not is_encrypted(result):
        return f"Only a stand-in was measured. {facts.cannot.get('encrypt', '')}".strip()
    if Flag.COMPRESSING_FILESYSTEM in facts.flags:
        return "The filesystem compresses the data first. Use a folder without compression."
    if Flag.ENCRYPTED_VOLUME in facts.flags:
        return "`folder` is encrypted too, which leaves nothing to compare. Use one that is not."
    plain, encrypted = (_advantages(result, "sequential", layer) for layer in (PLAIN, ENCRYPTED))
    shrinkage = paired_ratio(plain[0] / plain[1], encrypted[0] / encrypted[1])
    shrinkage = as_timed(shrinkage, _compared(result, "sequential"))
    note = "Encrypted writes passed through the cache." if became_buffered(result) else ""
    return Effect(shrinkage, findings(result).where(ADVANTAGE, pattern="sequential"), note)


def _too_little_wear(result: ExperimentResult, seen: Estimate) -> Reason | None:
    """Why the wear was too light to judge, if so. Showing no change takes more than showing one."""
    facts, first = result.setup.facts, result.measurements(condition="wear-1")
    if first.loc[first["stage"].isna(), "moved_bytes"].sum() < _FULL_SHARE * facts.capacity_bytes:
        return Reason("The drive was not full.", "Use a whole drive, and `scale: thorough`.")
    if seen.low > _SLOWED:
        return None
    if Flag.BUFFERED in _wear_flags(result, pattern="random"):
        return Reason(
            "The random passes went through the cache, which sorts them and so spares the drive.",
            "Use a system with direct I/O under encryption, such as Linux with LUKS.",
        )
    worn_bytes = first.loc[first["pattern"] == "random", "moved_bytes"].sum()
    if worn_bytes >= 2 * spare_bytes(facts, facts.capacity_bytes):
        return None
    return Reason(
        "The random passes wrote too little to use up the spare area.", "Raise `random_time`."
    )


def _note(result: ExperimentResult) -> str:
    return "" if is_encrypted(result) else "Incompressible data stood in for encryption."


def _degrade(result: ExperimentResult) -> Effect:
    slowed = findings(result).of(_SLOWED_BY_REPEATS)
    return Effect.of(slowed, _note(result), _too_little_wear(result, slowed.estimate))


def _restore(result: ExperimentResult) -> Effect | str:
    slowed = findings(result).of(_SLOWED_BY_WEAR).estimate
    if not slowed.value > _SLOWED or not slowed.low > 1:
        reason = "Wear did not clearly slow sequential writes, so there was nothing to restore."
        return " ".join([reason, *(_too_little_wear(result, slowed) or ())])
    regained = findings(result).of(_REGAINED)
    too_small = _too_little_wear(result, regained.estimate)
    passes = result.measurements(condition="wear-1", stage="wear", pattern="sequential")
    is_brief = passes["moved_bytes"].sum() < result.setup.facts.capacity_bytes
    if not too_small and is_brief and not regained.estimate.low > _SLOWED:
        too_small = Reason("Recovery may need more passes.", "Raise `sequential_passes`.")
    return Effect.of(regained, _note(result), too_small)


CLAIMS = [
    Claim("encryption-defeats-compression", "air-encrypted-sequential", _defeats_compression, 1.1),
    Claim("random-writes-degrade", "air-repeated-random", _degrade, 1.1),
    Claim("sequential-writes-restore", "air-recovery", _restore, 1.1),
]


def _method(result: ExperimentResult) -> str:
    p = result.parameters(Parameters)
    span = format_size(result.measurements(stage="comparison")["span_bytes"].max())
    if is_encrypted(result):
        layers = f"once under {result.setup.facts.encryption} and once without it"
        worn = "repeating data under encryption"
    else:
        layers, worn = "without encryption", "incompressible data as a stand-in"
    return (
        f"In each of {counted(p.rounds, 'round')}, a file of {span} is overwritten with each kind "
        f"of data, {layers}: in order for up to {format_duration(p.sequential_time)}, and at "
        f"random for up to {format_duration(p.random_time)}. Then, in "
        f"{counted(p.wear_rounds, 'round')} of wear, "
        f"{p.random_passes} random passes run back to back and {p.sequential_passes} sequential "
        f"ones follow, all with {worn}."
    )


def _untimed(result: ExperimentResult) -> str:
    return f"Some passes on {result.title} were too brief to be timed."


def _cost(pattern: str, result: ExperimentResult) -> str:
    if not is_encrypted(result):
        return f"Nothing was encrypted on {result.title}, so incompressible data stands in."
    kept = findings(result).where(KEPT, pattern=pattern)
    if len(kept) < 2:
        return _untimed(result)
    ratios = {"repeating data": kept[0].estimate, "incompressible data": kept[1].estimate}
    text = f"On {result.title}, encryption {effects(ratios)}."
    if became_buffered(result):
        return f"{text} Encrypted writes passed through the cache, so this is not the cipher alone."
    return text


def _bars(pattern: str) -> Exhibit:
    speeds = findings.where(THROUGHPUT, pattern=pattern)
    return Exhibit(
        f"air-encrypted-{pattern}",
        Bars(speeds, variants="kind", subtitle=describe(pattern, "writes")),
        story=partial(_cost, pattern),
    )


def _passes(pattern: str, quoted: list[Finding]) -> Curves:
    return Curves(
        findings.where(THROUGHPUT, wear=pattern),
        x="pass_number",
        x_label="Pass",
        x_text=lambda number: f"pass {number}" if number else "before wear",
        point=lambda text: f"in {text}" if text.startswith("pass") else text,
        hollow=(lambda each: Flag.STAND_IN in each.flags, "Incompressible data as a stand-in"),
        subtitle=describe(pattern, "writes"),
        published=quoted,
    )


def _recovery(result: ExperimentResult) -> str:
    speeds = findings(result).where(THROUGHPUT, wear="sequential")
    if len(speeds) <= result.parameters(Parameters).sequential_passes:
        return _untimed(result)
    before, first, *_, last = speeds
    if not is_change(wear := ratio(first.estimate, before.estimate)):
        return f"Wear makes no clear difference to {result.title}."
    return (
        f"Wear makes {result.title} {faster(wear.value)}. After {len(speeds) - 1} passes it has "
        f"{percent(last.value / before.value)} of its former speed."
    )


_EXHIBITS = [
    _bars("random"),
    _bars("sequential"),
    Exhibit("air-repeated-random", _passes("random", [])),
    Exhibit(
        "air-recovery",
        _passes("sequential", [published.finding("air-recovered", THROUGHPUT)]),
        story=_recovery,
    ),
]

ANALYSIS = Analysis(findings, _method, _EXHIBITS, claims=CLAIMS)
