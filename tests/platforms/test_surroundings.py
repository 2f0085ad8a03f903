"""Sleep, other programs' I/O, stolen time and the link, while a real condition runs."""

import itertools
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from drivelab.drives.folder.drive import FolderDrive
from drivelab.drives.link import Link, LinkSpeed
from drivelab.measure import this_machine
from drivelab.measure.transfers import Transfers, other_io_share
from drivelab.store.records import Manifest
from drivelab.system.errors import DrivelabError
from drivelab.values.flags import Flag
from drivelab.values.units import GIB, KIB, MIB
from platforms.programs import install
from project import wait_for
from rig import study_of

ROAD = {"road": {"largest": "1MB", "repeats": 1}}


def manifests(folder):
    paths = folder.glob("data/raw/*/*/*/*/manifest.json")
    return [Manifest.model_validate_json(path.read_bytes()) for path in paths]


# Time ends these writes long before their limit, which leaves bytes for a repeat.
WITH_BYTES_TO_SPARE = ROAD | {"rated": {"write_limit": "100GB"}}


def sleep_during(monkeypatch, calls):
    """The machine sleeps for a minute in those calls to write or read files, counted from 1."""
    state, files = SimpleNamespace(calls=0, asleep_s=0), Transfers.files

    def sleepy(self, step):
        state.calls += 1
        state.asleep_s += 60 if state.calls in calls else 0
        return files(self, step)

    monkeypatch.setattr(Transfers, "files", sleepy)
    monkeypatch.setattr(this_machine, "seconds_asleep", lambda: state.asleep_s)
    return state


def test_a_condition_through_which_the_machine_slept_is_measured_again(tmp_path, monkeypatch):
    state = sleep_during(monkeypatch, {2})
    study_of(tmp_path, scale="smoke", experiments=WITH_BYTES_TO_SPARE)
    stored = [each for manifest in manifests(tmp_path) for each in manifest.steps]
    assert state.calls == 2 + sum(each.step.kind == "files" for each in stored)


def test_a_repeat_after_sleep_never_exceeds_the_promised_bytes(tmp_path, monkeypatch):
    state = sleep_during(monkeypatch, {2})
    with pytest.raises(DrivelabError, match=r"After a repeat.*more than was promised.*Run again"):
        study_of(tmp_path, scale="smoke", experiments=ROAD)
    # The third call is the repeated write, which is refused.
    assert (state.calls, manifests(tmp_path)) == (3, [])
    study_of(tmp_path, scale="smoke", experiments=ROAD)
    assert len(manifests(tmp_path)) == 1


def test_a_machine_that_keeps_sleeping_stores_nothing(tmp_path, monkeypatch):
    state = sleep_during(monkeypatch, range(99))
    with pytest.raises(DrivelabError, match=r"slept during each of 3 tries.*lid"):
        study_of(tmp_path, scale="smoke", experiments=WITH_BYTES_TO_SPARE)
    assert (state.calls, len(manifests(tmp_path))) == (3, 1)
    assert not list((tmp_path / "scratch").iterdir())


def test_sleep_is_held_off_until_we_die_even_by_a_kill(tmp_path):
    for name in ("systemd-inhibit", "caffeinate"):
        held = f'echo "$@" >{tmp_path}/held; for last; do :; done; $last; rm {tmp_path}/held'
        install(tmp_path, name, held)
    code = "from drivelab.measure import this_machine as m; m._SYSTEMD = m.Path('/'); "
    code += "m.stay_awake(); input()"
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with subprocess.Popen([sys.executable, "-c", code], stdin=-1, env=environment) as measuring:
        wait_for((tmp_path / "held").exists, 30)
        measuring.kill()
    wait_for(lambda: not (tmp_path / "held").exists(), 30)


def test_stolen_time_and_the_link_under_load_are_recorded(tmp_path, monkeypatch):
    idle, busy = (Link(now=LinkSpeed(bus="PCIe", gigabits_per_s=n, lanes=4)) for n in (2.5, 16))
    readings = itertools.chain([idle, busy], itertools.repeat(idle))
    monkeypatch.setattr(FolderDrive, "link_speed", lambda _: next(readings))
    monkeypatch.setattr(this_machine, "other_processor_seconds", lambda: 0)
    monkeypatch.setattr(this_machine, "stolen_processor_seconds", itertools.count(0, 60).__next__)
    (result,) = study_of(tmp_path, scale="smoke", experiments=ROAD).results("road")
    assert Flag.BUSY_MACHINE in result.flags()
    assert busy in [each.link_speed for each in manifests(tmp_path)]


@pytest.mark.parametrize(
    ("direction", "block_bytes", "read_bytes", "written_bytes", "share"),
    [
        ("read", 64 * KIB, GIB, 4 * MIB, 0),
        ("read", 64 * KIB, GIB, GIB, 0.5),
        ("read", 64 * KIB, 2 * GIB, 0, 0.5),
        ("read", 512, 8 * GIB, 0, 0),
        ("write", 128 * KIB, 0, 4 * GIB, 0.75),
        ("write", 64 * KIB, 0, 4 * GIB, 0),
        ("write", 64 * KIB, GIB, GIB, 0.5),
    ],
)
def test_others_share_of_the_traffic(direction, block_bytes, read_bytes, written_bytes, share):
    job = SimpleNamespace(directions={direction: SimpleNamespace(io_bytes=GIB)})
    after = (5 + read_bytes, 7 + written_bytes)
    found = other_io_share((5, 7), after, SimpleNamespace(jobs=[job]), block_bytes)
    assert found == pytest.approx(share, abs=0.005)
