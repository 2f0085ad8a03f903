"""Gathers the chapters and all that they include into one folder, ready for Quarto."""

import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from drivelab.analysis import published
from drivelab.analysis.phrases import grouped
from drivelab.fio.source import read_text
from drivelab.report import appendices, sections, summary
from drivelab.report.first_page import FirstPage, first_page
from drivelab.report.markdown import blocks, escape_title
from drivelab.report.missing import missing_section
from drivelab.report.notebook import chapter_text
from drivelab.report.outline import INCLUDE, in_pairs, without_empty_sections
from drivelab.report.specification import specifications_table
from drivelab.report.terminal import closing_summary
from drivelab.report.verdict import verdict_section
from drivelab.report.views import is_small
from drivelab.results.conclusions import Conclusions, SavedExhibit, exhibits_in
from drivelab.results.study import Study
from drivelab.runtime import shipped
from drivelab.runtime.environment import environment_file
from drivelab.runtime.errors import DrivelabError
from drivelab.settings.chapters import chosen_chapters
from drivelab.settings.messages import suggestion

_OF_A_COMPARISON = ("changes-watched", "changes-others", "changes-counts")
_APPENDICES = ("machines", "health", "settings", "jobs", "index")
_LOGOS = ("logo.svg", "logo.png", "logo.jpg")


def _copy_sources(folder: Path) -> None:
    """A file in the working folder's report/ replaces the shipped file of that name."""
    for sources in (shipped.ROOT / "report", Path("report")):
        for path in sources.rglob("[!.]*"):
            if path.is_file():
                (folder / path.relative_to(sources)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / path.relative_to(sources))


def _read(path: Path, known: Collection[str]) -> str:
    if not path.exists():
        return ""
    text = chapter_text(path) if path.suffix == ".ipynb" else read_text(path, [])
    if unknown := [name for name in INCLUDE.findall(text) if name not in known]:
        raise DrivelabError(
            f"{path.name} in report/ includes generated/{unknown[0]}.qmd, which drivelab does "
            "not make. Correct the name, or remove the line."
        )
    return text


def _retitled(study: Study, conclusions: Sequence[Conclusions]) -> list[Conclusions]:
    texts = study.settings.report.exhibits
    known = [*(drawn.id for drawn in exhibits_in(conclusions)), *_OF_A_COMPARISON]
    if unknown := [name for name in texts if name not in known]:
        raise DrivelabError(
            f"report.exhibits: `{unknown[0]}` is no exhibit; {suggestion(unknown[0], known)}"
        )

    def own(drawn: SavedExhibit) -> SavedExhibit:
        given = texts[drawn.id].model_dump(exclude_none=True) if drawn.id in texts else {}
        return replace(drawn, **given)

    return [replace(each, exhibits=list(map(own, each.exhibits))) for each in conclusions]


def _pieces(
    page: FirstPage, conclusions: Sequence[Conclusions], drawings: Path, *, has_appendix: bool
) -> tuple[dict[str, str], dict[str, bool]]:
    """What chapters may include, and whether each piece that depends on a run has data."""
    study = page.study
    of_runs = {
        "methods/changes": summary.changes_method(page),
        **{f"exhibits/{name}": "" for name in _OF_A_COMPARISON},
    }
    timeless = {
        f"reviews/{review['review']}": sections.citation(review)
        for _, review in published.table("reviews").iterrows()
    }
    for exhibit in exhibits_in(conclusions):
        kind = timeless if exhibit.is_background else of_runs
        of_runs.pop(f"exhibits/{exhibit.id}", None)
        kind[f"exhibits/{exhibit.id}"] = sections.exhibit_section(exhibit, study, drawings)
    for each in conclusions:
        if each.experiment:
            method = sections.method_section(study, each, has_appendix=has_appendix)
            of_runs[f"methods/{each.experiment}"] = method
    for name, verdicts in grouped((each.claim, each) for each in page.verdicts).items():
        of_runs[f"claims/{name}"] = sections.claim_section(study, verdicts)
    has_data = {name: bool(text) for name, text in of_runs.items()}
    # Another experiment's evidence does not by itself bring in a claim's chapter.
    has_data |= {f"claims/{name}": False for name in _claims_not_run(study, conclusions)}
    return of_runs | timeless, has_data


def _claims_not_run(study: Study, conclusions: Sequence[Conclusions]) -> set[str]:
    unused = [each for each in conclusions if not study.results(each.experiment)]
    return {one.claim for each in unused for one in each.verdicts if not one.is_evidence}


def _is_included(each: Conclusions, included: Collection[str]) -> bool:
    own = [f"exhibits/{drawn.id}" for drawn in each.exhibits if not drawn.is_background]
    return any(name in included for name in [f"methods/{each.experiment}", *own])


