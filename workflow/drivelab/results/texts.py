"""The report's chapters, and the fixed text in the YAML file beside each."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from drivelab.results.settings import ExhibitText, StudySettings
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.system.yaml_file import read_file
from drivelab.values.schema import Strict, explain


class ChapterExhibit(ExhibitText):
    article: str | None = None
    """What the article found. `{key}` stands for that row of data/published/values.csv."""


class ClaimText(Strict):
    statement: str = ""
    effect: str = "Its effect is {}."
    """A sentence, in which `{}` stands for the ratio that is judged."""
    holds: str = ""
    fails: str = ""
    """`holds` and `fails` are each a sentence about one drive, which they call "it"."""


class Texts(Strict):
    tests: dict[str, str] = {}
    """The name by which readers know each experiment."""
    exhibits: dict[str, ChapterExhibit] = {}
    claims: dict[str, ClaimText] = {}

    def test(self, experiment: str) -> str:
        return self.tests.get(experiment, experiment)

    def exhibit(self, name: str) -> ChapterExhibit:
        return self.exhibits.get(name, ChapterExhibit())

    def title(self, exhibit: str) -> str:
        return self.exhibit(exhibit).title or exhibit

    def claim(self, name: str) -> ClaimText:
        return self.claims.get(name, ClaimText(statement=name))


@cache
def _read(path: Path, _content: bytes) -> dict[str, Any]:
    """Read a file of texts. `_content` is the cache's key, so a changed file is read again."""
    try:
        return Texts.model_validate(read_file(path)).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise DrivelabError(f"{path}: {'; '.join(explain(error, Texts))}") from None


def _laid_over(old: Any, new: Any) -> Any:
    if isinstance(old, dict):
        return old | {key: _laid_over(old.get(key), value) for key, value in new.items()}
    return new


def read_texts(settings: StudySettings, home: Path = Path()) -> Texts:
    """Each text is that of the settings, or else of the project's chapters, or else ours."""
    texts: dict[str, Any] = {}
    for folder in dict.fromkeys((shipped.ROOT, home.absolute())):
        for path in sorted(folder.glob("report/chapters/[!.]*.yaml")):
            texts = _laid_over(texts, _read(path, path.read_bytes()))
    given = settings.report.model_dump(include={"exhibits"}, exclude_none=True)
    return Texts.model_validate(_laid_over(texts, given))


def known_chapters() -> dict[str, str]:
    """File names, in order, by the names that settings use: `road` for 40-road.qmd."""
    folders = (shipped.ROOT / "report" / "chapters", Path("report/chapters"))
    paths = (path for folder in folders for path in folder.glob("[!.]*"))
    files = sorted({path.name for path in paths if path.suffix in (".qmd", ".ipynb")})
    short = [re.sub(r"^\d+-", "", Path(file).stem) for file in files]
    names: dict[str, str] = {}
    for name, file in zip(short, files, strict=True):
        own = name if short.count(name) == 1 else Path(file).stem
        names[file if own in names else own] = file
    return names


def chosen_chapters(names: list[str] | None) -> list[str]:
    known = known_chapters()
    return [known[name] for name in dict.fromkeys(known if names is None else names)]
