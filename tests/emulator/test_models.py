import subprocess
import sys

import pytest

from drivelab.drives.opening import open_drive
from drivelab.drives.settings import DriveSettings
from drivelab.emulator.models import MODELS, resolve
from drivelab.system.errors import DrivelabError
from drivelab.values.units import MB, MIB


def emulated(model, **parameters):
    return open_drive(DriveSettings(name="demo", emulated=model, parameters=parameters))


def test_a_change_keeps_the_models_other_defaults():
    parameters = resolve("slc-cache", {"write_speed": "3 MB"})
    assert (parameters.write_speed, parameters.cache) == (3 * MB, 24 * MIB)


@pytest.mark.parametrize(
    ("model", "parameters", "named"),
    [
        ("plane", {}, "ideal, plain, compressing"),
        ("plain", {"seek": "4ms"}, "seek"),
        ("plain", {"capacity": "32 MB"}, "128KiB"),
        ("plain", {"pages_per_block": 8}, "at least 2"),
        ("ideal", {"write_speed": 0}, "write_speed"),
        ("hybrid", {"capacity": "32MiB"}, "fast_capacity"),
    ],
)
def test_bad_settings_are_named(model, parameters, named):
    with pytest.raises(ValueError, match=named):
        resolve(model, parameters)


def test_models_import_without_fuse():
    program = "import sys, drivelab.emulator.models; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"mfusepy", "numpy", "psutil"} & set(loaded)


def test_facts_need_nothing_running_and_tell_drives_apart():
    facts = {model: emulated(model).facts() for model in MODELS}
    assert {each.basis for each in facts.values()} == {"emulated"}
    assert len({each.identity for each in facts.values()}) == len(MODELS)
    assert emulated("plain", capacity="32MiB").facts().identity == facts["plain"].identity
    assert emulated("plain", capacity="64MiB").facts().identity != facts["plain"].identity
    assert 1 - 32 * MIB / facts["plain"].flash_bytes == pytest.approx(0.117, abs=0.001)
    assert [model for model in MODELS if facts[model].tiering] == ["hybrid"]
    assert {facts[m].capacity_bytes for m in MODELS if m.startswith("hybrid")} == {96 * MIB}


def test_a_drive_that_is_not_running_has_no_readings():
    drive = emulated("plain")
    assert (drive.health(), drive.sample()) == (None, {})


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, Linux is the one thing named")
def test_check_says_how_to_get_what_is_missing(monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    monkeypatch.delenv("FUSE_LIBRARY_PATH", raising=False)
    with pytest.raises(DrivelabError, match=r"sudo.*fuse3 package"):
        emulated("plain").check(0)
