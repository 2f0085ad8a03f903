"""The filesystems of memory cards and USB sticks, which this machine's own kernel may lack."""

from math import inf

import pytest

from drivelab.drives.folder.drive import FolderDrive
from drivelab.drives.settings import DriveSettings
from drivelab.measure.this_machine import ThisMachine
from drivelab.measure.transfers import Session, Transfers
from drivelab.plans.steps import Copy, Files, Fio
from drivelab.system.tools import run_tool
from drivelab.values.units import GIB, KIB, MIB


@pytest.mark.parametrize(("kind", "largest_bytes"), [("vfat", 4 * GIB - 1), ("exfat", None)])
def test_every_kind_of_transfer(loops, usb, tmp_path, kind, largest_bytes):
    run_tool(f"mkfs.{kind}", *(["-I"] if kind == "vfat" else []), usb)
    loops.callback(run_tool, "wipefs", "--all", "--force", usb)
    point = loops.mount(usb, "-t", kind)
    drive = FolderDrive(DriveSettings(name="stick", folder=point))
    facts = drive.facts()
    assert (facts.filesystem, facts.largest_file_bytes) == (kind, largest_bytes)
    loops.callback(drive.detach)
    drive.attach()
    transfers = Transfers(Session(drive, drive.facts(), ThisMachine(), inf), tmp_path)
    shape = {"pattern": "random", "block_bytes": 4 * KIB, "span_bytes": 256 * KIB}
    records = [
        transfers.workload(Fio(name="mix", read_percent=0, **shape)),
        transfers.files(Files(name="files", direction="write", sizes_bytes={"a": MIB})),
        transfers.copy(Copy(name="copy", origin="drive", source="a", target="b", size_bytes=MIB)),
    ]
    assert len({record.direct for record in records}) == 1
    assert {"mix.json.gz", "files.json.gz", "copy.csv.gz"} <= {e.name for e in tmp_path.iterdir()}
    drive.detach()
    assert not list(point.iterdir())
