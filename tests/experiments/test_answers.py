"""The owner's answers, from findings whose right reading is known."""

from unittest import mock

import pytest

from drivelab.analysis import published
from drivelab.analysis.gallery import prepare
from drivelab.analysis.metrics import IOPS, THROUGHPUT
from drivelab.drives.base import Health
from drivelab.drives.link import Link, LinkSpeed
from drivelab.experiments.analyses import analysis_of, conclude
from drivelab.experiments.rated.findings import BEST
from drivelab.experiments.sustained.findings import WRITTEN
from drivelab.experiments.sync.findings import SYNC_MEAN, SYNC_P99
from drivelab.report.markdown import prose
from drivelab.results.study import Study
from drivelab.results.texts import Texts
from drivelab.settings.model import Settings
from drivelab.stats.intervals import Estimate
from drivelab.values.flags import flags_in
from drivelab.values.units import GB, TB
from made_up import run_of
from rig import DATABASE, HEALTHY, LONG_WRITE, RATED, answers

GEN3, GEN4 = (LinkSpeed(bus="PCIe", gigabits_per_s=rate, lanes=4) for rate in (8, 16))
FULL_LINK = {"link_speed": Link(now=GEN4, drive_most=GEN4)}
OLD_LINK = {"link_speed": Link(now=GEN3, drive_most=GEN4)}
NEARLY_FULL = {"kind": "folder", "used_bytes": 950 * GB, "free_bytes": 50 * GB}
METRICS = {m.name: m for m in (THROUGHPUT, IOPS, *BEST.values(), SYNC_P99, SYNC_MEAN, WRITTEN)}


def figure(condition, metric, value, margin=0.02, flags="", n=10):
    estimate = Estimate(value, value * (1 - margin), value * (1 + margin), n)
    return condition, METRICS[metric], estimate, flags_in([flags])


def study_telling(experiment, facts, spec, scale="quick", health=None):
    facts = {"capacity_bytes": TB} | (facts or {})
    run = run_of(experiment, {}, facts, health=health, scale=scale, parameters={"rests": []})
    drives = [{"name": "d", "folder": "unused", "spec": spec or {}}]
    return Study(Settings(drives=drives), {"d": [run]})


def finding(experiment, figures):
    """Makes the experiment find just these."""

    def found(result):
        return [result.finding(*each, direction=each[0].split()[-1]) for each in figures]

    return mock.patch.object(analysis_of(experiment).findings, "_compute", found)


def told(experiment, *figures, facts=None, spec=None, scale="quick", health=None):
    with finding(experiment, figures):
        return answers(study_telling(experiment, facts, spec, scale, health))


def read(value, **more):
    return figure("SEQ1M Q8T1 read", "throughput", value, **more)


@pytest.mark.parametrize(
    ("speed", "facts", "verdict", "words"),
    [
        (read(6900), FULL_LINK, "Yes", "(1 MiB, depth 8) reach 6,900 MB/s, 99% of the rated 7,000"),
        (read(6250), {}, "Unclear", "vary too much"),
        (read(6900, margin=0.3), {}, "Unclear", "vary too much"),
        (read(3500), FULL_LINK, "No", "; no cause was found."),
        (read(3500), OLD_LINK, "No", "(PCIe 3.0 x4, though the drive supports PCIe 4.0 x4)."),
        (read(3500, flags="busy-machine"), OLD_LINK, "No", "supports PCIe 4.0 x4)."),
        (read(1000), OLD_LINK, "No", "explains only part"),
        (read(3500), OLD_LINK | {"flags": ["virtual-disk"]}, "No", "MB/s; it may be because the"),
        (read(3500, flags="cpu-bound;depth-not-reached"), {}, "No", "was at its limit."),
        (read(3500, flags="throttled"), {}, "No", "for heat"),
        (read(3500), {"flags": ["encrypted-volume"]}, "No", "because the volume is encrypted"),
        (read(3500), NEARLY_FULL, "No", "no cause was found"),
        (read(6900), OLD_LINK, "Unclear", "a cache may have"),
        (read(6900, flags="hidden-cache"), {}, "Unclear", "a cache may have"),
    ],
)
def test_a_shortfall_gets_the_cause_for_which_there_is_evidence(speed, facts, verdict, words):
    answer = told("rated", speed, facts=facts, spec={"rated_read_mb_s": 7000})[RATED]
    assert answer.verdict == verdict
    assert words in answer.text


def test_a_hard_disks_inner_tracks_and_our_flush_may_matter():
    figures = [
        figure("SEQ1M Q8T1 write", "throughput", 170),
        figure("RND4K Q1T1 read", "iops", 200),
    ]
    text = told("rated", *figures, facts={"kind": "folder"}, spec={"rated_write_mb_s": 220})[
        RATED
    ].text
    assert "inner tracks" in text
    assert "includes a flush" in text


