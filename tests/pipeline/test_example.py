"""The recorded example. It is also the proof that stored data of format 1 keeps opening."""

import filecmp
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest

import drivelab
from drivelab.commands import main as cli
from drivelab.experiments import catalogue, experiment_behind
from drivelab.results.tables import COLUMNS, KEYS
from notebooks import NAMES, run_notebook
from printed_intervals import impossible_intervals
from project import ROOT, Project

pytestmark = pytest.mark.slow

CLASSIC = """
    air-drives air-write-path air-amplification air-amplification-curve air-random-read
    air-random-write air-sequential-read air-sequential-write air-copy air-encrypted-random
    air-encrypted-sequential air-repeated-random air-recovery neutron-full-log neutron-steady-log
    neutron-steady-linear neutron-trim trim-drive-specs trim-system trim-large-file
    trim-small-blocks trim-free-space road-read-fit road-write-fit road-speed-by-size
    road-speed-by-time road-rates fusion-options fusion-spare-area fusion-fill fusion-members
    fusion-full-span fusion-hot-span fusion-granularity fusion-write-buffer fusion-copy
    fusion-export fusion-launch fusion-choice
"""
EXAMPLE = ("--configfile", ROOT / "config" / "example.yaml")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("example"))
    assert "Warning" not in project.run(*EXAMPLE)
    return project


@pytest.fixture
def results(project):
    return project.folder / "results"


def test_it_shows_all_39_exhibits_without_measuring(project, results):
    shown = set(project.table("exhibits").query("status == 'shown'")["exhibit"])
    assert set(CLASSIC.split()) <= shown
    assert {"depth", "sustained", "pts"} <= {name.split("-")[0] for name in shown}
    page = (results / "report.html").read_text()
    assert [name for name in shown if f'id="{name}"' not in page] == []
    assert project.fio_launches() == 0
    assert not (project.folder / "data").exists()


def test_every_emulated_drive_gets_its_true_verdicts(results):
    assert cli.main(["validate", str(results / "verdicts.csv")]) == 0


def test_it_is_small_and_names_no_machine():
    files = [path for path in (ROOT / "data" / "example").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 5_000_000
    records = "".join(path.read_text() for path in files if path.suffix == ".json")
    hosts = {json.loads(p.read_text())["host"]["name"] for p in files if p.name == "manifest.json"}
    assert hosts == {"example"}
    assert not re.search(r'"/(home|root|Users|work)/', records)


def test_another_folder_gives_the_same_bytes(results, tmp_path):
    other = Project(tmp_path / "some where else")
    other.run("results/report.html", "results/findings.csv", *EXAMPLE)
    names = [path.relative_to(results) for path in results.rglob("*.csv")]
    same = filecmp.cmpfiles(results, other.folder / "results", [*names, "report.html"], False)
    assert same[1:] == ([], [])


@pytest.mark.browser
def test_the_page_works_offline_and_on_a_phone(results):
    from playwright.sync_api import sync_playwright

    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True).new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda r: r.url.startswith("http") and faults.append(r.url))
        page.goto((results / "report.html").as_uri())
        tabsets = page.locator(".panel-tabset")
        assert tabsets.count() >= 7
        for tabset in tabsets.all():
            tab = tabset.locator(".nav-link").last
            pane = page.locator(tab.get_attribute("data-bs-target"))
            assert not pane.is_visible()
            tab.click()
            assert pane.is_visible()
        faults += page.evaluate(
            """() => [
                ...[...document.images].filter(i => !i.naturalWidth || !i.alt).map(i => i.alt),
                ...[...document.querySelectorAll('a[href^="#"]')].map(a => a.hash.slice(1))
                    .filter(id => id && !document.getElementById(decodeURIComponent(id))),
            ]"""
        )
        text = page.locator("main").inner_text()
        assert page.locator("#TOC a").count() > 39
        page.set_viewport_size({"width": 390, "height": 800})
        # Charts that can be zoomed take a moment to follow the window.
        page.wait_for_function("document.documentElement.scrollWidth <= 390")
    assert faults == []
    assert not re.findall(r"\bnan\b|\binf\b|\bNone\b(?! of the| was dropped)|\?@|:::|\{\{<", text)


@pytest.mark.poppler
def test_no_word_leaves_the_printed_page(results):
    command = ["pdftotext", "-bbox", results / "report.pdf", "-"]
    boxes = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    words = re.findall(r'xMax="([\d.]+)" yMax="([\d.]+)">([^<]*)', boxes)
    assert len(words) > 5000
    # A4 less the margins, in points, plus a descender. The page number lies in the bottom margin.
    assert [w for x, y, w in words if float(x) > 548 or (float(y) > 798 and not w.isdigit())] == []


def test_the_api_gives_the_reports_own_numbers(project):
    ours = drivelab.load("road", folder=project.folder).findings
    reported = project.table("findings").query("experiment == 'road'")
    assert ours["value"].tolist() == pytest.approx(reported["value"].tolist())


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_agrees_with_the_report(name, project):
    assert "the example's" not in run_notebook(name, project.folder)


def test_a_notebook_says_when_it_falls_back_on_the_example(tmp_path):
    printed = run_notebook("hybrid", tmp_path)
    assert "You have no results of `hybrid` yet" in printed
    assert "hybrid (emulated, from the example)" in printed


def test_the_manual_lists_every_tag():
    page = (ROOT / "docs/data-format.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \|", page[page.index("### Tags") :], re.MULTILINE)
    listed = {(name, tag) for tag, names in rows for name in re.findall("`(.+?)`", names)}
    declared = {(name, tag) for name, each in catalogue().items() for tag in each.tags}
    assert listed == {(name, tag) for name, tag in declared if tag != "round"}


def test_every_column_of_its_tables_is_declared(project):
    for path in (project.folder / "results" / "tidy").glob("*/*/*/*.parquet"):
        declared = {*KEYS, *COLUMNS[path.stem], *experiment_behind(path.parent.name).tags}
        assert set(pd.read_parquet(path)) <= declared, path


def test_its_causes_are_the_true_ones_and_its_intervals_positive(project):
    findings = project.table("findings")
    named = findings[findings["metric"].isin(["cache-size", "throttling-temperature"])]
    assert dict(zip(named["drive"], named["metric"], strict=True)) == {
        "slc-cache": "cache-size",
        "throttling": "throttling-temperature",
    }
    timed = findings[findings["unit"].isin(["MB/s", "IOPS", "µs", "s", "ratio"])]
    assert timed.query("low <= 0 or low == high").empty


def test_no_interval_is_negative_or_spans_tenfold(results):
    assert impossible_intervals(results) == []
