"""The first page: how good is this drive, and can the numbers be trusted?"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import batched

import pandas as pd

from drivelab.analysis.claims import CLAIMS
from drivelab.analysis.findings import headlines
from drivelab.analysis.phrases import amount, counted, interval, listed
from drivelab.flags import MEANINGS, Flag
from drivelab.report.markdown import Marked, block, blocks, bullets, escape, link, prose, table
from drivelab.report.sections import grouped, verdict_badge, who
from drivelab.stats.intervals import Estimate
from drivelab.study.model import Study, flags_in
from drivelab.units import format_number

_MOST_COLUMNS = 4
# Flags that concern one figure; the others concern a whole drive, and are explained below it.
_CAUTIONS = (
    Flag.CACHE_SUSPECTED,
    Flag.BUFFERED,
    Flag.DEPTH_NOT_REACHED,
    Flag.CPU_BOUND,
    Flag.BUSY_MACHINE,
    Flag.NOT_STEADY,
    Flag.THROTTLED,
)
_UNSETTLED = (
    "This run settles none of the claims. Most need a whole drive, as a `device`, and the "
    "articles' own sizes and times, with `scale: review`."
)


@dataclass(frozen=True)
class _Figure:
    """One headline, by drive."""

    title: str
    unit: str
    values: dict[str, Estimate]
    cautions: dict[str, str]


def _name(flag: Flag) -> str:
    return flag.replace("-", " ").replace("cpu ", "CPU-").replace(" io", " I/O")


def _figures(findings: pd.DataFrame) -> Iterator[_Figure]:
    """`findings` has a `title` column besides those of findings.csv."""
    for experiment, headline in headlines():
        wanted = [experiment, headline.condition, headline.metric]
        rows = findings[(findings[["experiment", "condition", "metric"]] == wanted).all(axis=1)]
        values, cautions = {}, {}
        for row in rows.itertuples():
            values[row.title] = Estimate(row.value, row.low, row.high, row.n)
            raised = flags_in([row.flags])
            cautions[row.title] = ", ".join(_name(flag) for flag in _CAUTIONS if flag in raised)
        if values:
            yield _Figure(headline.title, rows["unit"].iloc[0], values, cautions)


def headline_lines(findings: pd.DataFrame) -> list[str]:
    """For the terminal."""
    figures, lines = list(_figures(findings)), []
    for drive in findings["title"].unique():
        own = [
            f"  {each.title:<24} {amount(each.values[drive], each.unit):<34} {each.cautions[drive]}"
            for each in figures
            if drive in each.values
        ]
        lines += [drive, *map(str.rstrip, own)] if own else []
    return lines


def _cell(figure: _Figure, drive: str) -> str:
    if drive not in figure.values:
        return "–"
    # The space keeps the mark from reading as a digit.
    return "* " * bool(figure.cautions[drive]) + format_number(figure.values[drive].value)


def _headline_tables(study: Study, findings: pd.DataFrame) -> str:
    figures = list(_figures(findings))
    if not figures:
        return "No headline figure was measured."
    titles = [subject.title for subject in study.subjects]
    if len(titles) == 1:
        rows = [
            {
                "Test": each.title,
                "Result": Marked(f"**{escape(f'{format_number(value.value)} {each.unit}')}**"),
                "95% interval": interval(value),
                "Caution": each.cautions[drive],
            }
            for each in figures
            for drive, value in each.values.items()
        ]
        return table(pd.DataFrame(rows))
    tables = []
    for some in batched(figures, _MOST_COLUMNS):
        drives = [title for title in titles if any(title in each.values for each in some)]
        columns = {f"{e.title} ({e.unit})": [_cell(e, drive) for drive in drives] for e in some}
        tables.append(table(pd.DataFrame({"Drive": drives, **columns})))
    key = "A dash was not measured; a star marks a flag of its own. The chapters give intervals."
    return blocks(*tables, block("note", key))


def _verdict_table(study: Study, verdicts: pd.DataFrame, anchors: Collection[str]) -> str:
    rows, everyone = [], len(study.subjects)
    for name, own in verdicts.groupby("claim", sort=False):
        tested = own[own["verdict"] != "not testable"]
        groups = grouped(zip(tested["verdict"], tested["title"], strict=True))
        parts = [
            f"{verdict_badge(verdict)} {escape(who(titles, everyone)) * (everyone > 1)}"
            for verdict, titles in sorted(groups.items(), key=lambda group: group[0] != "holds")
        ]
        here = "`<br>`{=html}`#linebreak()`{=typst}".join(parts) or verdict_badge("not testable")
        rows.append((link(CLAIMS[name].statement, name, anchors), Marked(str(here))))
    unsettled = ""
    if not verdicts["verdict"].isin(["holds", "does not hold"]).any():
        unsettled = block("note", prose(_UNSETTLED))
    return blocks(table(pd.DataFrame(rows, columns=["What the reviews found", "Here"])), unsettled)


def _doubts(study: Study, findings: pd.DataFrame) -> str:
    items, everyone = [], len(study.subjects)
    flags = findings["flags"].fillna("").map(lambda cell: flags_in([cell]))
    for flag, meaning in MEANINGS.items():
        rows = findings[flags.map(lambda own, flag=flag: flag in own).astype(bool)]
        if len(rows):
            drives = f"{who(list(rows['title'].unique()), everyone)}; " * (everyone > 1)
            where = f"{drives}{len(rows):,} of {counted(len(findings), 'finding')}"
            name = _name(flag)[0].upper() + _name(flag)[1:]
            items.append(Marked(f"**{escape(name)}** {prose(f'({where}). {meaning}')}"))
    if emulated := [each.title for each in study.subjects if each.basis == "emulated"]:
        text = f"({who(emulated, everyone)}). fio measured a model of an SSD, not a product."
        items.insert(0, Marked(f"**Emulated** {escape(text)}"))
    for subject in study.subjects:
        unfinished = [why for why in subject.record.missing.values() if "Run again" in why]
        if unfinished:
            text = f"({subject.title}). {counted(len(unfinished), 'experiment')} did not finish."
            items.append(Marked(f"**Unfinished** {escape(text)} Run again to go on."))
    return bullets(items) or "No measurement raised a flag."


def _opening(study: Study) -> str:
    trials = study.trials()
    scales = list(dict.fromkeys(f"`{t.protocol.scale}`" for t in trials if t.protocol.scale))
    days = sorted({day for each in study.subjects if (day := each.record.measured_on)})
    dates = dict.fromkeys(f"{day.day} {day:%B %Y}" for day in days[:1] + days[-1:])
    text = (
        f"{counted(len({trial.name for trial in trials}), 'experiment')} on "
        f"{who([each.title for each in study.subjects], 0)}"
    )
    if scales:
        text += f", at scale {listed(scales)}, {' to '.join(dates)}"
    return prose(text + ".")


def summary_section(
    study: Study, findings: pd.DataFrame, verdicts: pd.DataFrame, anchors: Collection[str]
) -> str:
    return blocks(
        _opening(study),
        "## Headline figures",
        _headline_tables(study, findings),
        "## Verdicts",
        _verdict_table(study, verdicts, anchors),
        "## Can you trust these numbers?",
        _doubts(study, findings),
    )