def test_a_full_volume_may_matter_to_writes():
    write = figure("SEQ1M Q8T1 write", "throughput", 900)
    spec = {"rated_read_mb_s": 7000, "rated_write_mb_s": 5000}
    text = told("rated", read(7000), write, facts=NEARLY_FULL, spec=spec)[RATED].text
    assert text.startswith("Sequential writes")
    assert text.endswith("the volume is 95% full. It misses 1 of 2 ratings.")


@pytest.mark.parametrize(
    ("value", "facts", "verdict"),
    [
        (6900, FULL_LINK, "As fast as its link"),
        (3400, OLD_LINK, "Held back by its link"),
        (3400, FULL_LINK, "No rating given"),
        (3400, {}, "No rating given"),
    ],
)
def test_without_a_rating_the_link_answers(value, facts, verdict):
    assert told("rated", read(value), facts=facts)[RATED].verdict == verdict


def test_neither_depth_1_nor_one_worker_is_held_against_a_rating():
    shallow = figure("SEQ1M Q1T1 read", "throughput", 2000)
    one_worker = figure("RND4K Q32T1 read", "iops", 200_000)
    spec = {"rated_read_mb_s": 7000, "rated_read_iops": 10**6}
    answer = told("rated", read(7000), shallow, one_worker, spec=spec)[RATED]
    assert answer.verdict == "Yes"
    assert "1 of 2 ratings; the rest take more workers" in answer.text
    many = figure("RND4K Q32T16 read", "iops", 300_000)
    assert told("rated", read(7000), one_worker, many, spec=spec)[RATED].verdict == "No"


def test_a_best_pass_is_called_one():
    best = figure("SEQ1M Q8T1 read", "best-throughput", 7000, float("nan"))
    answer = told("rated", best, spec={"rated_read_mb_s": 7000})[RATED]
    assert (answer.verdict, "in the best pass" in answer.text) == ("Yes", True)


@pytest.mark.parametrize(
    ("health", "verdict", "words"),
    [
        (
            Health(passed=True, worn_percent=3, media_errors=0, power_on_hours=1200),
            "Yes",
            "has used 3% of its rated life and counts no media errors. It has logged 1,200 hours.",
        ),
        (Health(passed=False), "No", "fails its own check. Back it up now."),
        (Health(passed=True, media_errors=2), "In doubt", "2 media errors"),
        (Health(passed=True, spare_percent=0), "In doubt", "0% of its spare"),
        (Health(passed=True, worn_percent=104), "Worn", "104%"),
        (Health(temperature_c=40), "Unclear", "reports nothing"),
        (None, "Not known", "smartctl"),
    ],
)
def test_health_in_plain_words(health, verdict, words):
    answer = told("rated", read(1), health=health)[HEALTHY]
    assert (answer.verdict, answer.answered) == (verdict, health is not None)
    assert words in answer.text


SATA = {"link": "SATA"}


def small(read_iops, write_iops, flags="", metrics=("iops", "best-iops")):
    speeds = {"read": read_iops, "write": write_iops}
    return [
        figure(f"RND4K Q1T1 {way}", metric, value, flags=flags)
        for way, value in speeds.items()
        for metric in metrics
    ]


def among_peers(*figures, facts=None, spec=None):
    """The views of `rated-context` by tab, or why there are none."""
    study = study_telling("rated", facts, spec)
    (exhibit,) = (each for each in analysis_of("rated").exhibits if each.id == "rated-context")
    with finding("rated", figures):
        prepared = prepare(study, "rated", exhibit, Texts())
    if not prepared.content:
        return next(iter(prepared.missing.values()))
    return {view.tab: view for view in prepared.content.views}


def story(view):
    return " ".join(view.stories.values())


@pytest.mark.parametrize(
    ("figures", "facts", "words"),
    [
        (small(9000, 20_500), SATA, "reads and writes lie within the range"),
        (
            small(9000, 900),
            SATA,
            "reads lie within the range of the published drives; writes lie be",
        ),
        (small(900, 900), SATA, "reads and writes lie below"),
        (small(12_000, 30_000), SATA, "reads and writes lie above"),
        (small(9300, 21_300), SATA, "reads and writes lie at the edge"),
        (small(12_000, 30_000), OLD_LINK, "one published figure"),
    ],
)
def test_whether_it_lies_in_the_range_of_its_class(figures, facts, words):
    views = among_peers(*figures, facts=facts)
    (averages,) = (view for tab, view in views.items() if tab.endswith("averages"))
    assert words in story(averages)


