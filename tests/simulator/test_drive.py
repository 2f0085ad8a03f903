"""`simulated` as a kind of drive."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from drivelab.measure.agenda import Agenda
from drivelab.measure.campaign import measure
from drivelab.settings.reading import read_settings
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from rehearsal.running import rehearse
from rig import table_of


def test_a_seed_repeats_and_nothing_counts_as_measured():
    tables = [
        table_of(
            rehearse("qlc-folder", "quick", seed, {"copy": {"rounds": 1}}).study, "measurements"
        )
        for seed in (1, 1, 2)
    ]
    first, again, other = (table["throughput_mb_s"].tolist() for table in tables)
    assert first == again != other
    assert set(tables[0]["basis"]) == {"modelled"}


def test_it_needs_no_fio_lock_confirmation_or_restart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("DRIVELAB_LOCK", str(tmp_path / "lock"))
    values = {"drives": [{"name": "a", "simulated": "neutron-xt"}]}
    settings = read_settings([], values | {"experiments": {"road": {"restart": True}}})
    assert measure(Agenda(settings, settings.drives[0]))
    assert not Agenda(settings, settings.drives[0]).has_work
    assert list(Path().iterdir()) == [Path("results")]


def test_a_mac_gets_the_same_figures(tmp_path):
    code = "from rehearsal.running import rehearse\n"
    code += "study = rehearse('tlc-folder', 'quick', 1, ['rated', 'sync']).study\n"
    code += (
        "from rig import table_of; print(table_of(study, 'measurements')['throughput_mb_s'].sum())"
    )
    tests = Path(__file__).parents[1]
    paths = [tests / "systems" / "as_macos", tests, os.getenv("PYTHONPATH", "")]
    environment = {"PYTHONPATH": ":".join(map(str, paths)), "MACOS_LOG": str(tmp_path / "log")}
    on_a_mac = subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment)
    here = table_of(rehearse("tlc-folder", "quick", 1, ["rated", "sync"]).study, "measurements")
    assert float(on_a_mac) == here["throughput_mb_s"].sum()


def test_a_users_own_job_runs():
    job = {"job": str(shipped.ROOT / "config" / "own-job.fio"), "sweep": {"iodepth": [1, 8]}}
    rehearsal = rehearse("tlc", "quick", experiments={"mine": job})
    assert not rehearsal.outcomes["tlc"].errors
    iops = table_of(rehearsal.study, "measurements").query(
        "pattern == 'random' and direction == 'read'"
    )
    assert iops["iops"].max() / iops["iops"].min() == pytest.approx(8, rel=0.1)


@pytest.mark.parametrize(
    ("drive", "message"),
    [
        ({"simulated": "neutron"}, r"drives\[0\].simulated: 'neutron'.*neutron-xt.*capped"),
        ({"simulated": ""}, "choose from"),
        ({"simulated": "tlc", "parameters": {"sead": 2}}, "did you mean `seed`"),
        ({"simulated": "tlc", "destroy": "x"}, "belongs to a drive with `device`"),
    ],
)
def test_bad_settings_name_the_remedy(drive, message):
    with pytest.raises(DrivelabError, match=message):
        read_settings([], {"drives": [{"name": "a"} | drive]})
