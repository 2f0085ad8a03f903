"""The ready-made settings, and the owner's questions at the scale that answers them."""

import re

import pytest
import yaml

from journeys.user import User, simulated

pytestmark = pytest.mark.slow


def test_the_five_reviews_show_every_classic_exhibit(tmp_path):
    user = User(tmp_path)
    user.type(f"{user.command('docs/report.md', 'config/reviews.yaml')} --until assemble")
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
    stored = {path.parent.name for path in user.results.glob("simulated/*/thorough/*/plan.json")}
    assert stored == {"rated", "sync", "sustained"}

    settings = yaml.safe_load((user.folder / "config/modern.yaml").read_text())
    user.configure(**settings | {"drives": drives})
    user.type("drivelab run --until assemble")
    added = {"depth", "load", "working-set", "apps"}
    assert set(user.table("findings")["experiment"]) == stored | added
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
