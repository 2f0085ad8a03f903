"""What the report holds, on made-up and recorded runs. Quarto runs only where it must."""

import base64
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from drivelab.analysis.exhibit import Exhibit
from drivelab.analysis.forms import Bars
from drivelab.analysis.gallery import prepare
from drivelab.analysis.metrics import IOPS
from drivelab.analysis.phrases import basis_line
from drivelab.charts.bars import BarChart, BarPanel, Group
from drivelab.charts.style import PALETTE, wrap
from drivelab.experiments import catalogue
from drivelab.experiments.analyses import analysis_of, conclude
from drivelab.experiments.depth.analysis import findings as depth_findings
from drivelab.report.appendices import jobs_section
from drivelab.report.background import BACKGROUND
from drivelab.report.chapters import without_empty_sections
from drivelab.report.first_page import first_page
from drivelab.report.markdown import escape
from drivelab.report.ranking import places, price_for_a_gb, ranking
from drivelab.results.study import Study
from drivelab.results.texts import Texts, read_texts
from drivelab.settings.model import Settings
from drivelab.stats.intervals import Estimate
from drivelab.system.errors import DrivelabError
from drivelab.values.words import names
from made_up import depth_run
from project import ROOT
from reporting import Report
from rig import exhibits_of, study_of


def drives(speeds, report=None, **each):
    listed = [{"name": name, "folder": "unused"} | each for name in speeds]
    runs = {name: [depth_run(read=speed, drive=name)] for name, speed in speeds.items()}
    return Study(Settings(drives=listed, report=report or {}), runs)


def recorded(folder, experiments, *names):
    listed = [{"name": name, "folder": "unused"} for name in names]
    stored = str(ROOT / "data/example")
    return study_of(folder, stored=stored, drives=listed, experiments=experiments)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    study = drives({"slow": 0.5, "fast": 1, "close": 0.97}, spec={"price": "$80"})
    return Report(study, tmp_path_factory.mktemp("three"))


def test_drives_are_ranked_with_ties_and_prices(three):
    assert "| Test | fast | close | slow |" in three.first_page
    ranks = "**56,600** (=1st) | **54,900** (=1st) | 28,300 (3rd)"
    assert f"Random read, 4 KiB, depth 32 (IOPS) | {ranks}" in three.first_page
    assert re.search(r"Random read latency, 4 KiB, depth 1 .* 200 \(3rd\)", three.text)
    assert "Price for a GB | $0.0800" in three.first_page


def test_only_what_was_run_has_a_chapter_and_the_rest_is_listed_once(three):
    chapters = re.findall(r"^# (.*)", three.text, re.MULTILINE)
    assert chapters == ["Queue depth and tail latency", "Verdict", "Appendices"]
    body, missing = three.text.split("## Not in this report")
    assert ("Not run" in body, missing.count("Not run"), "`road`" in missing) == (False, 1, True)
    assert ("Speed against workers" in body, "Speed against workers" in missing) == (False, True)
    assert re.search(r"\| slow \| .*Capacity: 1 TB; Price: \$80 \|", body)


@pytest.mark.poppler
def test_three_sweeps_make_a_short_report(three):
    command = ["pdftotext", "-layout", three.render("pdf"), "-"]
    pages = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\f")
    assert len(pages) <= 8
    for words in ("Random read", "Random write", "Random read latency"):
        assert words in pages[0]


def test_only_narrow_intervals_tie():
    figures = [Estimate(100, 99, 101, 9), Estimate(96, 95, 97, 9), Estimate(90, 70, 115, 9)]
    figures.append(Estimate(95, 93, 97, 9))
    found = [(each.rank, each.is_tied) for each in places(figures, 1, 0.05)]
    assert found == [(1, False), (2, True), (4, False), (2, True)]


@pytest.mark.parametrize(
    ("price", "expected"),
    [("$1,299", "$1.30"), ("129,99 €", "0.130 €"), ("1.299,50 kr", "1.30 kr"), ("2 for $90", None)],
)
def test_prices_as_people_write_them(price, expected):
    assert price_for_a_gb(drives({"d": 1}, spec={"price": price}).drive_runs[0]) == expected


