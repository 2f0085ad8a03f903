"""One launch of the simulated fio."""

import errno
import json
import math
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from drivelab.simulator.fio.job import NotModelledError, SimulatedJob, parse
from drivelab.simulator.fio.logs import Logs
from drivelab.simulator.fio.replay import run_replay
from drivelab.simulator.fio.results import Work, entries
from drivelab.simulator.fio.workload import run_workload
from drivelab.simulator.volume import Volume

VERSION = "fio-3.41"
EPOCH_S = 1_767_225_600
"""When the simulated clock starts: the first of January 2026."""
_STARTING_S, _ENDING_S = 0.29, 0.1
_POLL_S, _BETWEEN_JOBS_S = 0.1, 0.2


def _run_job(
    job: SimulatedJob, volume: Volume, folder: Path, logs: Logs, *, read_only: bool
) -> Work:
    if "read_iolog" in job.options:
        return run_replay(job, volume, folder, logs)
    path = folder / job.options.get("filename", f"{job.name}.0.0")
    if read_only and not job.options.get("rw", "read").endswith("read"):
        raise OSError(errno.EROFS, "job has write bit set, but fio is in read-only mode")
    if not volume.size_of(path) and job.options.get("allow_file_create") == "0":
        raise OSError(errno.ENOENT, "file creation disallowed by allow_file_create=0")
    return run_workload(job, volume, path, logs)


def run_fio(
    volume: Volume,
    chance: np.random.Generator,
    arguments: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
) -> subprocess.CompletedProcess[str]:
    program, shared, jobs = parse(arguments, folder, variables)
    if (output_format := program.get("output-format")) not in ("json", "json+"):
        raise NotModelledError("fio with output other than JSON")
    if not all(job.flag("stonewall") for job in jobs[1:]):
        raise NotModelledError("sections side by side, without `stonewall`")
    device, reported, first_worker = volume.device, [], 1
    device.idle(_STARTING_S)
    launched_s = ready_s = device.now_s
    for group, job in enumerate(jobs):
        # fio counts a delay from its own start, not from the end of the job before.
        device.idle(max(ready_s, launched_s + job.seconds("startdelay")) - device.now_s)
        began_s, logs = device.now_s, Logs(job, folder, first_worker, device.spec, chance)
        try:
            work = _run_job(job, volume, folder, logs, read_only="readonly" in program)
        except OSError as error:
            return subprocess.CompletedProcess(arguments, 1, f"fio: {error}")
        heading = {
            "jobname": job.name,
            "groupid": group,
            "job_start": round((EPOCH_S + device.now_s - work.seconds) * 1000),
            "error": 0,
            "job options": job.own,
        }
        reported += [
            heading | each for each in entries(job, work, histogram=output_format == "json+")
        ]
        first_worker += job.number("numjobs", 1)
        # fio notices that a job has ended only when it next looks.
        ready_s = (
            began_s + math.ceil((device.now_s - began_s) / _POLL_S) * _POLL_S + _BETWEEN_JOBS_S
        )
    device.idle(_ENDING_S)
    text = json.dumps({"fio version": VERSION, "global options": shared, "jobs": reported})
    if "output" not in program:
        return subprocess.CompletedProcess(arguments, 0, text)
    Path(folder, program["output"]).write_text(text, "utf-8")
    return subprocess.CompletedProcess(arguments, 0, "")
