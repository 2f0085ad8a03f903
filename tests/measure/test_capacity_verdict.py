"""Fakes told from faults, on data spoilt in memory."""

import numpy as np
import pytest

from drivelab.measure.capacity.pattern import SectorPattern
from drivelab.measure.capacity.verdict import Evidence, judge
from drivelab.values.units import KIB, MIB

PART, PARTS = 64 * KIB, 100
SIZE = PART * PARTS


def verdict_after(spoil):
    pattern, evidence = SectorPattern(1), Evidence(write_s=1, read_s=1)
    data = np.frombuffer(bytearray(pattern.at(0, SIZE)), np.uint8)
    spoil(data)
    for place in range(0, SIZE, PART):
        evidence.tally.add(place, PART, pattern.compare(place, data[place:][:PART].data))
    return judge(evidence, SIZE, 0, None)


@pytest.mark.parametrize(
    ("zeroed", "answer"),
    [
        (slice(0), "genuine"),
        (slice(MIB, MIB + 4 * KIB), "faulty"),
        (slice(40 * PART, 50 * PART), "faulty"),
        (slice(SIZE - 4 * KIB, SIZE), "faulty"),
        (slice(95 * PART + 512, SIZE), "fake"),
        (slice(30 * PART + 512, 90 * PART), "fake"),
    ],
)
def test_a_dead_patch_is_no_fake(zeroed, answer):
    verdict = verdict_after(lambda data: data[zeroed].fill(0))
    assert verdict.answer == answer
    assert verdict.good_bytes == SIZE - len(range(SIZE)[zeroed])
    assert verdict.real_bytes == (zeroed.start if answer == "fake" else None)


def test_a_flipped_bit_in_every_sector_is_no_fake():
    def flip(data):
        data[3::512] ^= 1

    verdict = verdict_after(flip)
    assert (verdict.answer, verdict.damaged_bytes) == ("faulty", SIZE)


def test_what_an_earlier_run_left_does_not_pass():
    def stale(data):
        data[SIZE // 2 :] = SectorPattern(2).at(SIZE // 2, SIZE // 2)

    verdict = verdict_after(stale)
    assert (verdict.answer, verdict.lost_bytes) == ("fake", SIZE // 2)
