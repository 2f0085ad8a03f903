"""One run of a user's own job as tables."""

import gzip
from dataclasses import replace
from pathlib import Path
from typing import Any

from drivelab.fio.logs import merge_logs, read_log
from drivelab.fio.results import read_results
from drivelab.plans.own_job import Extent
from drivelab.plans.steps import OwnJob
from drivelab.study.model import stacked
from drivelab.study.records import Tables
from drivelab.tidy import jobs
from drivelab.tidy.general import job_rows, log_rows


def own_job_tables(folder: Path, step: OwnJob) -> tuple[list[dict[str, Any]], Tables]:
    rows, logs, latencies = [], [], []
    reported = read_results(folder / f"{step.name}.json.gz").jobs
    for number, (section, job) in enumerate(zip(step.sections, reported, strict=True), 1):
        extent = Extent(section.options)
        job = replace(job, name=section.name, options=section.options)
        rows += [row | {"span_bytes": step.span_bytes} for row in job_rows(job, extent.workers)]
        latencies.append(jobs.latencies(job).assign(job=section.name))
        # Workers that stop at a byte count end at different times, which is no stall.
        duration_s = None if extent.most_bytes else job.runtime_s
        workers = [
            read_log(path, interval_s=extent.log_interval_ms / 1000, duration_s=duration_s)
            for path in sorted(folder.glob(f"{step.name}-{number}_bw.*.log.gz"))
            if gzip.decompress(path.read_bytes())
        ]
        if len(workers) == extent.workers:
            logs.append(log_rows(section.name, merge_logs(workers).series))
    return rows, {"logs": stacked(logs), "latencies": stacked(latencies)}
