"""Which chapters the report has, and in what order."""

import re
from pathlib import Path

from drivelab.runtime import shipped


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
