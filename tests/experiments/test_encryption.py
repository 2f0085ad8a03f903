import pytest
from matplotlib.text import Text

from drivelab.analysis.claims import judge
from drivelab.experiments.encryption import analysis as found
from drivelab.experiments.encryption.analysis import ANALYSIS
from drivelab.plans.cost import cost, space_bytes
from drivelab.plans.steps import Erase, Filesystem, Fio, Idle
from drivelab.values.flags import Flag
from drivelab.values.units import GB, GIB, KIB, MIB, TB
from made_up import planned_study
from rig import CLAIMS, EFFECTS, plan_of, study_of, values

LUKS = {"encryption": "LUKS"}
NO_ENCRYPTION = {"kind": "folder", "cannot": {"encrypt": "Set `encrypted_folder`."}}


def writes(condition):
    return [step for step in condition.steps if isinstance(step, Fio)]


def steady(row):
    """Only the cipher costs anything: a tenth."""
    speed = 90 if row.get("layer") == "encrypted" else 100
    return {"throughput_mb_s": speed * (1 + row["round"] * len(row["measurement"]) % 3 / 1000)}


def compressing(row):
    speed = steady(row)["throughput_mb_s"]
    if row.get("layer") == "unencrypted" and row["compressible_percent"] == 100:
        speed *= 2
    if number := row.get("pass_number"):
        speed *= 1 / number if row["pattern"] == "random" else number / 5
    return {"throughput_mb_s": speed}


def result_of(figures, facts=LUKS, **more):
    return planned_study("encryption", figures, facts=facts, **more).results()[0]


def verdicts(result):
    effects = {claim.name: claim.estimate(result) for claim in found.CLAIMS}
    return [
        "not testable" if isinstance(effect, str) else judge(CLAIMS[claim], effect)[0]
        for claim, effect in effects.items()
    ]


def test_the_review_compares_both_layers_on_the_same_kind_of_surface():
    first, second, *_ = plan_of("encryption", "review", 128 * GB, facts=LUKS).conditions
    for condition, order in [(first, [False, True]), (second, [True, False])]:
        assert [s.encrypted for s in condition.steps if isinstance(s, Filesystem)] == order
    tests = [step for step in writes(first) if step.tags]
    assert {
        (s.pattern, s.block_bytes, s.depth, s.seconds, s.span_bytes, s.file) for s in tests
    } == {
        ("random", 4 * KIB, 3, 180, 8 * GIB, "span"),
        ("sequential", 128 * KIB, 1, 60, 8 * GIB, "span"),
    }
    assert len({(s.tags["layer"], s.pattern, s.compressible_percent) for s in tests}) == 8


def test_recovery_follows_wear_on_one_full_encrypted_volume():
    plan = plan_of("encryption", "review", 128 * GB, facts=LUKS)
    wear = plan.conditions[-1]
    assert [s for s in wear.steps if not isinstance(s, Fio | Idle)] == [
        Erase(),
        Filesystem(encrypted=True),
    ]
    _, rest, *passes = writes(wear)
    assert rest.until_full
    assert [s.pattern for s in passes] == ["sequential", *["random"] * 5, *["sequential"] * 5]
    assert (plan.departures, plan.scaled_down) == (
        ["A write test ends early once it has moved 8 GiB."],
        False,
    )
    assert {s.limit_bytes for s in passes} == {None}


@pytest.mark.parametrize("capacity_bytes", [4 * MIB, 32 * MIB, 4 * TB])
def test_the_plan_fits_any_drive(capacity_bytes):
    plan = plan_of("encryption", "review", capacity_bytes, facts=LUKS)
    assert space_bytes(plan.conditions) < 0.7 * capacity_bytes


def test_a_folder_is_never_filled_and_quick_keeps_to_its_budget():
    review, quick = (plan_of("encryption", s, TB, "folder", LUKS) for s in ("review", "quick"))
    assert not any(step.until_full for each in review.conditions for step in writes(each))
    assert cost(quick.conditions).bounded
    assert cost(quick.conditions).written_bytes <= 7 * GB


