"""A run prints the card of `drivelab speed` before it goes on to the other experiments."""

from argparse import Namespace

import pytest

from drivelab.pipeline.measuring import measure_drive
from drivelab.settings.model import Settings


@pytest.mark.slow
def test_the_card_comes_between_sync_and_the_rest(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DRIVELAB_LOCK", str(tmp_path / "lock"))
    small = Settings(scale="smoke")
    chosen = {
        name: dict(small.request(name, {}).experiment.values_at("smoke"))
        for name in ("rated", "sync", "patterns")
    }
    settings = Settings(drives=[{"name": "d", "folder": tmp_path}], experiments=chosen)
    output = Namespace(receipt=tmp_path / "receipt.json")
    job = Namespace(settings=settings.model_dump_json(), confirm=None, token="t", output=output)
    measure_drive(job)
    said = capsys.readouterr().err
    assert said.count("drivelab speed") == 1
    assert said.index("sync/ceph") < said.index("Read MB/s") < said.index("patterns/")
