"""Runs the shipped notebooks, as Jupyter would."""

import os

import nbformat
from nbclient import NotebookClient

from project import ROOT

REVIEWS = ["compression", "consistency", "hybrid", "road", "trim"]
# `own-figure` writes into the project, so has a test of its own.
NAMES = sorted({path.stem for path in ROOT.glob("notebooks/*.ipynb")} - {"own-figure"})


def run_notebook(name, folder, first_cell=None):
    """What it prints. It must draw a figure, and give no warning."""
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4)
    if first_cell:
        notebook.cells.insert(0, nbformat.v4.new_code_cell(first_cell))
    NotebookClient(notebook, resources={"metadata": {"path": os.fspath(folder)}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Warning" not in printed
    return printed
