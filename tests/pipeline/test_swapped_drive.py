"""A finished run does not pass for the results of another drive in the same place."""

import subprocess

import pytest

from drivelab.pipeline.preflight import check_stored
from drivelab.settings.reading import read_settings
from drivelab.system.errors import DrivelabError
from rig import study_of


@pytest.mark.root
def test_a_swapped_stick_is_refused_and_an_unplugged_one_is_not(tmp_path, monkeypatch, capsys):
    def plug_in(name):
        subprocess.run(["mount", "-o", "loop", tmp_path / name, place], check=True)

    def unplug():
        subprocess.run(["umount", place], check=place.is_mount(), capture_output=True)

    monkeypatch.chdir(tmp_path)
    place = tmp_path / "stick"
    place.mkdir()
    for name in ("first", "second"):
        subprocess.run(["mkfs.ext4", "-q", tmp_path / name, "32M"], check=True)
    values = {"scale": "smoke", "drives": [{"name": "stick", "folder": place}]}
    values["experiments"] = {"road": {"largest": "1MB", "repeats": 1}}
    try:
        plug_in("first")
        study_of(tmp_path, **values)
        check_stored(read_settings([], values))
        assert "another drive" not in capsys.readouterr().err
        unplug()
        check_stored(read_settings([], values))
        assert "The results are of that other drive" in capsys.readouterr().err
        plug_in("second")
        with pytest.raises(DrivelabError, match="measured on another drive"):
            check_stored(read_settings([], values))
        check_stored(read_settings([], values | {"stored": "data/raw"}))
        check_stored(read_settings([], values | {"run": "new"}))
    finally:
        unplug()
