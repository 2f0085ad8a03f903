"""docs/report.md and docs/notebooks.md: making the report one's own."""

from importlib.metadata import version

import nbformat
import pytest
from nbclient import NotebookClient

from journeys.user import User, simulated, words_in

pytestmark = pytest.mark.slow

# Between two dollar signs, matplotlib would read a formula, and this one is not valid.
LABEL = r"From $89 \to $99 or $^ $"
CHAPTER = """# Tails

```{python}
import matplotlib.pyplot as plt

import drivelab

drivelab.load().exhibit("depth-queue")
plt.loglog([0.01, 100], [0.01, 100])
plt.xlabel("My own axis")
plt.show()
```

![](mine.svg){fig-alt="Whole files"}
"""


def run_notebook(user, *cells):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": user.folder}}).execute()


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("writing"))
    settings = user.settings("docs/report.md", "title: Three budget SSDs")
    (drive,) = settings["drives"]
    del drive["folder"]
    drive |= {"simulated": "tlc", "label": LABEL}
    settings["drives"].append(simulated("qlc", "rival", experiments=["depth"]))
    settings["report"]["chapters"] += ["tails", "slope"]
    user.write("report/chapters/96-slope.ipynb", (user.folder / "notebooks/road.ipynb").read_text())
    user.write("report/chapters/95-tails.qmd", CHAPTER)
    user.configure(experiments=["depth", "road"], **settings)
    user.write("report/charts.mplstyle", "grid.color: abcdef\n")
    user.type("drivelab run --until collect")
    run_notebook(user, *(user.block("docs/notebooks.md", each) for each in ("import", "savefig")))
    user.write("report/introduction.qmd", "Why we tested.")
    user.write("report/conclusion.qmd", "# Conclusion\n\nBuy it.")
    user.type("drivelab run")
    return user


@pytest.mark.poppler
def test_the_settings_and_files_shape_both_reports(user):
    order = ["Three budget SSDs", "The test bench", "Why we tested."]
    order += ["My own axis", "Buy it."]
    for text in (user.html_text(), user.pdf_text()):
        assert sorted(order, key=text.index) == order
        assert "Warranty" in text
        assert "In summary" in text
        assert "Where the cheap drive falls behind" in text


def test_the_exhibits_can_be_published_elsewhere(user):
    (chart,) = set(user.table("exhibits").query("exhibit == 'depth-queue'")["file"])
    path = user.results / chart
    assert {"Where the cheap drive falls behind", LABEL} <= set(words_in(path))
    assert all(colour in path.read_text() for colour in ("#b0173a", "#abcdef"))
    assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.poppler
def test_a_chapters_own_figures_reach_the_pdf_with_readable_log_axes(user):
    text = user.pdf_text()
    assert "My own axis" in text
    assert "Writing whole files" in text
    assert "mathdefault" not in text


def test_an_exhibit_leaves_a_notebooks_own_figures_and_settings_alone(user):
    run_notebook(
        user,
        "import drivelab, matplotlib.pyplot as plt; plt.rcParams['grid.color'] = '#fedcba'",
        "ours = drivelab.load().exhibit('depth-queue').figures[0]",
        "plt.loglog([0.01, 100], [0.01, 100]); plt.title('$x^2$'); plt.savefig('own.svg')",
        "ours.axes[0].set(yscale='log', ylim=(0.01, 100)); ours.savefig('changed.svg')",
    )
    own, changed = user.folder / "own.svg", user.folder / "changed.svg"
    assert {"10−2", "x2"} <= set(words_in(own))
    assert {"10−2", LABEL} <= set(words_in(changed))
    assert ("#fedcba" in own.read_text(), "#abcdef" in changed.read_text()) == (True, True)
    # What the user did not set matches the report.
    assert "#0072b2" in own.read_text()


def test_a_new_title_remakes_only_the_html(user):
    kept = [user.results / "report.pdf", *user.results.glob("exhibits/*.svg")]
    before = [path.stat().st_mtime_ns for path in kept]
    settings = user.folder / "config/config.yaml"
    settings.write_text(settings.read_text().replace("Three budget", "Two budget"))
    user.type(user.command("docs/report.md", "results/report.html"))
    assert "Two budget SSDs" in user.html_text()
    assert [path.stat().st_mtime_ns for path in kept] == before


def test_the_manuals_own_rule_reads_a_tidy_table(user):
    user.write("rules/mine.smk", user.block("docs/architecture.md", "rule slowest"))
    user.type("drivelab run results/slowest.csv")
    slowest = user.table("slowest")["throughput_mb_s"]
    assert (len(slowest), slowest.is_monotonic_increasing) == (10, True)


@pytest.mark.poppler
def test_a_notebook_becomes_a_chapter(user):
    outliers = user.finding(
        "drive == 'this-disk' and metric == 'outliers' and condition == 'write'"
    )
    for text in (user.html_text(), user.pdf_text()):
        assert "How fast does it move real files?" in text
        assert f"{outliers:.0f} outliers among 224 files" in text


def test_the_appendix_names_what_made_the_report(user):
    text = user.html_text()
    for name in ("pandas", "scipy", "statsmodels", "Snakemake"):
        assert f"{name} {version(name)}" in text
    assert f"Quarto {user.type('quarto --version').strip()}" in text


def test_a_broken_notebook_is_named(tmp_path):
    user = User(tmp_path, drives=[simulated("tlc")], experiments=["sync"])
    user.write("report/chapters/mine.ipynb", '{"cells": [')
    assert "mine.ipynb in report/chapters is not a whole" in user.type("drivelab run", status=1)