def test_the_first_page_of_one_drive(tmp_path):
    report = Report(recorded(tmp_path, ["consistency", "road"], "this-disk"), tmp_path)
    for text in (report.first_page, report.terminal):
        assert ("depth 32" in text, "Not tested" in text) == (True, False)
        assert not re.search(r"(Steady|Sustained) random", text)
    assert re.search(r"Whole-file read, 1 MiB, depth 1 .*within-run", report.terminal)
    assert re.search(r"Whole-file read, 1 MiB, depth 1 .* to [\d,]+ †", report.first_page)
    claim = report.piece("generated/exhibits/road-write-fit.qmd")
    assert re.search(r"\[inconclusive\]\S+ .* Files this small are ruled by fixed costs.\n", claim)
    assert "times as fast" not in claim
    assert ("# TRIM" in report.text, "840 Pro" in report.text) == (False, False)
    assert "AMD EPYC, 2 cores" in report.text
    assert "| Span | 512 MiB |\n| Spare percents | 25 |\n| Time | 12 s |" in report.text
    assert re.search(r"Read rate \| M1 MacBook Pro.* \| 2,900 MB/s \| 773 MB/s", report.text)


def test_headlines_are_not_said_twice(tmp_path):
    def titles(*experiments):
        study = recorded(tmp_path, list(experiments), "this-disk")
        found = [conclude(study, name) for name in experiments]
        return [each.title for each in first_page(study, found).headlines]

    assert "Random read, 4 KiB, depth 3" in titles("patterns")
    assert "Random read, 4 KiB, depth 32" in set(titles("depth")) & set(titles("rated"))
    assert titles("rated", "patterns", "depth") == titles("rated")


def test_two_versions_of_a_job_file_say_where_they_ran(tmp_path):
    text = jobs_section(recorded(tmp_path, ["sync", "patterns"], "this-disk"), ["sync", "patterns"])
    assert re.findall(r"\.fio.*as run in (\w+)", text) == ["patterns", "sync"]


def test_what_is_missing_is_listed_although_no_other_appendix_has_data(tmp_path):
    runs = {"d": [depth_run(scale=None)]}
    study = Study(Settings(drives=[{"name": "d", "imported": "unused"}]), runs)
    text = Report(study, tmp_path).text
    assert ("## Job files" in text, "## Not in this report" in text) == (False, True)


def test_logs_of_several_drives_share_a_chart_that_gives_the_basis_once(tmp_path):
    study = recorded(tmp_path, ["consistency"], "this-disk", "bursty", "plain")
    exhibits_of(study, "consistency", tmp_path)
    svg = (tmp_path / "exhibits/consistency-together.svg").read_text()
    assert {"this-disk", "bursty", "plain"} <= set(re.findall(r">([^<]+)</text>", svg))
    assert basis_line(study.drive_runs) == "Basis: measured (this-disk), otherwise emulated"
    assert svg.count("emulated") == 1


def test_forty_bars_are_split_on_one_scale():
    bars = [
        {"read": Estimate.around(n, 1, 3), "write": Estimate.around(n, 1, 3)} for n in range(40)
    ]
    chart = BarChart([BarPanel([Group(f"d{n}", "red", own) for n, own in enumerate(bars)], "MB/s")])
    parts = [part.figure() for part in chart.on_scale_of([chart]).parts()]
    labels = [tick.get_text() for part in parts for tick in part.axes[0].get_yticklabels()]
    assert labels == [f"d{n}" for n in range(40)]
    assert max(part.get_figheight() for part in parts) < 8
    assert len({part.axes[0].get_xlim() for part in parts}) == 1


def test_no_chart_has_two_lines_of_one_colour(tmp_path):
    study = drives({f"d{n}": 1 + n for n in range(14)})
    files = [view.file for view in exhibits_of(study, "depth", tmp_path)["depth-load"].views]
    names = [re.findall(r">(d\d+)</text>", (tmp_path / file).read_text()) for file in files]
    assert [len(own) for own in names] == [7] * 2


def test_joined_and_right_to_left_text_stays_whole():
    family, persian = "👩\u200d👩\u200d👧", "می\u200cشود"
    assert escape(f"{family} {persian}") == f"{family} {persian}"
    assert wrap(family * 3, 4).split("\n") == [family] * 3
    title = drives({"d": 1}, label=persian).drive_runs[0].title
    assert (escape(title), wrap(title, 30)) == (f"\u2067{persian}\u2069", f"\u202b{persian}\u202c")


def test_five_colours_differ_to_colour_blind_readers_too():
    # Viénot, Brettel and Mollon's matrices for protanopia and deuteranopia.
    protan = [[0.1124, 0.8876, 0], [0.1124, 0.8876, 0], [0.004, -0.004, 1]]
    deutan = [[0.2928, 0.7072, 0], [0.2928, 0.7072, 0], [-0.0223, 0.0223, 1]]
    linear = np.array([to_rgb(colour) for colour in PALETTE[:5]]) ** 2.2
    for matrix in (np.eye(3), protan, deutan):
        seen = np.clip(linear @ np.transpose(matrix), 0, 1) ** (1 / 2.2)
        assert min(np.linalg.norm(seen[a] - seen[b]) for a in range(5) for b in range(a)) > 0.25


