"""What each drive is, by its own account and by its `spec`."""

import pandas as pd

from drivelab.analysis.identity import flash_size, identity
from drivelab.analysis.tables import UNKNOWN
from drivelab.report.markdown import block, blocks, escape, strong, table, tiles
from drivelab.results.study import DriveRun, Study
from drivelab.values.units import format_size


def _rated(read: float | None, write: float | None, unit: str) -> str | None:
    figures = " / ".join(f"{each:,.10g}" if each else UNKNOWN for each in (read, write))
    return f"{figures} {unit}" if read or write else None


def specification(drive_run: DriveRun) -> dict[str, str]:
    """Only what is known. A reviewer's row replaces one of ours of the same name."""
    spec, facts, known = drive_run.listed.spec, drive_run.facts, identity(drive_run)
    is_volume = facts.kind == "folder" and not spec.capacity
    sizes = {
        "Volume" if is_volume else "Capacity": spec.capacity or facts.capacity_bytes,
        "Flash": flash_size(drive_run),
        "Endurance": spec.endurance,
    }
    rows = {
        "Model": known["model"],
        "Controller": known["controller"],
        "Firmware": facts.firmware,
        "Link": facts.link,
        **{name: format_size(size) for name, size in sizes.items() if size},
        "Filesystem": facts.filesystem if facts.kind == "folder" else None,
        "Rated read / write": _rated(spec.rated_read_mb_s, spec.rated_write_mb_s, "MB/s"),
        "Rated random": _rated(spec.rated_read_iops, spec.rated_write_iops, "IOPS"),
        "Price": spec.price,
    }
    return {name: text for name, text in (rows | spec.rows).items() if text}


def specification_section(drive_run: DriveRun) -> str:
    rows = specification(drive_run).items()
    cells = [blocks(block("note", escape(name)), strong(text)) for name, text in rows]
    return blocks(f"## {escape(f'About {drive_run.label}')}", tiles(cells)) if cells else ""


def specifications_table(study: Study) -> str:
    """For several drives."""
    described = {each.label: own for each in study.latest if (own := specification(each))}
    if len(study.latest) < 2 or not described:
        return ""
    texts = ["; ".join(f"{name}: {own[name]}" for name in own) for own in described.values()]
    return table(pd.DataFrame({"Drive": list(described), "Specification": texts}))
