import pandas as pd
import pytest

from drivelab.analysis.claims import Effect, Reason, judge
from drivelab.commands import main as cli
from drivelab.stats.intervals import Estimate
from drivelab.system import shipped
from rig import CLAIMS


@pytest.mark.parametrize(
    ("claim", "low", "high", "too_small", "verdict"),
    [
        ("spare-area-helps", 1.2, 1.5, None, "holds"),
        ("spare-area-helps", 1.2, 1.5, Reason("Too small."), "inconclusive"),
        ("spare-area-helps", 1.0, 1.5, None, "inconclusive"),
        ("spare-area-helps", 0.9, 1.05, None, "does not hold"),
        ("spare-area-helps", 0.9, 1.05, Reason("Too small."), "inconclusive"),
        ("copy-matches-synthetic", 0.9, 1.1, None, "holds"),
        ("copy-matches-synthetic", 0.7, 1.1, None, "inconclusive"),
        ("copy-matches-synthetic", 1.3, 1.5, None, "does not hold"),
        ("trim-restores", 0.95, 1.5, None, "holds"),
        ("trim-restores", float("nan"), float("nan"), None, "inconclusive"),
    ],
)
def test_a_claim_is_judged_by_its_interval(claim, low, high, too_small, verdict):
    effect = Effect(Estimate((low + high) / 2, low, high, 5), [], too_small=too_small)
    assert judge(CLAIMS[claim], effect)[0] == verdict


def test_all_thirteen_claims_are_tested():
    assert set(CLAIMS) == set(pd.read_csv(shipped.ROOT / "config/emulated-truth.csv")["claim"])
    assert len(CLAIMS) == 13


@pytest.mark.parametrize(
    ("changed", "status"),
    [([], 0), (["inconclusive"], 0), (["inconclusive"] * 5, 1), (["holds"], 1), ([None], 1)],
)
def test_validation_fails_on_a_wrong_verdict_or_many_inconclusive(tmp_path, changed, status):
    rows = pd.read_csv(shipped.ROOT / "config" / "emulated-truth.csv")
    rows = rows.assign(verdict=rows.pop("truth"), basis="emulated", effect=1, low=1, high=1)
    rows.loc[rows.index[: len(changed)], "verdict"] = changed
    rows.to_csv(tmp_path / "verdicts.csv")
    assert cli.main(["validate", str(tmp_path / "verdicts.csv")]) == status
