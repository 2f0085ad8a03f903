"""macOS's SMB, WebDAV and NTFS volumes refuse F_FULLFSYNC, with which fio's psync flushes."""

import errno
from types import SimpleNamespace

from drivelab.measure import page_cache
from drivelab.plans.steps import Files, Fio, JobSection, OwnJob
from drivelab.values.units import KIB, MIB
from drives.folder_rigs import folder_drive
from rig import transfers_on


def test_flushed_writes_use_the_engine_that_needs_no_full_flush(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(page_cache, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(
        page_cache, "fcntl", SimpleNamespace(fcntl=refuse, F_FULLFSYNC=51, F_NOCACHE=48)
    )
    drive = folder_drive(tmp_path)
    drive.attach()
    transfers = transfers_on(drive, tmp_path)
    shape = {"pattern": "sequential", "read_percent": 0, "block_bytes": 64 * KIB, "span_bytes": MIB}
    own = JobSection(name="a", options={"rw": "write", "size": str(MIB), "bs": str(64 * KIB)})
    records = [
        transfers.workload(Fio(name="flushed", flush=True, **shape)),
        transfers.workload(Fio(name="synced", sync_each=True, **shape)),
        transfers.files(Files(name="files", direction="write", sizes_bytes={"a": MIB, "b": MIB})),
    ]
    job = transfers.own_job(OwnJob(name="own", sections=[own], span_bytes=MIB)).step
    drive.detach()
    assert {record.launch.variables["ENGINE"] for record in records} == {"posixaio"}
    assert job.sections[0].options["ioengine"] == "posixaio"
