"""What the owner of a drive of real size is told."""

import re
from dataclasses import replace

import pytest

from drivelab.drives.link import Link, LinkSpeed
from drivelab.drives.settings import Specification
from drivelab.drives.simulated import SimulatedDrive
from drivelab.results.study import Study
from drivelab.results.tables import TidyRun
from drivelab.simulator.models import MODELS
from drivelab.values.units import GB, MB
from rehearsal.running import rehearse
from rig import DATABASE, HEALTHY, LONG_WRITE, RATED, answers, findings_table

BOTH = ["rated", "sync"]


def pcie(gigabits_per_s, lanes):
    return LinkSpeed(bus="PCIe", gigabits_per_s=gigabits_per_s, lanes=lanes)


def box_of(spec):
    """What its maker would print."""
    write_speed = spec.cache[0][1] if spec.cache else spec.write_speed
    speeds = {"rated_read_mb_s": spec.read_speed / MB, "rated_write_mb_s": write_speed / MB}
    return speeds | {"rated_read_iops": spec.read_iops, "rated_write_iops": spec.write_iops}


def told(rehearsal, **ratings):
    (drive_run,) = rehearsal.study.drive_runs
    listed = drive_run.listed.model_copy(update={"spec": Specification(**ratings)})
    settings = rehearsal.study.settings.model_copy(update={"drives": [listed]})
    tables = {name: result.tables for name, result in drive_run.results.items()}
    return answers(Study(settings, {listed.name: [TidyRun(drive_run.record, tables)]}))


@pytest.mark.parametrize("name", ["tlc", "gen5-folder", "sata-8tb"])
def test_a_healthy_drive_is_as_rated(name):
    rehearsal = rehearse(name, "quick", experiments=BOTH)
    found = told(rehearsal, **box_of(MODELS[name]))
    rated, healthy, long_write, database = map(found.get, (RATED, HEALTHY, LONG_WRITE, DATABASE))
    assert (rated.verdict, healthy.verdict, database.verdict) == ("Yes", "Yes", "Yes")
    assert "meets 4 of 4" in rated.text
    assert not long_write.answered
    passes = rehearsal.study.results("rated")[0].measurements().dropna(subset="test")
    assert passes["seconds"].min() >= 0.04
    assert rehearsal.outcomes[name].written_bytes <= 10 * GB


def test_a_drive_on_half_its_lanes_is_told_so(monkeypatch):
    whole = MODELS["tlc"]
    monkeypatch.setitem(MODELS, "tlc", replace(whole, link_speed=whole.link_speed / 2))
    link = Link(now=pcie(16, 2), drive_most=pcie(16, 4), port_most=pcie(16, 2))
    idle = {"link_speed": link.model_copy(update={"now": pcie(2.5, 2)})}
    facts = SimulatedDrive.facts
    monkeypatch.setattr(SimulatedDrive, "facts", lambda self: facts(self).model_copy(update=idle))
    monkeypatch.setattr(SimulatedDrive, "link_speed", lambda _: link)
    rehearsal = rehearse("tlc", "quick", experiments=["rated"])
    rated, unrated = told(rehearsal, **box_of(whole))[RATED], told(rehearsal)[RATED]
    assert (rated.verdict, unrated.verdict) == ("No", "Held back by its link")
    for answer in (rated, unrated):
        assert "PCIe 4.0 x2, all that its port offers, though the drive supports" in answer.text


@pytest.mark.parametrize("name", ["hard-disk-folder", "usb-stick-folder"])
def test_a_slow_drive_takes_little_longer_and_its_buffer_does_not_flatter_it(name):
    rehearsal = rehearse(name, "quick", experiments=BOTH)
    assert rehearsal.outcomes[name].seconds < 100
    findings = findings_table(rehearsal.study).set_index(["condition", "metric"])["value"]
    assert findings["SEQ1M Q8T1 write", "throughput"] < 1.02 * MODELS[name].write_speed / MB


@pytest.mark.parametrize(
    ("name", "verdict", "words"),
    [
        ("tlc-folder", "Yes", "fall from"),
        ("qlc-folder", "Only later", "fall from"),
        ("hard-disk-folder", "No", "no lasting fall"),
    ],
)
def test_a_thorough_run_tells_what_100_gb_do(name, verdict, words):
    answer = told(rehearse(name, "thorough", experiments=["sustained"]))[LONG_WRITE]
    assert answer.verdict == verdict
    assert words in answer.text
    assert "100 GB take" in answer.text


def test_a_second_fall_is_told_too():
    text = told(rehearse("tlc", "review", experiments=["sustained"]))[LONG_WRITE].text
    speeds = re.search(r"to ([\d,]+) MB/s after .* cache is full, and to ([\d,]+) MB/s", text)
    told_mb_s = [float(each.replace(",", "")) for each in speeds.groups()]
    assert told_mb_s == pytest.approx([2000, 900], rel=0.05)