@pytest.mark.parametrize(
    ("facts", "flags", "words"),
    [
        (SATA | {"flags": ["virtual-disk"]}, "", "no known class"),
        (SATA | {"flags": ["raid"]}, "", "no known class"),
        (SATA | {"basis": "modelled"}, "", "no known class"),
        (SATA | {"flags": ["memory-backed"]}, "", "of memory"),
        ({}, "", "`spec.drive_class`"),
        (SATA, "buffered-io", "no published figure like these"),
    ],
)
def test_only_a_real_drives_own_speed_is_set_beside_others(facts, flags, words):
    assert words in among_peers(*small(9300, 900, flags), facts=facts)


def test_like_stands_beside_like_and_every_peer_is_drawn():
    figures = [*small(1000, 1000, metrics=["iops"]), *small(10**5, 10**5, metrics=["best-iops"])]
    averages, best = among_peers(*figures, spec={"drive_class": "sata-ssd"}).values()
    assert ("lie below" in story(averages), "lie above" in story(best)) == (True, True)
    rows = published.table("reference-drives")
    peers = rows[(rows["class"] == "sata-ssd") & rows["workload"].str.startswith("RND4K")]
    drawn = [group.title for view in (averages, best) for group in view.body.panels[0].groups]
    assert set(drawn) == {"d", *peers["drive"]}


@pytest.mark.parametrize(
    ("facts", "of_apple"), [({"link": "Apple Fabric"}, True), (FULL_LINK, False)]
)
def test_apples_drives_stand_apart(facts, of_apple):
    best = figure("SEQ1M Q8T1 read", "best-throughput", 6000)
    views = among_peers(read(6000), best, *small(14_000, 9000), facts=facts).values()
    peers = {each.title for view in views for each in view.body.panels[0].groups} - {"d"}
    assert {name.startswith("Apple") for name in peers} == {of_apple}


def test_capacity_is_said_to_be_unchecked():
    answer = told("rated", read(1))["Is its capacity genuine?"]
    assert (answer.answered, "`drivelab capacity FOLDER`" in answer.text) == (False, True)


@pytest.mark.parametrize(
    ("p99_ms", "more", "verdict", "words"),
    [
        (9, {}, "Yes", "9.00 ms or less"),
        (11, {}, "No", "11.0 ms or more"),
        (9.37, {"margin": 0.2}, "Unclear", "interval is 7.50 to 11.2 ms"),
        (10.5, {"margin": 0.2}, "Unclear", "interval is 8.40 to 12.6 ms"),
        (1, {"margin": float("inf"), "n": 50}, "Unclear", "50 syncs are too few"),
        (9, {"flags": "busy-machine"}, "Unclear", "busy"),
        (30, {"flags": "busy-machine"}, "Unclear", "busy"),
    ],
)
def test_etcds_limit(p99_ms, more, verdict, words):
    answer = told("sync", figure("etcd", "sync-p99", p99_ms, **more))[DATABASE]
    assert (answer.verdict, words in answer.text) == (verdict, True)


def test_a_missing_percentile_leaves_only_its_own_question_open():
    answer = told("sync", figure("etcd", "sync-mean", 1))[DATABASE]
    assert (answer.answered, "no percentiles" in answer.text) == (False, True)


def test_a_dip_in_a_short_write_says_nothing_of_100_gb():
    figures = [figure("whole write", "throughput", 500), figure("whole write", "written", 1.6)]
    answer = told("sustained", *figures, figure("fall 1", "written", 0.5))[LONG_WRITE]
    assert not answer.answered
    assert "`./run --config scale=thorough`" in prose(answer.text)
    assert told("sustained", *figures, scale="thorough")[LONG_WRITE].verdict == "Unclear"


@pytest.mark.parametrize("case", [{"scale": "smoke"}, {"facts": {"flags": ["memory-backed"]}}])
def test_no_speed_is_judged_from_a_smoke_run_or_from_memory(case):
    found = told("rated", read(7000), spec={"rated_read_mb_s": 7000}, **case)
    assert not any(answer.answered for answer in found.values())


def test_an_answer_carries_the_findings_that_it_rests_on():
    answer = told("rated", read(3500, flags="throttled"), spec={"rated_read_mb_s": 7000})[RATED]
    assert ([each.value for each in answer.rests_on], answer.flags) == ([3500], {"throttled"})


def test_an_answer_that_fails_costs_no_other(monkeypatch):
    monkeypatch.setattr("drivelab.experiments.rated.analysis.health_of", lambda _: 1 / 0)
    settings = Settings(drives=[{"name": "d", "folder": "unused"}])
    found = conclude(Study(settings, {"d": [run_of("sync", {}, {"capacity_bytes": TB})]}), "rated")
    verdicts = {each.question: each.verdict for each in found.answers}
    assert (verdicts[HEALTHY], verdicts[RATED]) == ("Not known", "Not tested")
    assert len(found.faults) == 1
