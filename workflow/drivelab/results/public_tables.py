"""The tables that users read. docs/data-format.md lists their columns."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

import pandas as pd

from drivelab.results.conclusions import EXHIBITS_FOLDER, ClaimVerdict, Difference, SavedExhibit
from drivelab.results.findings import Finding, flags_of
from drivelab.results.study import ExperimentResult, labelled, stacked
from drivelab.results.tables import COLUMNS, KEYS, TableName
from drivelab.values.flags import Flag, joined

_FINDINGS = ["drive", "run", "experiment", "condition", "metric", "value", "low", "high", "unit"]
_FINDINGS += ["n", "flags", "basis"]
_VERDICTS = ["drive", "run", "claim", "verdict", "effect", "low", "high", "reason", "basis"]
_CHANGES = ["drive", "baseline", "run", "experiment", "condition", "metric", "before", "after"]
_CHANGES += ["unit", "ratio", "low", "high", "watched", "outcome", "reason"]
_EXHIBITS = ["exhibit", "drive", "run", "status", "basis", "file", "data", "reason"]


def _with_finding_condition(
    result: ExperimentResult, name: TableName, conditions: dict[int, str]
) -> pd.DataFrame:
    table, steps = result.tables[name], result.tables.get("measurements")
    if steps is None or name == "logs":
        # Imported times of files have no steps, and their findings are named by direction.
        return table.assign(finding_condition=table["direction"] if name == "files" else None)
    steps = steps.assign(finding_condition=steps.index.map(conditions).astype("str"))
    if name == "measurements":
        return steps
    keys = [key for key in (*KEYS, "job", "direction") if key in table and key in steps]
    named = steps[[*keys, "finding_condition"]].dropna(subset="finding_condition").drop_duplicates()
    # A step of the user's own may feed several findings, and its samples belong to none.
    return table.merge(named.drop_duplicates(keys, keep=False), on=keys, how="left")


def tidy_table(
    results: Iterable[ExperimentResult], name: TableName, findings: Iterable[Finding]
) -> pd.DataFrame:
    """One table of all these results, in which a row names the findings that it feeds."""
    if name not in COLUMNS:
        raise KeyError(name)
    conditions: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for each in findings:
        own = conditions[each.drive, each.run, each.experiment]
        own |= dict.fromkeys(each.rows, each.condition)
    return stacked(
        labelled(
            _with_finding_condition(result, name, conditions[*result.drive_run.key, result.name]),
            result.drive_run,
            experiment=result.name,
        )
        for result in results
        if name in result.tables
    )


def findings_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """A flag stands in for an interval that says nothing."""
    rows = []
    for each in findings:
        low, high = each.estimate.shown_ends
        flags = each.flags | {Flag.VAGUE} if each.estimate.is_vague else each.flags
        figures = vars(each.estimate) | {"low": low, "high": high, "flags": joined(flags)}
        rows.append(vars(each) | figures | {"metric": each.metric.name, "unit": each.metric.unit})
    return pd.DataFrame(rows, columns=_FINDINGS)


def findings_data(findings: Iterable[Finding]) -> pd.DataFrame:
    """A row for each condition of a drive, with a column for each tag and metric."""
    keys = ("drive", "run", "basis", "experiment", "condition")
    rows, by_condition = [], defaultdict(list)
    for each in findings:
        by_condition[attrgetter(*keys)(each)].append(each)
    for own in by_condition.values():
        row: dict[str, object] = {key: getattr(own[0], key) for key in keys}
        for each in own:
            column, estimate = each.metric.column, each.estimate
            row |= each.tags | {column: estimate.value}
            if estimate.has_interval:
                row[f"low_{column}"], row[f"high_{column}"] = estimate.shown_ends
        rows.append(row | {"n": own[0].estimate.n, "flags": joined(flags_of(own))})
    return pd.DataFrame(rows)


def verdicts_table(verdicts: Iterable[ClaimVerdict]) -> pd.DataFrame:
    rows = [
        vars(each)
        | vars(each.effect)
        | {"effect": each.effect.value, "verdict": str(each.verdict)}
        | {"reason": " ".join(filter(None, [each.reason, each.remedy, each.note]))}
        for each in verdicts
    ]
    return pd.DataFrame(rows, columns=_VERDICTS)


def changes_table(changes: Iterable[Difference]) -> pd.DataFrame:
    rows = [
        vars(each)
        | vars(each.ratio)
        | {"metric": each.metric.name, "unit": each.metric.unit}
        | {"ratio": each.ratio.value, "outcome": str(each.outcome)}
        for each in changes
    ]
    return pd.DataFrame(rows, columns=_CHANGES)


def exhibits_table(exhibits: Iterable[SavedExhibit]) -> pd.DataFrame:
    rows = [
        vars(own)
        | {"exhibit": each.id, "status": "shown" if own.file else "unavailable"}
        | {"data": f"{EXHIBITS_FOLDER}/{each.id}.csv" if own.file else ""}
        for each in exhibits
        for own in each.availability
    ]
    return pd.DataFrame(rows, columns=_EXHIBITS)
