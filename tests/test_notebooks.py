"""The shipped notebooks as files. The pipeline's tests run them."""

import nbformat
import pytest

from notebooks import NAMES
from project import ROOT


@pytest.mark.parametrize("name", NAMES)
def test_it_holds_no_output_and_starts_from_the_reports_figure(name):
    cells = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4).cells
    assert not any(cell.get("outputs") for cell in cells)
    assert ".exhibit(" in "".join(cell.source for cell in cells[:4])


def test_the_manual_shows_todays_notebook():
    page = (ROOT / "docs/finished-notebook/road.md").read_text()
    cells = nbformat.read(ROOT / "notebooks/road.ipynb", 4).cells
    assert [cell.source for cell in cells if cell.source.rstrip(";") not in page] == []
