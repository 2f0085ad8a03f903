"""The articles' own values, from data/published."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import pandas as pd

from drivelab.results.conclusions import Counterpart
from drivelab.results.findings import Finding, Metric, Tag
from drivelab.results.public_tables import findings_data
from drivelab.results.study import DriveRun, Study
from drivelab.stats.intervals import Estimate
from drivelab.system import shipped

_STATISTICS: dict[str, Callable[[pd.Series], float]] = {
    "first": lambda values: values.iloc[0],
    "last": lambda values: values.iloc[-1],
    "largest": lambda values: values.max(),
    "1st percentile": lambda values: values.quantile(0.01),
    "99th percentile": lambda values: values.quantile(0.99),
}


def counterparts(
    exhibit: str, data: pd.DataFrame, findings: Sequence[Finding], shown: Sequence[DriveRun]
) -> list[Counterpart]:
    """Our figures that match an article's: from the model fitted to it, or the drive reviewed."""
    wanted, found = table("counterparts"), []
    for row in wanted[wanted["exhibit"] == exhibit].itertuples():
        source = data if row.column in data else findings_data(findings)
        tag, _, pattern = row.where.partition("=")
        if not {row.column, tag} <= set(source):
            continue
        rows = source[source[tag].astype(str).str.fullmatch(pattern)].dropna(subset=row.column)
        in_order = sorted(shown, key=lambda d: (d.listed.simulated != row.model, not d.is_subject))
        for drive, run in (each.key for each in in_order):
            own = rows.loc[(rows["drive"] == drive) & (rows["run"] == run), row.column]
            if len(own):
                value = float(_STATISTICS[row.statistic](own)) / row.divisor
                found.append(Counterpart(row.key, drive, run, value))
                break
    return found


_QUOTE = re.compile(r"\{([\w-]+)\}")


@cache
def table(name: str) -> pd.DataFrame:
    return pd.read_csv(shipped.PUBLISHED / f"{name}.csv")


def value(key: str) -> float:
    return float(table("values").set_index("key").loc[key, "value"])


def finding(key: str, metric: Metric, **tags: Tag) -> Finding:
    """A published value as a finding, so that it can be drawn beside ours."""
    row = table("values").set_index("key").loc[key]
    drive, what, estimate = row["subject"], row["quantity"], Estimate.exact(row["value"])
    return Finding(drive, "", "published", "", what, metric, estimate, tags=tags)


def quoted(text: str) -> str:
    """Replace each `{key}` in the text by the published value of that key."""
    return _QUOTE.sub(lambda match: f"{value(match[1]):,g}", text)


def quoted_rows(text: str) -> pd.DataFrame:
    """The values that it quotes, with their sources, to go into an exhibit's data."""
    values = table("values").set_index("key").loc[list(dict.fromkeys(_QUOTE.findall(text)))]
    sources = values.pop("review").map(source)
    return values.rename(columns={"subject": "drive"}).assign(basis="published", source=sources)


def source(review: str) -> str:
    return str(table("reviews").set_index("review").loc[review, "address"])


def drives_in(review: str, study: Study) -> list[DriveRun]:
    """The drives that ran any of this article's tests, or all drives if none did."""
    names = set(table("reviews").set_index("review").loc[review, "experiments"].split())
    return [each for each in study.drive_runs if names & set(each.results)] or study.drive_runs


def why_not_in(review: str, drive_run: DriveRun) -> str | None:
    if drive_run in drives_in(review, drive_run.study):
        return None
    return "It took none of this article's tests. Add them to its `experiments`."


def specification(subject: str) -> dict[str, str]:
    items = table("specifications")
    return dict(items[items["subject"] == subject].set_index("item")["value"])


def row(subject: str, review: str) -> dict[str, Any]:
    whose = {"drive": subject, "basis": "published", "title": f"{subject} (published)"}
    return whose | {"source": source(review)}
