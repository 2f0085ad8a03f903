"""The drives. Those of the reviews have their articles' figures; the rest are typical of today."""

from dataclasses import replace

from rehearsal.specs import Heat, Spec

MB, GB, TB, GIB, TIB = 10**6, 10**9, 10**12, 2**30, 2**40


def _sata(label, capacity, read_speed, write_speed, **rest):
    usual = {"read_iops": 95e3, "write_iops": 88e3, "command_s": 25e-6, "read_latency_s": 110e-6}
    usual |= {"flush_s": 0.002, "mixing": 1}
    return Spec(label, capacity, "SATA 6 Gb/s", 555 * MB, read_speed, write_speed, **usual | rest)


def _nvme(label, capacity, link, link_speed, read_speed, write_speed, **rest):
    usual = {"read_iops": 900e3, "write_iops": 700e3, "reports": frozenset({"temperature"})}
    return Spec(label, capacity, link, link_speed, read_speed, write_speed, **usual | rest)


def _disk(label, capacity, speed, seek_s, buffer):
    rest = {"seek_s": seek_s, "buffer": buffer, "flush_s": 0.008, "trims": False}
    return _sata(label, capacity, speed, speed, **rest, heat=Heat(8, 900))


def _m1(label, **rest):
    usual = {"flash": 512 * GIB, "reports": frozenset(), "flush_s": 0.004, "write_iops": 120e3}
    return _nvme(label, 500 * GB, "Apple Fabric", 7 * GB, 2900 * MB, **usual | rest)


_PM830 = {"read_iops": 75e3, "write_iops": 30e3, "write_latency_s": 100e-6}
_FUSION_SSD = _sata("Fusion's SSD", 121_330 * MB, 480 * MB, 322 * MB, flash=128 * GIB, **_PM830)
_FUSION_DISK = _disk("Fusion's disk", TB, 175 * MB, 0.0145, 32 * MB)

REVIEWS = {
    "air-sandforce": _sata(
        *("MacBook Air, SandForce", 121_330 * MB, 490 * MB, 235 * MB),
        **{"flash": 128 * GIB, "compression": 7, "healing": 0.3},
        **{"read_iops": 40e3, "write_iops": 20e3, "write_latency_s": 200e-6},
    ),
    "air-samsung": _sata(
        "MacBook Air, Samsung", 500_280 * MB, 490 * MB, 440 * MB, flash=512 * GIB, **_PM830
    ),
    "neutron-xt": _sata(
        *("Neutron XT", 240 * GB, 540 * MB, 330 * MB),
        **{"flash": 256 * GIB, "bursty": True, "write_iops": 75e3},
        reports=frozenset({"flash-size", "temperature"}),
    ),
    "840-pro": _sata(
        *("840 Pro", 256 * GB, 512 * MB, 480 * MB),
        **{"flash": 256 * GIB, "worn_read": 466.7 / 512.1, "command_s": 70e-6, "dip": 0.8},
        reports=frozenset({"flash-size"}),
    ),
    "m1-macbook-pro": _m1("M1 MacBook Pro", write_speed=2700 * MB),
    "m1-mac-mini": _m1(
        "M1 Mac mini",
        **{"write_speed": 900 * MB, "cache": ((124 * GB, 2700 * MB),)},
        **{"stall_every_s": 80, "stall_s": 2.4},
    ),
    "fusion": _sata(
        *("Fusion Drive", 1_121_330 * MB, 480 * MB, 322 * MB),
        **{"members": (_FUSION_SSD, _FUSION_DISK), "tier": 117 * GB, "tier_buffer": 4.16 * GB},
    ),
}
MEMBERS = {"fusion-ssd": _FUSION_SSD, "fusion-disk": _FUSION_DISK}
"""Measured only for the Fusion Drive's `members_alone`."""

