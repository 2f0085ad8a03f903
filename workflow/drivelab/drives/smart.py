"""Reading health out of what smartctl, nvme-cli and diskutil print."""

from typing import Any

from drivelab.drives.base import Health
from drivelab.units import GIB, MIB

type Report = dict[str, Any]

_NVME_UNIT_BYTES = 512_000
_ZERO_CELSIUS_K = 273
# Vendors reuse attribute numbers, so we go by the names in smartmontools' drive database, and
# only by those that state their unit.
_HOST_UNITS = {
    "Host_Writes_MiB": MIB,
    "Host_Writes_32MiB": 32 * MIB,
    "Host_Writes_GiB": GIB,
    "Lifetime_Writes_GiB": GIB,
    "Total_Writes_GiB": GIB,
}
_FLASH_UNITS = {
    ("NAND_Writes_32MiB",): 32 * MIB,
    ("Flash_Writes_32MiB",): 32 * MIB,
    ("TLC_Writes_32MiB", "SLC_Writes_32MiB"): 32 * MIB,
    ("NAND_Writes_1GiB",): GIB,
    ("NAND_Writes_GiB",): GIB,
    ("Flash_Writes_GiB",): GIB,
    ("Total_NAND_Writes_GiB",): GIB,
    ("Total_NAND_Prog_Ct_GiB",): GIB,
    ("Lifetime_NAND_Prg_GiB",): GIB,
}
_LIFE_LEFT = ("SSD_Life_Left", "Percent_Lifetime_Remain", "Wear_Leveling_Count")
_SANDFORCE_FLASH, _SANDFORCE_HOST = 233, 234
_EARLY_SANDFORCE_STEP_GIB = 64


def parse_smartctl(report: Report) -> Health | None:
    """None where the report holds no reading, as when the device could not be opened."""
    log = report.get("nvme_smart_health_information_log", {})
    table = report.get("ata_smart_attributes", {}).get("table", [])
    raw = {row["name"]: row["raw"]["value"] for row in table}
    flash_bytes, resolution_bytes = _flash_writes(table, raw)
    # NVMe data units count what the host sent, so they say nothing of write amplification.
    host_bytes = _nvme_bytes(log.get("data_units_written")) if log else _host_writes(report, raw)
    return _unless_empty(
        Health(
            # SCSI bridges without a sensor report 0.
            temperature_c=report.get("temperature", {}).get("current") or None,
            host_written_bytes=host_bytes,
            flash_written_bytes=flash_bytes,
            flash_resolution_bytes=resolution_bytes,
            throttle_events=raw.get("Thermal_Throttling_Cnt"),
            worn_percent=log.get("percentage_used") if log else _wear(report, table),
            passed=report.get("smart_status", {}).get("passed"),
            report=report,
        )
    )


def parse_nvme_log(report: Report) -> Health | None:
    """`nvme smart-log -o json`, whose numbers are strings in some versions."""
    warning = _count(report.get("critical_warning"))
    transitions = [_count(report.get(f"thm_temp{level}_trans_count")) for level in (1, 2)]
    counted = [count for count in transitions if count is not None]
    return _unless_empty(
        Health(
            temperature_c=_celsius(report.get("temperature")),
            host_written_bytes=_nvme_bytes(report.get("data_units_written")),
            throttle_events=sum(counted) if counted else None,
            worn_percent=_count(report.get("percent_used")),
            passed=None if warning is None else warning == 0,
            report=report,
        )
    )


def parse_diskutil(info: Report) -> Health | None:
    log = info.get("SMARTDeviceSpecificKeysMayVaryNotGuaranteed", {})
    status = info.get("SMARTStatus", "")
    return _unless_empty(
        Health(
            temperature_c=_celsius(log.get("TEMPERATURE")),
            host_written_bytes=_nvme_bytes(log.get("DATA_UNITS_WRITTEN_0")),
            worn_percent=log.get("PERCENTAGE_USED"),
            passed={"Verified": True, "Failing": False}.get(status),
            report={"SMARTStatus": status, **log},
        )
    )


def _unless_empty(health: Health) -> Health | None:
    return health if health.model_dump(exclude_defaults=True, exclude={"report"}) else None


def _count(value: object) -> int | None:
    text = str(value.get("value") if isinstance(value, dict) else value).replace(",", "")
    return int(text) if text.isdecimal() else None


def _celsius(value: object) -> int | None:
    kelvin = _count(value)
    return kelvin - _ZERO_CELSIUS_K if kelvin else None


def _nvme_bytes(value: object) -> int | None:
    units = _count(value)
    return None if units is None else units * _NVME_UNIT_BYTES


def _statistic(report: Report, name: str) -> int | None:
    """One of ATA's device statistics, which mean the same on every drive."""
    pages = report.get("ata_device_statistics", {}).get("pages", [])
    rows = (row for page in pages for row in page.get("table", []))
    return next((_count(row.get("value")) for row in rows if row.get("name") == name), None)


def _host_writes(report: Report, raw: dict[str, int]) -> int | None:
    for name, unit_bytes in _HOST_UNITS.items():
        if name in raw:
            return raw[name] * unit_bytes
    sectors = _statistic(report, "Logical Sectors Written")
    # An unknown drive's attribute 241 gets this name whatever it counts.
    if sectors is None and report.get("in_smartctl_database"):
        sectors = raw.get("Total_LBAs_Written")
    return None if sectors is None else sectors * int(report.get("logical_block_size", 512))


def _flash_writes(table: list[Report], raw: dict[str, int]) -> tuple[int | None, int]:
    for names, unit_bytes in _FLASH_UNITS.items():
        if all(name in raw for name in names):
            return sum(raw[name] for name in names) * unit_bytes, len(names) * unit_bytes
    gib = {row["id"]: row["raw"]["value"] for row in table if row["name"] == "SandForce_Internal"}
    if _SANDFORCE_FLASH not in gib:
        return None, 1
    counts = (gib[_SANDFORCE_FLASH], gib.get(_SANDFORCE_HOST, 0))
    coarse = all(count % _EARLY_SANDFORCE_STEP_GIB == 0 for count in counts)
    return gib[_SANDFORCE_FLASH] * GIB, (_EARLY_SANDFORCE_STEP_GIB if coarse else 1) * GIB


def _wear(report: Report, table: list[Report]) -> int | None:
    used = _statistic(report, "Percentage Used Endurance Indicator")
    if used is None:
        used = _count(report.get("endurance_used", {}).get("current_percent"))
    if used is None and report.get("in_smartctl_database"):
        left = (row["value"] for row in table if row["name"] in _LIFE_LEFT)
        used = next((100 - percent for percent in left if percent <= 100), None)
    return used
