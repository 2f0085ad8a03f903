"""Gathers the chapters and all that they include into one folder, ready for Quarto."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from drivelab import shipped
from drivelab.analysis import published
from drivelab.analysis.claims import CLAIMS
from drivelab.analysis.findings import findings_table
from drivelab.analysis.verdicts import verdicts_table
from drivelab.errors import DrivelabError
from drivelab.experiments import catalogue
from drivelab.report import appendices, sections, summary
from drivelab.report.gallery import Drawn
from drivelab.report.markdown import blocks, escape
from drivelab.study.model import Study

_INCLUDE = re.compile(r"\{\{< include generated/(\S+)\.qmd >\}\}")


def _titled(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    titles = {(each.record.drive, each.record.run): each.title for each in study.subjects}
    return table.assign(
        title=[titles[key] for key in zip(table["drive"], table["run"], strict=True)]
    )


def assemble(study: Study, drawn: Sequence[Drawn], results: Path, folder: Path) -> None:
    """A file in the working folder's report/ replaces the shipped file of that name."""
    for sources in (shipped.ROOT / "report", Path("report")):
        for path in sources.rglob("[!.]*"):
            if path.is_file():
                (folder / path.relative_to(sources)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / path.relative_to(sources))
    chapters = sorted((folder / "chapters").glob("*.qmd"))
    texts = {path: path.read_text("utf-8") for path in [folder / "report.qmd", *chapters]}
    # A user may drop an exhibit from a chapter; the index must then not link to it.
    included = {name for text in texts.values() for name in _INCLUDE.findall(text)}
    findings = _titled(findings_table(study), study)
    verdicts = _titled(verdicts_table(study), study)
    printed = verdicts[
        verdicts["claim"].map(lambda name: f"claims/{name}" in included).astype(bool)
    ]
    pieces = {
        "summary": summary.summary_section(study, findings, printed),
        "machines": appendices.machines_section(study),
        "health": appendices.health_section(study),
        "settings": appendices.settings_section(study),
        "jobs": appendices.jobs_section(study),
        "index": appendices.index_section([e for e in drawn if f"exhibits/{e.id}" in included]),
        **{f"exhibits/{each.id}": sections.exhibit_section(each, results) for each in drawn},
        **{f"methods/{name}": sections.method_section(study, name) for name in catalogue()},
        **{f"claims/{name}": sections.claim_section(name, verdicts) for name in CLAIMS},
        **{
            f"reviews/{review['review']}": sections.citation(review)
            for _, review in published.table("reviews").iterrows()
        },
    }
    for path, text in texts.items():
        if unknown := [name for name in _INCLUDE.findall(text) if name not in pieces]:
            raise DrivelabError(
                f"report/{path.relative_to(folder)} includes generated/{unknown[0]}.qmd, which "
                "drivelab does not make. Correct the name, or remove the line."
            )
    for name, text in pieces.items():
        path = folder / "generated" / f"{name}.qmd"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8")
    (folder / "chapters.qmd").write_text(blocks(*(texts[path] for path in chapters)), "utf-8")
    # Quarto expands shortcodes in a title however it is escaped; a word joiner prevents that.
    title = escape(study.settings.report.title.replace("{{", "{\u2060{"))
    (folder / "generated" / "title.json").write_text(json.dumps({"title": title}))
    (folder / "headlines.txt").write_text("\n".join(summary.headline_lines(findings)), "utf-8")
