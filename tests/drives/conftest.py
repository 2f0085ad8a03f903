import pytest

from loop_devices import Loops


@pytest.fixture
def loops(tmp_path):
    with Loops(tmp_path) as rig:
        yield rig
