"""What SATA SSDs do differently, by maker or controller.

Hundreds of brands share a dozen controllers, and smartctl's database misses or misnames a third of
them. So a family is known mostly by which attribute numbers it has. The first row that fits counts.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from drivelab.values.units import GIB, MIB

SECTOR = 512

type Gauge = tuple[int, Literal["value", "raw", "third byte"]]
"""An attribute, and which of its numbers is a percentage: left, or in the third byte, used."""


@dataclass(frozen=True)
class Family:
    """Which attributes a family of SSDs uses for what. None: it has none that can be trusted."""

    has: tuple[int, ...] = ()
    pattern: str = ""
    """Searched for in the model's name, followed by a space and the firmware version."""
    writes: tuple[int, ...] = (241,)
    """The attributes that count host writes; empty if no count can be trusted."""
    write_unit_bytes: int | None = None
    life: Gauge | None = None
    life_goes_negative: bool = False
    spare: Gauge | None = None
    erase_cycles: int | None = None
    errors: tuple[int, ...] = (187, 198)
    pending: int | None = 197


_SAMSUNG = "(?i)samsung|^MZ"
_INTEL = Family(
    has=(225, 232, 233),
    writes=(241, 225),
    write_unit_bytes=32 * MIB,
    life=(233, "value"),
    spare=(232, "value"),
)
_HP = Family(
    has=(171, 172, 173, 174, 183, 184, 188, 198),
    write_unit_bytes=32 * MIB,
    life=(173, "value"),
    erase_cycles=173,
)
_PHISON = Family(has=(168, 170, 173, 218), write_unit_bytes=GIB, life=(231, "raw"))
_SILICON_MOTION = Family(
    has=(160, 161, 164, 165, 166, 167),
    write_unit_bytes=32 * MIB,
    life=(169, "raw"),
    spare=(232, "raw"),
    erase_cycles=167,
    errors=(160,),
    pending=None,  # it repeats the count of replaced blocks
)
FAMILIES = {
    "Crucial and Micron": Family(
        has=(173, 202, 206),
        writes=(246,),
        write_unit_bytes=SECTOR,
        life=(202, "value"),
        life_goes_negative=True,
        erase_cycles=173,
        pending=None,  # it comes and goes on a sound MX500
    ),
    "Intel 330 and 520": replace(_INTEL, pattern="SSDSC2C[TW]...A3", errors=()),
    "Intel": _INTEL,
    "Kingston A400": Family(
        has=(218, 231, 233, 244, 245, 246),
        write_unit_bytes=GIB,
        life=(231, "raw"),
        erase_cycles=244,
    ),
    "Phison S9": replace(_PHISON, pattern=" S9FM", write_unit_bytes=MIB),
    "Phison": _PHISON,
    "Supermicro SATA DOM": replace(_SILICON_MOTION, has=(15, 160, 161), write_unit_bytes=GIB),
    "Silicon Motion": _SILICON_MOTION,
    "ADATA SP920": Family(pattern="ADATA SP920", writes=()),
    "SK hynix": Family(has=(177,), pattern="hynix|^HFS", life=(177, "value")),
    "SandForce": Family(
        has=(171, 172, 174, 177, 231, 233, 234), write_unit_bytes=GIB, life=(231, "value")
    ),
    "SanDisk and WD": Family(
        has=(166, 167, 168, 169, 230, 232, 233),
        write_unit_bytes=GIB,
        life=(230, "third byte"),
        spare=(232, "value"),
    ),
    "SanDisk X300 for HP": replace(_HP, has=(), pattern="SanDisk SD7.*-1006", writes=()),
    "Made for HP": _HP,
    "Lite-On and Plextor": Family(pattern="LITEON|PLEXTOR", write_unit_bytes=32 * MIB),
    "Made for Lenovo": Family(
        has=(170, 171, 172, 173, 174, 178, 233), write_unit_bytes=GIB, life=(233, "value")
    ),
    "Samsung": Family(has=(177,), pattern=_SAMSUNG, life=(177, "value"), spare=(179, "value")),
    "Samsung in laptops": Family(has=(173,), pattern=_SAMSUNG, life=(173, "value")),
    "Innodisk": Family(
        has=(163, 165, 167, 169, 225, 229),
        write_unit_bytes=32 * MIB,
        life=(169, "value"),
        erase_cycles=167,
    ),
    "Realtek": Family(has=(161, 162, 163, 164, 206, 207, 249), write_unit_bytes=GIB),
    "Foresee": Family(has=(161, 164, 167, 243, 244, 248), write_unit_bytes=GIB, erase_cycles=167),
    "Maxio and Yeestor": Family(has=(165, 166, 167), erase_cycles=167),
}

# For the rest we go by the names in smartctl's database, and only by those that state their unit.
HOST_UNITS = {
    "Host_Writes_MiB": MIB,
    "Host_Writes_32MiB": 32 * MIB,
    "Host_Writes_GiB": GIB,
    "Lifetime_Writes_GiB": GIB,
    "Total_Writes_GiB": GIB,
    "Total_Writes_GB": GIB,
}
FLASH_UNITS = {
    ("NAND_Writes_32MiB",): 32 * MIB,
    ("Flash_Writes_32MiB",): 32 * MIB,
    ("TLC_Writes_32MiB", "SLC_Writes_32MiB"): 32 * MIB,
    # In the same unit as these drives' Host_Writes_GiB, which their maker also calls GB.
    ("NAND_GB_Written_TLC", "NAND_GB_Written_SLC"): GIB,
    ("NAND_GB_Written_TLC",): GIB,
    ("NAND_GiB_Written",): GIB,
    ("NAND_Writes_1GiB",): GIB,
    ("NAND_Writes_GiB",): GIB,
    ("Flash_Writes_GiB",): GIB,
    ("Total_NAND_Writes_GiB",): GIB,
    ("Total_NAND_Prog_Ct_GiB",): GIB,
    ("Lifetime_NAND_Prg_GiB",): GIB,
}
LIFE_LEFT = ("SSD_Life_Left", "Percent_Lifetime_Remain", "Lifetime_Remaining%")
SPARE_LEFT = ("Available_Reservd_Space", "Perc_Avail_Resrvd_Space")
POWER_LOSSES = (
    "Unsafe_Shutdown_Count",
    "Unexpect_Power_Loss_Ct",
    "Unexpected_Power_Loss",
    "POR_Recovery_Count",
)


def family_of(numbers: Collection[int], model_and_firmware: str) -> Family:
    for family in FAMILIES.values():
        has_all = all(number in numbers for number in family.has)
        if has_all and re.search(family.pattern, model_and_firmware):
            return family
    return Family()
