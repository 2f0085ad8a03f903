"""Which reads are too good to have come from the drive."""

import pytest

from drivelab.drives.base import Facts
from drivelab.drives.link import Link, LinkSpeed
from drivelab.results.flagging import of_speed
from drivelab.store.upgrade import upgraded_plan
from drivelab.values.flags import Flag


def link(bus, gigabits, most_gigabits, lanes=1):
    now, most = (
        LinkSpeed(bus=bus, gigabits_per_s=each, lanes=lanes) for each in (gigabits, most_gigabits)
    )
    return {"link_speed": Link(now=now, drive_most=most)}


def facts(**known):
    return Facts(kind="folder", basis="measured", identity="x", capacity_bytes=1, **known)


@pytest.mark.parametrize(
    ("known", "speed_mb_s", "latency_us", "suspect"),
    [
        (link("PCIe", 2.5, 8, 4), 3500, 80, False),
        (link("PCIe", 8, 8, 4), 4500, 80, True),
        (link("PCIe", 32, 32, 8), 26_000, 80, False),
        (link("PCIe", 16, 16, 4), 650, 6, False),
        (link("PCIe", 16, 16, 4), 1900, 2, True),
        (link("SATA", 3, 6), 400, 300, True),
        (link("SATA", 6, 6), 400, 9, True),
        (link("SATA", 1.5, 1.5) | {"flags": [Flag.VIRTUAL_DISK]}, 2000, 9, False),
        (link("USB", 0.48, 10), 100, 900, True),
        ({"link": "SATA"}, 700, None, True),
        ({}, 14_000, float("nan"), False),
    ],
)
def test_the_link_bounds_speed_and_latency(known, speed_mb_s, latency_us, suspect):
    flags = of_speed("read", speed_mb_s, facts(**known), latency_us)
    assert flags == ({Flag.CACHE_SUSPECTED} if suspect else set())
    assert of_speed("write", speed_mb_s, facts(**known), latency_us) == set()


def test_an_earlier_run_on_zfs_is_flagged_too():
    stored = facts(filesystem="zfs").model_dump(exclude={"hidden_cache"})
    upgraded = upgraded_plan({"format_version": 1, "facts": stored, "plan": {}})["facts"]
    assert of_speed("read", 1, Facts(**upgraded)) == {Flag.HIDDEN_CACHE}
