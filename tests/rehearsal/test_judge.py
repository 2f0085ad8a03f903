"""The rehearsal's own parts: its truths and its judge."""

import math

import pytest

from rehearsal import truths
from rehearsal.judge import Judgement, judge, judge_capped, judge_figures, judge_verdicts
from rehearsal.running import rehearse


@pytest.mark.parametrize("name", truths.ARTICLES)
def test_the_reviews_drives_have_their_articles_conclusions(name):
    found = {claim: truths.claims(name)[claim] for claim in truths.ARTICLES[name]}
    assert {claim: truth.verdict for claim, truth in found.items()} == truths.ARTICLES[name]
    assert all(truth.testable for truth in found.values())


@pytest.mark.parametrize(
    ("claim", "verdict", "kinds"),
    [
        ("incompressible-slower", "holds", []),
        ("incompressible-slower", "does not hold", ["wrong verdict"]),
        ("incompressible-slower", "inconclusive", ["article not reached"]),
        ("hybrid-half-way", "holds", ["wrong verdict"]),
        ("hybrid-half-way", "not testable", []),
    ],
)
def test_the_judge_on_verdicts(claim, verdict, kinds):
    found, row = Judgement(), {"claim": claim, "verdict": verdict, "effect": 1, "reason": ""}
    judge_verdicts(found, "air-sandforce", "review", [row])
    assert [failure.kind for failure in found.failures] == kinds


@pytest.mark.parametrize(
    ("name", "value", "flags", "wrong"),
    [
        ("qlc", 500, "", False),
        ("qlc", 530, "within-run", True),
        ("qlc", 530, "scaled-down;within-run", False),
        ("throttling", 139, "", True),
    ],
)
def test_the_judge_on_cache_sizes(name, value, flags, wrong):
    row = {"experiment": "sustained", "condition": "whole write", "metric": "cache-size"}
    judge_figures(
        found := Judgement(),
        name,
        [row | {"value": value, "flags": flags, "unit": "", "high": value}],
        {},
    )
    assert bool(found.failures) == wrong


@pytest.mark.parametrize(
    ("value", "flags", "wrong"),
    [(61, "", False), (178, "burst", False), (178, "", True), (120, "burst", True)],
)
def test_the_judge_on_burst_credits(value, flags, wrong):
    row = {"experiment": "rated", "condition": "SEQ1M Q8T1 read", "metric": "throughput"}
    rows = [row | {"value": value, "flags": flags, "unit": "MB/s"}]
    judge_capped(found := Judgement(), "capped-burst", rows)
    assert bool(found.failures) == wrong


def test_the_judge_holds_each_row_to_its_own_cap():
    row = {"experiment": "rated", "condition": "RND4K Q32T1 read", "metric": "iops", "flags": ""}
    judge_capped(found := Judgement(), "capped", [row | {"value": 57, "unit": "IOPS"}])
    assert [failure.kind for failure in found.failures] == ["not the cap"]


@pytest.mark.parametrize("factor", [1, 2, 0.5, math.nan])
@pytest.mark.parametrize("name", ["gen5", "qlc-folder", "hard-disk", "usb-stick", "capped"])
def test_the_judge_catches_speeds_that_are_doubled_halved_or_unknown(name, factor):
    rehearsal = rehearse(name, "quick", experiments=["rated"])
    (result,) = rehearsal.study.results()
    result.tables["measurements"][["throughput_mb_s", "iops"]] *= factor
    failures = [each for each in judge(rehearsal).failures if each.subject.startswith("rated")]
    assert failures == [] if factor == 1 else len(failures) >= 12