_COUNTING = frozenset({"temperature", "throttling"})
TODAY = {
    "tlc": _nvme(
        *("2 TB TLC", 2 * TB, "PCIe 4.0 x4", 7100 * MB, 7 * GB, 900 * MB),
        **{"flash": 2 * TIB, "cache": ((280 * GB, 6500 * MB), (500 * GB, 2 * GB))},
        **{"reports": _COUNTING, "heat": Heat(45, 40)},  # Hot when its cache fills, not throttled.
    ),
    "qlc": _nvme(
        *("2 TB QLC", 2 * TB, "PCIe 4.0 x4", 7100 * MB, 4800 * MB, 250 * MB),
        **{"flash": 2 * TIB, "cache": ((491 * GB, 3500 * MB),), "fold_speed": 250 * MB},
        **{"read_iops": 350e3, "read_latency_s": 95e-6, "dip": 0.7},
    ),
    "sata-8tb": _sata(
        *("8 TB SATA", 8 * TB, 550 * MB, 450 * MB),
        **{"flash": 8 * TIB, "dip": 0.85, "mixing": 0.5, "reports": frozenset({"temperature"})},
    ),
    "gen5": _nvme(
        *("4 TB at 14 GB/s", 4 * TB, "PCIe 5.0 x4", 14_300 * MB, 14 * GB, 3800 * MB),
        **{"flash": 4 * TIB, "cache": ((420 * GB, 12_500 * MB),), "fold_speed": 1500 * MB},
        **{"read_iops": 1.5e6, "write_iops": 1.4e6, "command_s": 7e-6, "reports": _COUNTING},
    ),
    "throttling": _nvme(
        *("1 TB that throttles", TB, "PCIe 4.0 x4", 7100 * MB, 5 * GB, 3500 * MB),
        # Its sensor is far from the heat, and it counts no events.
        **{"flash": TIB, "heat": Heat(45, 50, throttle_c=58, resume_c=52, slowdown=3500 / 800)},
    ),
    "hard-disk": _disk("4 TB hard disk", 4 * TB, 220 * MB, 0.0125, 256 * MB),
    "usb-stick": Spec(
        *("USB stick", 64 * GB, "USB 5 Gb/s", 400 * MB, 130 * MB, 30 * MB),
        **{"flash": 64 * GIB, "read_iops": 2500, "write_iops": 600, "command_s": 250e-6},
        **{"buffer": MB, "flush_s": 0.005, "trims": False, "mixing": 1, "noise": 0.03},
        **{"stall_every_s": 8, "stall_s": 2.5},
    ),
    "30tb": _nvme(
        *("30.72 TB", 30_720 * GB, "PCIe 4.0 x4", 7100 * MB, 6800 * MB, 3600 * MB),
        **{"flash": 32 * TIB, "read_latency_s": 80e-6, "flush_s": 20e-6},
        reports=_COUNTING | {"flash-writes", "flash-size"},
    ),
}
FOLDERS = {
    f"{name}-folder": replace(spec, label=f"{spec.label}, folder", full_share=0.7)
    for name, spec in TODAY.items()
}
DRIVES = REVIEWS | TODAY | FOLDERS


def _emulated(label, capacity, flash, write_speed, **rest):
    """A 4 KiB request keeps one of four dies busy."""
    fastest = rest["cache"][0][1] if "cache" in rest else write_speed
    return Spec(
        *(label, capacity, "FUSE", GB, 20 * MB, write_speed),
        **{"flash": flash, "buffer": 0, "mixing": 0, "noise": 0.002, "dip": 0.3, **rest},
        **{"read_latency_s": 4 * 4096 / (20 * MB), "write_latency_s": 4 * 4096 / fastest},
        reports=frozenset({"flash-size", "flash-writes", "temperature"}),
    )


EMULATED = {
    "plain": _emulated("Like the emulated plain", 2**25, 38_010_880, 16 * MB),
    "slc-cache": _emulated(
        *("Like the emulated slc-cache", 2**26, 76_021_760, 6 * MB),
        **{"cache": ((24 * 2**20, 18 * MB),), "fold_speed": 6 * MB},
        **{"cache_shrinks": False, "rests_after_s": 0.25},
    ),
}
"""Twins of two emulated drives, from their parameters, to hold the rig against real fio."""
SPECS = DRIVES | MEMBERS | EMULATED
