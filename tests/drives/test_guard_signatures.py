"""Test data that spells a magic number by chance is not somebody's filesystem."""

import random

import pytest

from drivelab.drives.device.signatures import by_chance, find_signatures
from drivelab.system.tools import find_tool, run_tool
from drivelab.values.units import MIB, TB
from loop_devices import atari_noise

needs_wipefs = pytest.mark.skipif(not find_tool("wipefs"), reason="needs util-linux")


@needs_wipefs
def test_noise_that_wipefs_takes_for_a_filesystem(tmp_path):
    image, fooled = tmp_path / "image", 0
    for seed in range(12):
        noise = bytearray(random.Random(seed).randbytes(2 * MIB))
        noise[1080:1082] = b"\x53\xef"
        image.write_bytes(noise)
        fooled += bool(run_tool("wipefs", image))
        assert find_signatures(image) == []
    # From 2.39, util-linux has more checks of its own.
    assert fooled or run_tool("wipefs", "--version").split()[-1] >= "2.39"


@needs_wipefs
def test_noise_that_wipefs_takes_for_an_atari_table(tmp_path):
    with (image := tmp_path / "image").open("wb") as file:
        file.write(atari_noise())
        file.truncate(TB)
    assert "atari" in run_tool("wipefs", image)
    assert find_signatures(image) == []


@pytest.mark.parametrize("noise_bytes", [256, 512])
def test_noise_is_told_from_a_superblock(noise_bytes):
    sectors = [random.Random(seed).randbytes(noise_bytes).ljust(512, b"\0") for seed in range(500)]
    assert all(by_chance("ext4", 2, sector) for sector in sectors)
    assert not any(by_chance("dos", 2, sector) or by_chance("xfs", 4, sector) for sector in sectors)
    assert not any(by_chance("minix", 2, sector[:24].ljust(512, b"\0")) for sector in sectors)
    assert not any(by_chance("ext4", 2, bytes(24) + sector[24:]) for sector in sectors)


def test_a_repeating_pattern_is_no_superblock():
    assert by_chance("ext4", 2, b"\x53\xef" * 256)