def test_a_section_is_never_cut_inside_code_or_a_div():
    gone = "{{< include generated/gone.qmd >}}\n"
    own = "## Mine\n\n```{python}\n# a comment\n```\n\n::: {.note}\n## Inner\n:::\n\n"
    assert without_empty_sections(f"{own}## Empty\n\n{gone}", {"gone": False}) == own
    assert without_empty_sections(f"{own}{gone}", {"gone": False}) == ""


def test_the_authors_hand(tmp_path):
    own = tmp_path / "report"
    (own / "chapters").mkdir(parents=True)
    (own / "introduction.qmd").write_text("Why we tested.")
    (own / "conclusion.qmd").write_text("# Our verdict\n\nBuy it.")
    (own / "chapters/99-mine.qmd").write_text("# Mine\n\nWords.")
    (own / "charts.mplstyle").write_bytes(b'\xef\xbb\xbfgrid.color: "#abcdef" # pale\r\n')
    (own / "logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"/>')
    texts = {"depth-queue": {"title": "Deeper *is* faster", "caption": "See {{< env HOME >}}"}}
    settings = {"chapters": ["mine", "depth"], "exhibits": texts, "figures": ["svg", "png"]}
    report = Report(drives({"d": 1}, settings | {"colours": {"d": "#123456"}}), tmp_path)
    svg = (report.exhibits / "depth-queue.svg").read_text()
    assert ("#abcdef" in svg, "#123456" in svg, ">Deeper *is* faster</text>" in svg) == (True,) * 3
    assert (report.exhibits / "depth-queue.png").read_bytes().startswith(b"\x89PNG")
    page = report.render("html").read_text()
    page = page[page.index("<main") :]
    order = ['alt="Logo"', "Why we tested.", "Headline", "Words."]
    order += ["See {{&lt; env HOME &gt;}}", "Buy it.", "Appendices"]
    assert sorted(order, key=page.index) == order
    assert 'src="logo.svg"' not in page
    charts = map(base64.b64decode, re.findall(r'svg\+xml;base64,([^"]+)', page))
    assert any(b"@font-face" in chart and b"Queue depth" in chart for chart in charts)


def test_a_review_of_one_drive_among_rivals(tmp_path):
    about = {"subject": "b", "author": "*Me* {{< env HOME >}}", "subtitle": "Why", "date": "May"}
    rows = {"Warranty": "5 years", "DRAM": False}
    report = Report(drives({"a": 1, "b": 0.5, "c": 0.25}, about, spec={"rows": rows}), tmp_path)
    for text in ("*Me* {{< env HOME >}} · May", "Why", "Warranty", "**5 years**", "**no**"):
        assert text in report.first_page
    assert "Of 3 drives, b shares the lead in random writes" in report.text
    svg = (report.exhibits / "overview.svg").read_text()
    assert (svg.count(PALETTE[0].lower()), svg.count("#7b8592")) == (4, 8)
    measured = [
        each for one in report.conclusions for each in one.exhibits if not each.is_background
    ]
    told = [text for each in measured for view in each.views for text in view.sentences]
    assert any("b is 2nd of 3, and a is 2.0 times faster than it" in text for text in told)


def test_a_drive_that_is_level_with_the_rest_is_not_called_last(tmp_path):
    report = Report(drives({"a": 1, "b": 0.499, "c": 0.5}, {"subject": "b"}), tmp_path)
    assert "b is joint 2nd of 3" in report.text
    assert "b is last" not in report.text


def test_models_are_ranked_apart_from_real_drives():
    runs = {name: [depth_run(read=n + 1, drive=name)] for n, name in enumerate("abc")}
    facts = runs["c"][0].record.facts.model_copy(update={"basis": "modelled"})
    runs["c"] = [
        replace(runs["c"][0], record=runs["c"][0].record.model_copy(update={"facts": facts}))
    ]
    study = Study(Settings(drives=[{"name": name, "folder": "unused"} for name in runs]), runs)
    page = first_page(study, [conclude(study, "depth")])
    text = ranking(study.latest, page.headlines, page.texts)
    assert re.findall(r"^\| Test \| (.*) \|", text, re.MULTILINE) == ["b | a", "c"]


def test_labels_with_commas_stay_apart_in_a_list():
    assert names(["Air, SandForce", "840 Pro"]) == "“Air, SandForce” and “840 Pro”"
    assert names(["TLC", "QLC"]) == "TLC and QLC"


def test_panels_keep_one_order_and_one_scale(tmp_path):
    runs = {name: [depth_run(read=n, write=3 - n, drive=name)] for n, name in ((1, "a"), (2, "b"))}
    study = Study(Settings(drives=[{"name": name, "folder": "unused"} for name in runs]), runs)
    form = Bars(depth_findings.where(IOPS, depth=32), panels="read_percent")
    exhibit = Exhibit("bars", form)
    (view,) = prepare(study, "depth", exhibit, Texts()).content.views
    writes, reads = view.body.panels
    assert [each.title for each in writes.groups] == [each.title for each in reads.groups]
    left, right = view.body.figure().axes
    assert left.get_xlim() == right.get_xlim()


def test_no_interval_is_described_where_none_is_drawn(three):
    assert "interval" not in (three.exhibits / "depth-queue.svg").read_text()
    assert "interval" not in three.piece("generated/exhibits/depth-queue.qmd")


def test_a_chapters_texts_can_be_edited(tmp_path):
    path = tmp_path / "report/chapters/60-depth.yaml"
    path.parent.mkdir(parents=True)
    path.write_text("exhibits:\n  depth-queue: {title: Deeper, caption: My own words.}\n")
    report = Report(drives({"d": 1}), tmp_path)
    assert ">Deeper</text>" in (report.exhibits / "depth-queue.svg").read_text()
    assert "My own words." in report.text
    assert "Each point is a queue depth." in report.text
    path.write_text("exhibits:\n  depth-queue: {titel: Deeper}\n")
    with pytest.raises(DrivelabError, match=r"60-depth.yaml: .*titel: unknown key"):
        report.assemble()


def test_every_exhibit_claim_and_test_has_its_text():
    texts, analyses = read_texts(Settings()), [analysis_of(name) for name in catalogue()]
    exhibits = {each.id for each in BACKGROUND} | {e.id for a in analyses for e in a.exhibits}
    assert exhibits <= {name for name, each in texts.exhibits.items() if each.title}
    assert set(texts.claims) == {claim.name for each in analyses for claim in each.claims}
    assert set(texts.tests) == set(catalogue())


def test_a_removed_chapter_leaves_nothing_behind(tmp_path):
    listed, experiments = [{"name": "this-disk", "folder": "unused"}], ["road", "sustained"]
    settings = {"drives": listed, "experiments": experiments, "report": {"chapters": ["sustained"]}}
    text = Report(study_of(tmp_path, stored=str(ROOT / "data/example"), **settings), tmp_path).text
    assert "### Long writes" in text
    assert not re.findall(r"`road`|road-|files\.fio|claim|MacBook|Not run", text)


@pytest.mark.slow
@pytest.mark.browser
def test_a_long_series_can_be_zoomed_and_read_offline(tmp_path):
    from playwright.sync_api import sync_playwright

    label = "<b>A</b></script>"
    listed = [{"name": "this-disk", "label": label, "folder": "unused"}]
    listed.append({"name": "slc-cache", "folder": "unused"})
    stored = str(ROOT / "data/example")
    study = study_of(tmp_path, stored=stored, drives=listed, experiments=["sustained"])
    path = Report(study, tmp_path).render("html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True).new_page()
        page.goto(path.as_uri())
        page.locator("#sustained-together").scroll_into_view_if_needed()
        plot = page.locator("#sustained-together .js-plotly-plot")
        plot.locator(".legendtext").first.wait_for()
        assert plot.locator(".legendtext").all_text_contents() == [label, "slc-cache"]
        plot.scroll_into_view_if_needed()
        point = plot.evaluate(
            """plot => {
                const {xaxis, yaxis} = plot._fullLayout, {x, y} = plot.data[0];
                const box = plot.querySelector('.nsewdrag').getBoundingClientRect();
                return [box.x + xaxis.d2p(x[20]), box.y + yaxis.d2p(y[20])];
            }"""
        )
        page.mouse.move(*point)
        assert re.search(
            r"\(MB/s\): \d.*\(\w+\): \d", plot.locator(".hovertext .nums").text_content()
        )
        before = plot.evaluate("plot => [...plot.layout.xaxis.range]")
        page.mouse.down()
        page.mouse.move(point[0] - 80, point[1], steps=4)
        page.mouse.up()
        assert plot.evaluate("plot => [...plot.layout.xaxis.range]") != before


def test_a_bad_style_file_or_exhibit_is_named(tmp_path):
    with pytest.raises(DrivelabError, match="did you mean `depth-queue`"):
        Report(drives({"d": 1}, {"exhibits": {"depth-que": {"title": "x"}}}), tmp_path)
    (tmp_path / "report").mkdir()
    (tmp_path / "report/charts.mplstyle").write_text("font.size: 9\ngrid.color: #abcdef\n")
    with pytest.raises(DrivelabError, match="line 2"):
        Report(drives({"d": 1}), tmp_path)
