"""Draws every exhibit to files, and records what became of each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from drivelab.analysis.exhibit import Background, Content, Exhibit
from drivelab.background import BACKGROUND
from drivelab.charts.style import save, stamp
from drivelab.csv_output import write_csv
from drivelab.experiments import catalogue, part
from drivelab.report import markdown
from drivelab.schema import Record
from drivelab.study.model import Study, Subject

FOLDER = "exhibits"
COLUMNS = ["exhibit", "drive", "run", "status", "basis", "file", "data", "reason"]


class Outcome(Record):
    """A row of exhibits.csv, with the title of its drive."""

    drive: str = ""
    run: str = ""
    title: str = ""
    basis: str
    file: str = ""
    reason: str = ""


class Drawn(Record):
    id: str
    title: str
    caption: str
    views: list[tuple[str, str]] = []
    """Tab name and file."""
    remarks: list[str] = []
    article: str = ""
    outcomes: list[Outcome]


DRAWN = TypeAdapter(list[Drawn])


def all_exhibits() -> list[tuple[str, Exhibit | Background]]:
    """Each with the experiment that it needs, if any."""
    return [
        *(("", exhibit) for exhibit in BACKGROUND),
        *((name, exhibit) for name in catalogue() for exhibit in part(name, "exhibits").EXHIBITS),
    ]


def draw(study: Study, experiment: str, exhibit: Exhibit | Background, results: Path) -> Drawn:
    content: Content | None
    if isinstance(exhibit, Background):
        missing = {each: why for each in study.subjects if (why := exhibit.obstacle(each))}
        shown = [each for each in study.subjects if exhibit.of_drives and each not in missing]
        content = exhibit.draw(study)
    else:
        missing = {subject: subject.why_missing(experiment) for subject in study.subjects}
        obstacles = {trial: exhibit.obstacle(trial) for trial in study.trials(experiment)}
        trials = [trial for trial, reason in obstacles.items() if not reason]
        shown = list(dict.fromkeys(trial.subject for trial in trials))
        missing |= {trial.subject: reason for trial, reason in obstacles.items() if reason}
        content = exhibit.draw(trials) if trials else None
    files = list(_save(exhibit.id, content, shown, results)) if content else []
    outcomes = []
    for subject in study.subjects:
        whose = {**subject.keys, "title": subject.title}
        if content and subject in shown:
            own = (
                f for f, view in zip(files, content.views, strict=True) if view.subject is subject
            )
            outcomes.append(Outcome(**whose, file=next(own, files[0])))
        elif subject in missing:
            outcomes.append(Outcome(**whose, reason=missing[subject]))
    if content and not shown:
        outcomes.append(Outcome(basis=content.also[0], file=files[0]))
    drawn = Drawn(id=exhibit.id, title=exhibit.title, caption=exhibit.caption, outcomes=outcomes)
    if not content:
        return drawn
    views = [(view.tab, file) for view, file in zip(content.views, files, strict=True)]
    told = {"views": views, "remarks": list(content.remarks), "article": content.article}
    return drawn.model_copy(update=told)


def _save(name: str, content: Content, shown: Sequence[Subject], results: Path) -> Iterator[str]:
    write_csv(content.data, results / FOLDER / f"{name}.csv")
    for number, view in enumerate(content.views, 1):
        stem = f"{FOLDER}/{name}" + (f"-{number}" if len(content.views) > 1 else "")
        if isinstance(view.body, pd.DataFrame):
            (results / f"{stem}.md").write_text(markdown.table(view.body) + "\n", encoding="utf-8")
            yield f"{stem}.md"
        else:
            subjects = [view.subject] if view.subject else shown
            also = content.also if view.also is None else view.also
            stamp(view.body, [*(subject.basis for subject in subjects), *also])
            save(view.body, results / f"{stem}.svg")
            yield f"{stem}.svg"


def exhibits_table(drawn: Sequence[Drawn]) -> pd.DataFrame:
    rows = [
        outcome.model_dump()
        | {"exhibit": each.id, "status": "shown" if outcome.file else "unavailable"}
        | {"data": f"{FOLDER}/{each.id}.csv" if outcome.file else ""}
        for each in drawn
        for outcome in each.outcomes
    ]
    return pd.DataFrame(rows, columns=COLUMNS)
