"""Gathers the chapters and all that they include into one folder, ready for Quarto."""

import json
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from drivelab import shipped
from drivelab.analysis import published
from drivelab.analysis.claims import CLAIMS
from drivelab.errors import DrivelabError
from drivelab.experiments import catalogue
from drivelab.report import appendices, sections, summary
from drivelab.report.gallery import Drawn
from drivelab.report.markdown import blocks, escape_title
from drivelab.study.model import Study

_INCLUDE = re.compile(r"\{\{< include generated/(\S+)\.qmd >\}\}")


def _titled(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    titles = {(each.record.drive, each.record.run): each.title for each in study.subjects}
    return table.assign(
        title=[titles[key] for key in zip(table["drive"], table["run"], strict=True)]
    )


def _copy_sources(folder: Path) -> None:
    """A file in the working folder's report/ replaces the shipped file of that name."""
    for sources in (shipped.ROOT / "report", Path("report")):
        for path in sources.rglob("[!.]*"):
            if path.is_file():
                (folder / path.relative_to(sources)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / path.relative_to(sources))


def _read(path: Path, known: Collection[str]) -> str:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise DrivelabError(f"{path.name} in report/ is not UTF-8. Save it as UTF-8.") from None
    if unknown := [name for name in _INCLUDE.findall(text) if name not in known]:
        raise DrivelabError(
            f"{path.name} in report/ includes generated/{unknown[0]}.qmd, which drivelab does "
            "not make. Correct the name, or remove the line."
        )
    return text


def _chapter(text: str, exhibits: Mapping[str, Drawn]) -> str:
    own = [exhibits[name] for name in _INCLUDE.findall(text) if name in exhibits]
    is_empty = own and not any(each.views for each in own)
    return sections.chapter_in_brief(text, own) if is_empty else text


def assemble(
    study: Study,
    findings: pd.DataFrame,
    verdicts: pd.DataFrame,
    drawn: Sequence[Drawn],
    results: Path,
    folder: Path,
) -> None:
    _copy_sources(folder)
    findings, verdicts = _titled(findings, study), _titled(verdicts, study)
    exhibits = {f"exhibits/{each.id}": each for each in drawn}
    told = {reason for name in catalogue() for reason in sections.not_run(study, name)}
    pieces = {
        "machines": appendices.machines_section(study),
        "health": appendices.health_section(study),
        "settings": appendices.settings_section(study),
        "jobs": appendices.jobs_section(study),
        **{name: sections.exhibit_section(each, results, told) for name, each in exhibits.items()},
        **{f"methods/{name}": sections.method_section(study, name) for name in catalogue()},
        **{f"claims/{name}": sections.claim_section(name, verdicts, told) for name in CLAIMS},
        **{
            f"reviews/{review['review']}": sections.citation(review)
            for _, review in published.table("reviews").iterrows()
        },
    }
    known = {*pieces, "summary", "index"}
    paths = sorted((folder / "chapters").glob("*.qmd"))
    chapters = blocks(*(_chapter(_read(path, known), exhibits) for path in paths))
    (folder / "chapters.qmd").write_text(chapters + "\n", "utf-8")
    # Only what is printed can be linked to.
    printed = _INCLUDE.findall(_read(folder / "report.qmd", known) + chapters)
    anchors = [
        name.partition("/")[2] for name in printed if name.startswith(("exhibits", "claims"))
    ]
    pieces["summary"] = summary.summary_section(study, findings, verdicts, anchors)
    pieces["index"] = appendices.index_section(drawn, anchors)
    for name, text in pieces.items():
        path = folder / "generated" / f"{name}.qmd"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8")
    title = escape_title(study.settings.report.title)
    (folder / "generated" / "title.json").write_text(json.dumps({"title": title}))
    (folder / "headlines.txt").write_text("\n".join(summary.headline_lines(findings)), "utf-8")