def _appendices(
    page: FirstPage, conclusions: Sequence[Conclusions], included: list[str], anchors: list[str]
) -> dict[str, str]:
    """A chapter that is left out leaves nothing here."""
    study = page.study
    kept = [each for each in conclusions if not each.experiment or _is_included(each, included)]
    wanted = [
        each.id
        for each in exhibits_in(conclusions)
        if (each.id in anchors if each.is_background else f"exhibits/{each.id}" in included)
    ]
    drives = specifications_table(study), summary.answers_of_others(page)
    index = appendices.index_section(exhibits_in(conclusions), anchors)
    return {
        "machines": appendices.machines_section(study),
        "health": blocks(*drives, appendices.health_section(study)),
        "settings": appendices.settings_section(study, kept, anchors),
        "jobs": appendices.jobs_section(study, [each.experiment for each in kept]),
        "index": blocks(index, missing_section(page, kept, wanted)),
    }


def _metadata(title: str) -> str:
    """Our layouts are named here, since a project may have an older copy of _quarto.yml."""
    html = {"title": escape_title(title), "css": ["generated/layout.css"]}
    typst = {"include-in-header": ["generated/layout.typ"]}
    return json.dumps({"format": {"html": html, "typst": typst}})


def _logo(folder: Path) -> str:
    name = next((name for name in _LOGOS if (folder / name).exists()), None)
    if not name:
        return ""
    return blocks(
        f'```{{=typst}}\n#image("{name}", height: 1.3cm)\n```',
        f'```{{=html}}\n<p><img class="logo" src="{name}" alt="Logo" height="56"></p>\n```',
    )


def assemble(
    study: Study, conclusions: Sequence[Conclusions], drawings: Path, folder: Path
) -> None:
    _copy_sources(folder)
    conclusions = _retitled(study, conclusions)
    page = first_page(study, conclusions)
    has_appendix = "settings" in INCLUDE.findall(read_text(folder / "report.qmd", []))
    pieces, has_data = _pieces(page, conclusions, drawings, has_appendix=has_appendix)
    files = [f"chapters/{name}" for name in chosen_chapters(study.settings.report.chapters)]
    sources = {
        name: _read(folder / name, {*pieces, *_APPENDICES, "summary"})
        for name in ["introduction.qmd", *files, "conclusion.qmd", "report.qmd"]
    }
    included = INCLUDE.findall("".join(sources.values()))
    own = {name: without_empty_sections(text, has_data).strip() for name, text in sources.items()}
    # Only what is printed can be linked to.
    anchors = [
        name.partition("/")[2]
        for name in INCLUDE.findall("".join(own.values()))
        if name.startswith(("exhibits", "claims")) and pieces[name]
    ]
    not_run = _claims_not_run(study, conclusions)
    verdicts = [each for each in page.verdicts if f"claims/{each.claim}" in included]
    page = replace(page, verdicts=[v for v in verdicts if v.is_decided or v.claim not in not_run])
    drawn = {f"exhibits/{each.id}": each for each in exhibits_in(conclusions)}
    small = [name for name, each in drawn.items() if is_small(each, study, drawings)]

    def chapter(text: str) -> str:
        shown = [drawn[name] for name in INCLUDE.findall(text) if name in drawn]
        return blocks(in_pairs(text, small, pieces), sections.article_section(study, shown))

    cited = dict.fromkeys(
        name.partition("/")[2] for name in included if name.startswith("reviews/")
    )
    unrepeated = blocks(*(sections.unrepeated_section(study, name) for name in cited))
    unrepeated = unrepeated and blocks("# Reviews that this run did not repeat", unrepeated)
    verdict = verdict_section(page, anchors, "In summary" if own["conclusion.qmd"] else "Verdict")
    chapters = blocks(
        *(chapter(own[name]) for name in files), unrepeated, verdict, own["conclusion.qmd"]
    )
    pieces |= _appendices(page, conclusions, included, anchors)
    has_data |= {name: bool(pieces[name]) for name in _APPENDICES}
    first = summary.summary_section(page, anchors, own["introduction.qmd"], drawings)
    pieces["summary"] = blocks(_logo(folder), first)
    texts = {f"generated/{name}.qmd": text for name, text in pieces.items()}
    texts["chapters.qmd"] = chapters
    texts["report.qmd"] = without_empty_sections(
        sources["report.qmd"], has_data | {"summary": True}
    )
    texts["generated/title.json"] = _metadata(study.settings.report.title)
    for name in ("layout.css", "layout.typ"):
        texts[f"generated/{name}"] = Path(__file__).with_name(name).read_text("utf-8")
    # For `drivelab export`.
    texts["generated/report.json"] = study.settings.report.model_dump_json()
    texts["generated/environment.yml"] = environment_file()
    texts["headlines.txt"] = closing_summary(first_page(study, conclusions))
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n", encoding="utf-8")
