import gzip
import json

import pytest

from capped_volume import Caps, capped_volume
from drivelab.analysis.metrics import IOPS
from drivelab.experiments.load.analysis import (
    NOT_REACHED,
    OFFERED,
    PERCENTILES,
    SUSTAINABLE,
    findings,
)
from drivelab.experiments.load.plan import MIXED, READS
from rehearsal.running import rehearse
from reporting import Report
from rig import exhibits_of, said, study_of


def simulated(name, **overrides):
    return rehearse(name, "quick", experiments={"load": overrides}).study.results()[0]


def test_fio_is_offered_the_rate_and_mix_that_are_reported(tmp_path):
    study = study_of(tmp_path, scale="smoke", experiments=["load"])
    (report,) = tmp_path.glob("data/raw/*/*/load/round-1/mix-at-10.json.gz")
    results = json.loads(gzip.decompress(report.read_bytes()))
    options = results["global options"] | results["jobs"][0]["job options"]
    reads, writes = map(int, options["rate_iops"].split(","))
    offered = findings(study.results()[0]).of(OFFERED, mix=MIXED, load="10%")
    assert options["rate_process"] == "poisson"
    assert offered.value == (reads + writes) * int(options["numjobs"])
    assert reads / (reads + writes) == pytest.approx(0.7, abs=0.03)
    assert "depth-not-reached" not in offered.flags
    assert exhibits_of(study, "load", tmp_path)["load-rates"].views


@pytest.mark.parametrize(
    ("column", "factor"), [("iops", 0.8), ("latency_mean_us", 1000)], ids=["behind", "queue full"]
)
def test_a_rate_that_was_not_reached_has_no_latency_and_is_not_sustainable(column, factor):
    result = simulated("tlc")
    rows = result.tables["measurements"]
    rows.loc[rows["load_percent"] > 50, column] *= factor
    rows.loc[rows["load_percent"] > 50, "flags"] = "busy-machine"
    found = findings(result)
    assert "busy-machine" in found.of(SUSTAINABLE, mix=READS).flags
    assert {each.tag("load") for each in found.where(*PERCENTILES.values())} == {
        "10%",
        "30%",
        "50%",
    }
    assert found.of(IOPS, mix=READS, load="70%").tag("outcome") == NOT_REACHED
    half = found.of(OFFERED, mix=READS, load="50%").value
    assert found.of(SUSTAINABLE, mix=READS).value == pytest.approx(half, rel=0.01)


def test_the_limit_decides_what_is_sustainable():
    usual = findings(simulated("tlc"))
    tails = [usual.of(PERCENTILES[99], mix=READS, load=load).value for load in ("50%", "70%")]
    strict = findings(simulated("tlc", p99_limit=sum(tails) / 2e6))
    best = strict.of(SUSTAINABLE, mix=READS).value
    assert best == pytest.approx(usual.of(OFFERED, mix=READS, load="50%").value, rel=0.01)
    assert best < usual.of(SUSTAINABLE, mix=READS).value


def test_the_first_page_does_not_pass_the_next_rates_off_as_an_interval(tmp_path):
    page = Report(simulated("tlc").drive_run.study, tmp_path).first_page
    (row,) = (line for line in page.splitlines() if "sustainable rate |" in line)
    assert "the next rates tried" in row


def test_a_drive_whose_every_read_is_too_slow_sustains_nothing(tmp_path):
    result = simulated("hard-disk", p99_limit="1ms")
    assert [each.value for each in findings(result).where(SUSTAINABLE)] == [0, 0]
    shown = exhibits_of(result.drive_run.study, "load", tmp_path)["load-sustainable"]
    assert "at none of the rates tried" in said(shown)


@pytest.mark.parametrize("name", ["gen5-folder", "usb-stick"])
def test_it_keeps_to_its_planned_time_and_bytes(name):
    outcome = rehearse(name, "quick", experiments=["load"]).outcomes[name]
    assert outcome.errors == []
    assert outcome.seconds == pytest.approx(outcome.planned_s, rel=0.5)
    assert 0 < outcome.written_bytes <= 1.001 * outcome.planned_bytes


def test_rates_are_shares_of_the_lasting_peak_and_not_of_what_was_saved_up():
    (result,) = rehearse("capped", "quick", experiments=["load"]).study.results()
    assert result.measurements(load_percent=100)["offered_iops"].max() == pytest.approx(
        1500, rel=0.02
    )


@pytest.mark.alone
@pytest.mark.capped
@pytest.mark.slow
def test_a_capped_volume_sustains_most_of_its_cap(tmp_path):
    # Low, so that even a busy machine reaches it.
    caps = Caps(mb_s=30, iops=1000)
    with capped_volume(caps) as volume:
        drives = [{"name": "vps", "folder": str(volume)}]
        study = study_of(tmp_path, drives=drives, experiments={"load": {"span": "64MiB"}})
    rates = [each.value for each in findings(study.results()[0]).where(SUSTAINABLE)]
    assert len(rates) == 2
    assert all(0.75 * caps.iops <= rate <= 1.05 * caps.iops for rate in rates), rates
