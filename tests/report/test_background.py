import pandas as pd
import pytest

from drivelab.analysis import published
from drivelab.analysis.gallery import with_exhibits
from drivelab.analysis.tables import apple_controller
from drivelab.drives.base import Facts
from drivelab.drives.machine import Host
from drivelab.experiments.consistency import analysis
from drivelab.experiments.rated.analysis import SPECIFICATIONS
from drivelab.report.background import BACKGROUND
from drivelab.results.conclusions import Conclusions
from drivelab.results.findings import Findings
from drivelab.results.study import Study
from drivelab.results.tables import RunRecord, Setup, TidyRun
from drivelab.settings.model import Settings
from drivelab.values.units import GB, GIB

EXHIBITS = {each.id: each for each in [*BACKGROUND, SPECIFICATIONS, analysis.CURVE]}
FACTS = Facts(
    kind="device", basis="measured", identity="id", capacity_bytes=240 * GB, serial="SERIAL-1"
)
HOST = Host(
    name="private-host",
    system="Linux",
    kernel="6.1",
    model=None,
    processor="A processor",
    cores=4,
    memory_bytes=8 * GIB,
    versions={"fio": "3.41"},
    generating_bytes_per_s=1e9,
)


def study(spec=None, facts=FACTS, tables=None, **report):
    """One described drive, and one of which nothing is known."""
    drives = [{"name": "ssd", "device": "x", "spec": spec or {}}, {"name": "old", "imported": "x"}]
    setups = {name: Setup(experiment=name, facts=facts) for name in tables or {}}
    known = RunRecord(drive="ssd", run="quick", facts=facts, host=HOST, setups=setups)
    runs = {"ssd": [TidyRun(known, tables or {})]}
    runs["old"] = [TidyRun(RunRecord(drive="old", run="quick"))]
    return Study(Settings(drives=drives, report=report), runs)


def rows(exhibit, drive_runs, view=0):
    return EXHIBITS[exhibit].draw(drive_runs).views[view].body.to_numpy().tolist()


@pytest.mark.parametrize("name", EXHIBITS)
def test_each_is_shown_with_data_and_names_no_identifier(name, tmp_path):
    folder = tmp_path / "exhibits"
    (drawn,) = with_exhibits(Conclusions(), study(), [EXHIBITS[name]], folder).exhibits
    assert any(outcome.file for outcome in drawn.availability)
    assert all(
        outcome.reason or (tmp_path / outcome.file).is_file() for outcome in drawn.availability
    )
    texts = {path.suffix: path.read_text() for path in folder.iterdir()}
    assert len(texts[".csv"].splitlines()) > 1
    assert not any(word in text for word in ("SERIAL", "private") for text in texts.values())


def test_identifiers_are_shown_when_asked_for():
    assert "SERIAL-1" in rows("air-drives", study(show_identifiers=True))[0]
    assert "private-host" in rows("trim-system", study(show_identifiers=True))[0]


@pytest.mark.parametrize(
    ("model", "controller"),
    [
        ("APPLE SSD TS064E", "Toshiba (SandForce SF-2200)"),
        ("Apple SSD SM512E Media", "Samsung PM830"),
        ("APPLE SSD TS128C", None),
        ("APPLE SSD SM0256F", None),
        ("TS128ESD", None),
        (None, None),
    ],
)
def test_only_apples_names_of_2012_are_decoded(model, controller):
    assert apple_controller(model) == controller


def test_spare_area_comes_out_as_published():
    ours, theirs = rows("fusion-spare-area", study({"flash": "256 GiB"}))
    assert theirs[1:] == ["128 GiB", "113 GiB", "15 GiB", "11.7%"]
    assert ours[1:] == ["256 GiB", "224 GiB", "32.5 GiB", "12.7%"]


@pytest.mark.parametrize(
    ("spec", "changes", "reason"),
    [
        ({}, {}, "set `flash`"),
        ({"flash": "128 GiB"}, {}, "less than the capacity"),
        ({"flash": "256 GiB"}, {"kind": "folder"}, "listed with `device`"),
        ({"flash": "256 GiB"}, {"tiering": "dm-cache"}, "slow member"),
    ],
)
def test_spare_area_is_not_guessed(spec, changes, reason):
    exhibit, known = EXHIBITS["fusion-spare-area"], study(spec, FACTS.model_copy(update=changes))
    assert exhibit.draw(known).data["basis"].tolist() == ["published"]
    assert reason in exhibit.needs(known.drive_runs[0])


def test_ratings_stand_beside_speeds_at_a_deep_queue():
    passes = {"test": ["SEQ1M Q1T1", "SEQ1M Q8T1", "SEQ1M Q8T1"], "direction": "write"}
    passes |= {"throughput_mb_s": [100, 240, 260], "reported_pass": "mean", "flags": ""}
    tables = {"rated": {"measurements": pd.DataFrame(passes)}}
    ours, theirs = rows("trim-drive-specs", study({"rated_write_mb_s": 500}, tables=tables), view=1)
    assert ours == ["ssd", "–", "–", "500", "250", "–", "–"]
    assert theirs[1:] == ["540", "–", "520", "–", "100,000", "90,000"]


def test_the_curve_has_a_point_for_each_condition_that_reports_both(monkeypatch):
    def found(result):
        return Findings(
            result.finding(name, analysis.AMPLIFICATION, value, spare_percent=spare)
            for name, spare, value in [("default", 11.7, 4.3), ("roomy", 25, float("nan"))]
        )

    monkeypatch.setattr(analysis, "findings", found)
    data = EXHIBITS["air-amplification-curve"].draw(study(tables={"consistency": {}})).data
    points = data.loc[data["basis"] == "measured", ["spare_percent", "write_amplification"]]
    assert points.to_numpy().tolist() == [[11.7, 4.3]]
    models = data.pivot(index="spare_percent", columns="condition", values="write_amplification")
    pairs = models[["Simulation", "Formula: emptiest block first"]].dropna().to_numpy()
    assert len(pairs) == 4
    assert pairs[:, 0] == pytest.approx(pairs[:, 1], rel=0.03)


def test_prices_a_gb_and_the_articles_picks():
    assert rows("fusion-options", study())[1][2:] == ["1 TB Fusion Drive", "$250", "$0.22", "$1.95"]
    picks = [row[-1] for row in rows("fusion-choice", study())]
    assert picks == ["256 GB SSD", "1 TB Fusion Drive", "1 TB Fusion Drive"]


@pytest.mark.parametrize("name", ["specifications", "fusion-prices"])
def test_every_published_row_has_its_review(name):
    assert set(published.table(name)["review"]) <= set(published.table("reviews")["review"])
