"""The HTML report as its readers use it, in a browser with no network."""

import csv
import re
import shutil
from itertools import pairwise

import pytest

from journeys.user import User, simulated

pytestmark = [pytest.mark.slow, pytest.mark.browser]

DESK, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
CHARTS = {
    "incompressible-slower": "air-sequential-write",
    "copy-matches-synthetic": "air-copy",
    "encryption-defeats-compression": "air-encrypted-sequential",
    "random-writes-degrade": "air-repeated-random",
    "sequential-writes-restore": "air-recovery",
    "spare-area-helps": "consistency-spare-speed",
    "trim-restores": "neutron-trim",
    "trim-helps-when-used": "trim-small-blocks",
    "time-linear-in-size": "road-write-fit",
    "speed-holds-over-time": "road-speed-by-time",
    "fast-tier-first": "fusion-fill",
    "hot-data-promoted": "fusion-hot-span",
    "hybrid-half-way": "fusion-(export|launch)",
}


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("reviews"))
    user.type("drivelab run results/report.html --configfile config/reviews.yaml")
    return user


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser):
    context, errors = browser.new_context(offline=True), []

    def open_report(user, size=DESK, anchor=""):
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.set_viewport_size(size)
        page.goto((user.results / "report.html").as_uri() + anchor)
        return page

    yield open_report
    context.close()
    assert errors == []


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def shown_view(page, exhibit):
    return page.locator(f"#{exhibit} .view:visible")


@pytest.mark.parametrize("size", [DESK, PHONE])
def test_a_link_to_a_claim_shows_its_verdict_and_its_chart(reviews, opened, size):
    page = opened(reviews, size)
    for claim, chart in CHARTS.items():
        page.locator(f'table a[href="#{claim}"]').click()
        exhibit = page.locator(f".exhibit:has(#{claim})").get_attribute("id")
        assert re.fullmatch(chart, exhibit)
        expect(page.locator(f"#{claim} .verdict").first).to_be_in_viewport()
        expect(shown_view(page, exhibit).locator(".picture, .wide")).to_be_in_viewport(
            ratio=0.9 if size is DESK else 0.5
        )


def test_it_opens_the_tab_that_the_verdict_is_about(reviews, opened):
    page = opened(reviews, anchor="#speed-holds-over-time")
    view, claim = shown_view(page, "road-speed-by-time"), page.locator("#speed-holds-over-time")
    expect(view).to_contain_text("M1 Mac mini slows by")
    page.locator("#road-speed-by-time").get_by_role("tab", name="M1 MacBook Pro").click()
    expect(view).to_contain_text("M1 MacBook Pro shows no lasting drop")
    page.locator('table a[href="#speed-holds-over-time"]').click()
    expect(view).to_contain_text("M1 Mac mini slows by")
    # An inconclusive verdict has a reason, and no effect.
    open_one = claim.locator("li:has(.inconclusive)").inner_text()
    assert "too little" in open_one
    assert "times" not in open_one


def test_each_tab_has_its_own_sentence(reviews, opened):
    page = opened(reviews)
    levels = reviews.table("findings").query("metric == 'steady-iops'")
    assert len(levels) == 3
    for condition, value in zip(levels["condition"], levels["value"], strict=True):
        page.locator("#neutron-full-log").get_by_role("tab", name=condition).click()
        expect(shown_view(page, "neutron-full-log")).to_contain_text(
            f"at {round(value, -2):,.0f} IOPS"
        )


def downloaded(page, link):
    with page.expect_download() as download:
        link.press("Enter")
    return download.value.path().read_bytes()


def test_every_chart_and_table_offers_its_data_and_its_method(reviews, opened):
    page = opened(reviews)
    exhibits = page.eval_on_selector_all(
        ".exhibit",
        """all => all.map(each => [
            each.id, each.querySelector('a[download]').href,
            document.querySelector(each.querySelector('.links a[href^="#"]')?.hash)?.id,
        ])""",
    )
    assert len(exhibits) > 39
    assert all(href.startswith("data:text/csv") for _, href, _ in exhibits)
    methods = {name: method for name, _, method in exhibits}
    assert (methods["air-copy"], methods["fusion-fill"]) == ("method-copy", "method-hybrid")
    data = downloaded(page, page.locator("#road-write-fit a[download]"))
    assert data == (reviews.results / "exhibits/road-write-fit.csv").read_bytes()

    cells = downloaded(page, page.locator("#what-the-reviews-claimed a[download]")).decode()
    assert ["Claim", "Here"] in csv.reader(cells.splitlines())
    assert (
        page.locator("table").count() == page.locator(".exhibit table, .wide:has(+ .links)").count()
    )


def test_a_phone_has_contents_and_says_where_a_table_is_cut(reviews, opened):
    page = opened(reviews, PHONE)
    page.get_by_text("Contents", exact=True).locator("visible=true").click()
    page.locator(".contents").get_by_text("The road test").click()
    expect(page.locator("#the-road-test > h1")).to_be_in_viewport()
    signs = page.eval_on_selector_all(
        ".wide",
        "all => all.map(b => [b.scrollWidth - b.clientWidth > 1, !b.previousSibling.hidden])",
    )
    assert [True, True] in signs
    assert all(is_cut == has_sign for is_cut, has_sign in signs)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_zoomed_chart_stays_readable_and_follows_the_window(reviews, opened):
    page = opened(reviews, anchor="#neutron-full-log")
    plot = page.locator("#neutron-full-log .js-plotly-plot").first
    plot.locator(".ytick").first.wait_for()
    for low, high in [(3, 5), (3.2, 4.3), (4, 4.9), (4.2, 4.3)]:
        plot.evaluate("(plot, range) => Plotly.relayout(plot, {'yaxis.range': range})", [low, high])
        boxes = [each.bounding_box() for each in plot.locator(".ytick").all()]
        tops = sorted(box["y"] for box in boxes)
        assert len(boxes) > 1
        assert all(b - a > boxes[0]["height"] for a, b in pairwise(tops))

    tabs = page.locator("#neutron-full-log").get_by_role("tab")
    tabs.nth(1).click()
    page.set_viewport_size({"width": 700, "height": 800})
    tabs.nth(0).click()
    page.wait_for_function(
        "plot => plot.querySelector('svg').clientWidth < 700", arg=plot.element_handle()
    )


def test_the_keyboard_reaches_every_tab(reviews, opened):
    page = opened(reviews)
    page.locator("#road-read-fit").get_by_role("tab").first.focus()
    page.keyboard.press("ArrowRight")
    expect(shown_view(page, "road-read-fit")).to_contain_text("M1 Mac mini reads")


def test_the_neutron_stays_within_its_link(reviews):
    iops = reviews.table("exhibits/neutron-full-log")["iops"]
    assert 70_000 < iops.max() < 555e6 / 4096


def test_the_first_screen_of_one_drive(tmp_path, opened):
    user = User(tmp_path, drives=[simulated("tlc-folder")], experiments=["rated", "sync"])
    user.type("drivelab run results/report.html")
    page = opened(user)
    for words in (
        "Sequential read",
        "Sequential write",
        "IOPS are",
        "database? Yes",
        "Not tested:",
    ):
        expect(page.get_by_text(words).first).to_be_in_viewport()
    text = page.locator("main").inner_text()
    assert text.count("Not tested") == 1
    body = text[: text.rindex("Appendices")]
    assert not re.findall(r"\w+_\w+|[Rr]ank\b", body)
