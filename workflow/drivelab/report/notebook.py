"""A Jupyter notebook as the text of a chapter. Quarto runs its code again."""

import json
from pathlib import Path
from typing import Any

from drivelab.report.markdown import blocks, code_block
from drivelab.runtime.errors import DrivelabError


def _cell(cell: dict[str, Any]) -> str:
    source = "".join(cell["source"])
    if cell["cell_type"] == "code":
        return code_block(source, "python") if source.strip() else ""
    for name, pictures in cell.get("attachments", {}).items():
        for kind, data in pictures.items():
            source = source.replace(f"attachment:{name}", f"data:{kind};base64,{''.join(data)}")
    # A raw cell holds the notebook's own title and formats, which are not the report's.
    return source if cell["cell_type"] == "markdown" else ""


def chapter_text(path: Path) -> str:
    try:
        return blocks(*map(_cell, json.loads(path.read_bytes())["cells"]))
    except (ValueError, KeyError, TypeError):
        raise DrivelabError(
            f"{path.name} in report/chapters is not a whole notebook. Save it again in Jupyter, "
            "or remove it."
        ) from None
