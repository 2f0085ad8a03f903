"""Gathers the chapters and all that they include into one folder, ready for Quarto."""

import json
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from drivelab.analysis import published
from drivelab.analysis.phrases import grouped
from drivelab.fio.source import read_text
from drivelab.report import appendices, sections, summary
from drivelab.report.appendices import missing_section
from drivelab.report.chapters import INCLUDE, chapter_text, without_empty_sections
from drivelab.report.first_page import FirstPage, closing_summary, first_page
from drivelab.report.markdown import blocks, escape_title, raw
from drivelab.report.summary import specifications_table
from drivelab.report.verdict import claim_section, verdict_section
from drivelab.results.conclusions import ClaimVerdict, Conclusions, exhibits_in
from drivelab.results.study import Study
from drivelab.results.texts import chosen_chapters
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.system.versions import environment_file
from drivelab.values.schema import suggestion

_OF_A_COMPARISON = ("changes-watched", "changes-others", "changes-counts")
_APPENDICES = ("machines", "health", "settings", "jobs", "index")
_ANCHOR = re.compile(r"^::: \{\.(?:exhibit|claim) #([\w-]+)", re.MULTILINE)
_LOGOS = ("logo.svg", "logo.png", "logo.jpg")


def _copy_sources(folder: Path) -> None:
    """A file in the working folder's report/ replaces the shipped file of that name."""
    for sources in (shipped.ROOT / "report", Path("report")):
        for path in sources.rglob("[!.]*"):
            if path.is_file():
                (folder / path.relative_to(sources)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / path.relative_to(sources))


def _read(path: Path) -> str:
    if not path.exists():
        return ""
    return chapter_text(path) if path.suffix == ".ipynb" else read_text(path, [])


def _check_includes(sources: Mapping[str, str], known: Collection[str]) -> None:
    for file, text in sources.items():
        if unknown := [name for name in INCLUDE.findall(text) if name not in known]:
            raise DrivelabError(
                f"{Path(file).name} in report/ includes generated/{unknown[0]}.qmd, which drivelab "
                "does not make. Correct the name, or remove the line."
            )


def _check_exhibit_names(study: Study, conclusions: Sequence[Conclusions]) -> None:
    known = [*(drawn.id for drawn in exhibits_in(conclusions)), *_OF_A_COMPARISON]
    if unknown := [name for name in study.settings.report.exhibits if name not in known]:
        raise DrivelabError(
            f"report.exhibits: `{unknown[0]}` is no exhibit; {suggestion(unknown[0], known)}"
        )


def _pieces(
    page: FirstPage, conclusions: Sequence[Conclusions], included: Collection[str], drawings: Path
) -> tuple[dict[str, str], dict[str, bool]]:
    """What chapters may include, and whether each piece that depends on a run has data."""
    study, has_appendix = page.study, "settings" in included
    of_runs = {
        "methods/changes": summary.changes_method(page),
        **{f"exhibits/{name}": "" for name in _OF_A_COMPARISON},
        **{f"claims/{one.claim}": "" for each in conclusions for one in each.verdicts},
    }
    timeless = {
        f"reviews/{review['review']}": sections.citation(review)
        for _, review in published.table("reviews").iterrows()
    }
    # A verdict stands with its chart. Where that is not printed, it stands at its own line.
    printed = {e.id for e in exhibits_in(conclusions) if e.views and f"exhibits/{e.id}" in included}
    places = grouped(((v.exhibit if v.exhibit in printed else "", v.claim), v) for v in page.tested)
    for (exhibit, claim), verdicts in places.items():
        if not exhibit:
            of_runs[f"claims/{claim}"] = claim_section(page, verdicts, None)
    for each in conclusions:
        name = "changes" if each.changes else each.experiment
        if each.experiment:
            section = sections.method_section(study, each, has_appendix=has_appendix)
            of_runs[f"methods/{name}"] = section
        has_method = of_runs.get(f"methods/{name}") and f"methods/{name}" in included
        for drawn in each.exhibits:
            own = (claim_section(page, v, drawn) for key, v in places.items() if key[0] == drawn.id)
            method = f"method-{name}" if has_method else ""
            of_runs.pop(f"exhibits/{drawn.id}", None)
            kind = timeless if drawn.is_background else of_runs
            text = sections.exhibit_section(page, drawn, blocks(*own), method, drawings)
            kind[f"exhibits/{drawn.id}"] = text
    return of_runs | timeless, {name: bool(text) for name, text in of_runs.items()}


def _shown_verdicts(
    page: FirstPage, conclusions: Sequence[Conclusions], included: Collection[str]
) -> list[ClaimVerdict]:
    """The verdicts that chapters include. A skipped test's show only if another decided them."""
    unused = [each for each in conclusions if not page.study.results(each.experiment)]
    not_run = {one.claim for each in unused for one in each.verdicts if not one.is_evidence}
    wanted = (each for each in page.verdicts if f"claims/{each.claim}" in included)
    return [each for each in wanted if each.is_decided or each.claim not in not_run]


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
    printed = [name for name in anchors if f"exhibits/{name}" in included]
    return {
        "machines": appendices.machines_section(study),
        "health": blocks(*drives, appendices.health_section(study)),
        "settings": appendices.settings_section(page, kept),
        "jobs": appendices.jobs_section(study, [each.experiment for each in kept]),
        "index": blocks(
            appendices.index_section(page, printed), missing_section(page, kept, wanted)
        ),
    }


def _metadata(title: str) -> str:
    """Our layouts are named here, since a project may have an older copy of _quarto.yml."""
    html = {"title": escape_title(title), "css": ["generated/layout.css"]}
    typst = {"include-in-header": ["generated/layout.typ"]}
    return json.dumps({"format": {"html": html, "typst": typst}})


def _logo(folder: Path) -> str:
    for name in (name for name in _LOGOS if (folder / name).exists()):
        tag = f'<p><img class="logo" src="{name}" alt="Logo" height="56"></p>'
        return blocks(raw("typst", f'#image("{name}", height: 1.3cm)'), raw("html", tag))
    return ""


def assemble(
    study: Study, conclusions: Sequence[Conclusions], drawings: Path, folder: Path
) -> None:
    _copy_sources(folder)
    _check_exhibit_names(study, conclusions)
    whole = first_page(study, conclusions)
    files = [f"chapters/{name}" for name in chosen_chapters(study.settings.report.chapters)]
    names = ["introduction.qmd", *files, "conclusion.qmd", "report.qmd"]
    sources = {name: _read(folder / name) for name in names}
    included = INCLUDE.findall("".join(sources.values()))
    page = replace(whole, verdicts=_shown_verdicts(whole, conclusions, included))
    pieces, has_data = _pieces(page, conclusions, included, drawings)
    _check_includes(sources, {*pieces, *_APPENDICES, "summary"})
    own = {name: without_empty_sections(text, has_data).strip() for name, text in sources.items()}
    # Only what is printed can be linked to.
    printed = "\n".join(pieces.get(name, "") for name in INCLUDE.findall("".join(own.values())))
    anchors = list(dict.fromkeys(_ANCHOR.findall(printed)))
    drawn = {f"exhibits/{each.id}": each for each in exhibits_in(conclusions)}

    def chapter(text: str) -> str:
        shown = [drawn[name] for name in INCLUDE.findall(text) if name in drawn]
        return blocks(text, sections.article_section(study, shown))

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
    texts["headlines.txt"] = closing_summary(whole)
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n", encoding="utf-8")
