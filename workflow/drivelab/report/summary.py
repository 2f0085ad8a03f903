"""The first page: how good is this drive, and can the numbers be trusted?"""

from itertools import batched

import pandas as pd

from drivelab.analysis.claims import CLAIMS
from drivelab.analysis.findings import headlines
from drivelab.analysis.phrases import amount, counted, interval, listed
from drivelab.flags import MEANINGS
from drivelab.report.markdown import Marked, block, blocks, bullets, escape, prose, table
from drivelab.report.sections import grouped, verdict_badge, who
from drivelab.stats.intervals import Estimate
from drivelab.study.model import Study, flags_in
from drivelab.units import format_number

_MOST_COLUMNS = 4


def headline_figures(findings: pd.DataFrame) -> list[tuple[str, str, dict[str, Estimate]]]:
    """Each headline's title, unit and value by drive. `findings` has a `title` column."""
    found = []
    for experiment, headline in headlines():
        rows = findings[
            (findings["experiment"] == experiment)
            & (findings["condition"] == headline.condition)
            & (findings["metric"] == headline.metric)
        ]
        if len(rows):
            values = {r.title: Estimate(r.value, r.low, r.high, r.n) for r in rows.itertuples()}
            found.append((headline.title, rows["unit"].iloc[0], values))
    return found


def headline_lines(findings: pd.DataFrame) -> list[str]:
    """For the terminal."""
    figures, lines = headline_figures(findings), []
    for drive in findings["title"].unique():
        own = [
            f"  {title:<28} {amount(values[drive], unit)}"
            for title, unit, values in figures
            if drive in values
        ]
        lines += [drive, *own] if own else []
    return lines


def _headline_tables(study: Study, findings: pd.DataFrame) -> str:
    figures = headline_figures(findings)
    if not figures:
        return "No headline figure was measured."
    titles = [subject.title for subject in study.subjects]
    if len(titles) == 1:
        rows = [
            (title, Marked(f"**{escape(f'{format_number(v.value)} {unit}')}**"), interval(v))
            for title, unit, values in figures
            for v in values.values()
        ]
        return table(pd.DataFrame(rows, columns=[titles[0], "Result", "95% interval"]))
    tables = []
    for some in batched(figures, _MOST_COLUMNS):
        drives = [title for title in titles if any(title in values for *_, values in some)]
        columns = {
            f"{title}, {unit}": [
                format_number(values[d].value) if d in values else "–" for d in drives
            ]
            for title, unit, values in some
        }
        tables.append(table(pd.DataFrame({"Drive": drives, **columns})))
    return blocks(*tables, block("note", "A dash was not measured. The chapters give intervals."))


def _verdict_table(study: Study, verdicts: pd.DataFrame) -> str:
    rows = []
    for name, own in verdicts.groupby("claim", sort=False):
        link = Marked(f"[{escape(CLAIMS[name].statement)}](#{name})")
        tested = own[own["verdict"] != "not testable"]
        groups = grouped(zip(tested["verdict"], tested["title"], strict=True))
        parts = [
            f"{verdict_badge(verdict)} {escape(listed(titles)) * (len(study.subjects) > 1)}"
            for verdict, titles in sorted(groups.items(), key=lambda group: group[0] != "holds")
        ]
        line_break = "`<br>`{=html}`#linebreak()`{=typst}"
        rows.append((link, Marked(line_break.join(parts) or verdict_badge("not testable").text)))
    return table(pd.DataFrame(rows, columns=["What the reviews found", "Here"]))


def _doubts(study: Study, findings: pd.DataFrame) -> str:
    items, everyone = [], len(study.subjects)
    flags = findings["flags"].fillna("").map(lambda cell: flags_in([cell]))
    for flag, meaning in MEANINGS.items():
        rows = findings[flags.map(lambda own, flag=flag: flag in own).astype(bool)]
        if len(rows):
            drives = f"{who(list(rows['title'].unique()), everyone)}; " * (everyone > 1)
            where = f"{drives}{len(rows):,} of {counted(len(findings), 'finding')}"
            name = flag.replace("-", " ").replace("cpu", "CPU").replace(" io", " I/O")
            name = name[0].upper() + name[1:]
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


def summary_section(study: Study, findings: pd.DataFrame, verdicts: pd.DataFrame) -> str:
    return blocks(
        _opening(study),
        "## Headline figures",
        _headline_tables(study, findings),
        "## Verdicts",
        _verdict_table(study, verdicts),
        "## Can you trust these numbers?",
        _doubts(study, findings),
    )