def test_lost_compression_and_the_ciphers_cost_come_apart():
    result = result_of(compressing)
    assert values(result)["sequential-write, incompressible", found.KEPT.name] == pytest.approx(
        0.9, rel=0.01
    )
    assert values(result)["sequential-write, repeating", found.KEPT.name] == pytest.approx(
        0.45, rel=0.01
    )
    effects = [claim.estimate(result).estimate.value for claim in found.CLAIMS]
    assert effects == pytest.approx([2, 5, 5], rel=0.01)
    assert verdicts(result) == ["holds"] * 3


def test_a_steady_drive_shows_nothing_and_a_small_run_rules_nothing_out():
    assert verdicts(result_of(steady)) == ["does not hold", "does not hold", "not testable"]
    assert verdicts(result_of(steady, scale="quick"))[1] == "inconclusive"
    assert verdicts(result_of(steady, LUKS | {"kind": "folder"}))[1] == "inconclusive"


def test_a_slowdown_in_one_round_is_not_wear():
    def disturbed(row):
        slow = row["round"] == 1 and row["measurement"] in ("random-5", "sequential-1")
        return {"throughput_mb_s": 20 if slow else 100}

    assert verdicts(result_of(disturbed))[1:] == ["inconclusive", "not testable"]


@pytest.mark.parametrize("flag", [Flag.ENCRYPTED_VOLUME, Flag.COMPRESSING_FILESYSTEM])
def test_a_folder_that_hides_the_kind_of_data_cannot_test_the_claim(flag):
    assert verdicts(result_of(compressing, LUKS | {"flags": [flag]}))[0] == "not testable"


def test_a_stand_in_is_never_called_encrypted():
    result = result_of(compressing, NO_ENCRYPTION)
    assert "Set `encrypted_folder`" in EFFECTS["encryption-defeats-compression"](result)
    assert "stand-in" in ANALYSIS.method(result)
    for finding in found.findings(result):
        layer = finding.condition.split(", ")[-1]
        assert layer == ("stand-in" if Flag.STAND_IN in finding.flags else "unencrypted")
    for exhibit in ANALYSIS.exhibits:
        (figure,) = (view.body.figure() for view in exhibit.draw([result]).views)
        texts = [text.get_text() for text in figure.findobj(Text)]
        assert any("stand-in" in text for text in texts)
        assert not any(", encrypted" in text for text in texts)


def test_encryption_that_buffers_is_pointed_out():
    def buffered(row):
        return steady(row) | {"flags": "buffered-io" * (row.get("layer") == "encrypted")}

    assert "through the cache" in ANALYSIS.exhibits[0].story(result_of(buffered))
    assert "through the cache" not in ANALYSIS.exhibits[0].story(result_of(steady))


def test_wear_through_the_cache_can_show_a_slowdown_but_not_rule_one_out():
    def cached(figures):
        return result_of(lambda row: figures(row) | {"flags": "buffered-io"})

    assert verdicts(cached(compressing))[1:] == ["holds", "holds"]
    result = cached(steady)
    assert verdicts(result)[1:] == ["inconclusive", "not testable"]
    assert "cache" in EFFECTS["random-writes-degrade"](result).too_small.cause
    assert "cache" in EFFECTS["sequential-writes-restore"](result)


@pytest.mark.fuse
@pytest.mark.slow
def test_real_encryption_makes_repeating_data_incompressible(tmp_path):
    drive = {"name": "ssd", "emulated": "compressing", "parameters": {"capacity": "8MiB"}}
    overrides = {"span": "1MiB", "write_limit": "1MiB", "sequential_time": 5, "fill_limit": 1}
    study = study_of(tmp_path, scale="smoke", drives=[drive], experiments={"encryption": overrides})
    rows = study.results()[0].measurements(
        stage="comparison", pattern="sequential", compressible_percent=100
    )
    stored = rows.set_index("layer")["drive_flash_written_bytes"] / MIB
    assert stored["unencrypted"] < 0.5
    assert stored["encrypted"] > 0.9
