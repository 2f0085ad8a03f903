"""The ready-made settings, and the owner's questions at the scale that answers them."""

import re

import pytest
import yaml
from nbclient.exceptions import CellExecutionError

import drivelab
from journeys.user import User, simulated
from notebooks import NAMES, REVIEWS, run_notebook

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("reviews"))
    user.type(f"{user.command('docs/report.md', 'config/reviews.yaml')} --until assemble")
    return user


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_agrees_with_the_reviews(name, reviews):
    printed = run_notebook(name, reviews.folder)
    assert ("the example's" in printed) == (name == "rated")


DOUBLED = """
import drivelab.api as api
_true_table = api.findings_table
api.findings_table = lambda found: _true_table(found).eval("value = 2 * value")
"""


@pytest.mark.parametrize("name", [*REVIEWS, "explore"])
def test_a_notebook_fails_if_the_report_has_another_number(name, reviews):
    with pytest.raises(CellExecutionError, match="Not equal to tolerance"):
        run_notebook(name, reviews.folder, DOUBLED)


def test_speeds_join_to_the_rows_that_they_came_from(reviews):
    keys = ["drive", "run", "experiment", "finding_condition"]
    speeds = reviews.table("findings").query("unit in ['MB/s', 'IOPS']")
    speeds = speeds.rename(columns={"condition": "finding_condition"})
    joined = speeds.merge(reviews.table("measurements"), on=keys, how="left")
    assert joined["measurement"].notna().all()
    ends = joined.query("metric == 'throughput'").groupby([*keys, "value"])["throughput_mb_s"]
    for (*_, value), passes in ends:
        assert 0.999 * passes.min() <= value <= 1.001 * passes.max()


def test_a_condition_has_one_clock(reviews):
    results = drivelab.load("consistency", reviews.folder)
    log = results.series.query("finding_condition == 'default'")
    assert not log["time_s"].is_monotonic_increasing
    assert log["elapsed_s"].is_monotonic_increasing
    (started_s,) = results.measurements.query("condition == 'default' and measurement == 'random'")[
        "started_s"
    ]
    assert log["elapsed_s"].iloc[0] == pytest.approx(started_s + 1)


def test_the_road_notebook_follows_a_fall_and_the_settings(tmp_path):
    settings = {"experiments": ["road"], "analysis": {"outlier_threshold": 2}}
    user = User(tmp_path, scale="thorough", drives=[simulated("dram-less-folder")], **settings)
    user.type("drivelab run --until collect")
    assert user.finding("metric == 'fall-off-at' and condition == 'write'") > 0
    outliers = user.finding("metric == 'outliers' and condition == 'write'")
    assert f"\n{outliers:.0f} outliers among 400 files" in run_notebook("road", user.folder)


def test_the_five_reviews_show_every_classic_exhibit(reviews):
    user = reviews
    exhibits = user.table("exhibits")
    classic = exhibits[exhibits["exhibit"].str.match("air|neutron|trim|road|fusion")]
    assert classic.query("status == 'shown'")["exhibit"].nunique() >= 39
    assert set(user.table("findings")["basis"]) == {"modelled"}
    assert user.table("verdicts").query("verdict == 'holds'")["claim"].nunique() >= 11
    assert (user.raw(), user.fio_launches()) == ({}, 0)


@pytest.mark.poppler
def test_one_drive_among_rivals(tmp_path):
    user = User(tmp_path)
    user.type(user.command("docs/report.md", "config/rivals.yaml"))
    first_page = user.pdf_text("-l", "1")
    assert all(words in first_page for words in ("among three rivals", "TLC 2 TB", "5 years"))
    assert "Is it as fast as the box says? Yes" in user.html_text()
    sizes = user.table("findings").query("metric == 'cache-size'").set_index("drive")["value"]
    assert (sizes["tlc"], sizes["qlc"]) == pytest.approx((280, 491), rel=0.05)


def test_a_thorough_run_grows_into_a_modern_review(tmp_path):
    drives = [simulated("dram-less-folder", "under-review")]
    user = User(tmp_path, drives=drives)
    user.type(f"{user.command('docs/experiments/sustained.md', 'scale=thorough')} --until measure")
    stored = {path.parents[1].name for path in user.results.glob("simulated/*/*/*/*/manifest.json")}
    assert stored == {
        *["rated", "sync", "patterns", "copy", "road", "depth", "sustained", "consistency"]
    }

    settings = yaml.safe_load((user.folder / "config/modern.yaml").read_text())
    user.configure(**settings | {"drives": drives})
    assert "redo: {depth: 2}" in user.type("drivelab run --until assemble", status=1)
    user.type("drivelab run --until assemble --config 'redo=[depth]'")
    modern = {"rated", "sync", "sustained", "depth", "load", "working-set", "apps"}
    assert set(user.table("findings")["experiment"]) == modern
    text = user.report_source()
    assert re.search(r"slow down over 100 GB\?\W+Yes", text)
    assert "That suggests a drive with no DRAM" in text


def test_passes_too_brief_to_time_cost_no_exhibit(tmp_path):
    """On this drive, `smoke` can time the large file's write, and not its read."""
    drives = [simulated("m1-macbook-pro")]
    user = User(tmp_path, scale="smoke", drives=drives, experiments=["trim-filesystem"])
    user.type("drivelab run --until collect")
    assert "shown" in set(user.table("exhibits").query("exhibit == 'trim-large-file'")["status"])


def test_a_drive_that_reaches_every_limit_on_bytes_finishes(tmp_path):
    """With this seed, `depth`'s mixed passes write a little more than their share."""
    drives = [simulated("gen5-folder", "g", parameters={"seed": 10})]
    user = User(tmp_path, scale="thorough", drives=drives, experiments=["depth", "road"])
    user.type("drivelab run --until measure")
    assert list(user.results.glob("simulated/g/thorough/road/*/manifest.json"))


def test_a_write_too_brief_to_time_has_no_stages(tmp_path):
    """All of it goes into the drive's buffer, in under 5 ms."""
    drives = [simulated("m1-macbook-pro", parameters={"seed": 54})]
    user = User(tmp_path, scale="smoke", drives=drives, experiments=["sustained"])
    user.type("drivelab run --until collect")
    assert set(user.table("findings")["condition"]) == {"whole write"}
