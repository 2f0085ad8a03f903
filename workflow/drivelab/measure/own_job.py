"""Runs a user's job, from text that we write ourselves."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from drivelab.drives.machine import Machine
from drivelab.fio.options import SYNCHRONOUS_ENGINES, checked
from drivelab.fio.results.reading import JobResults
from drivelab.fio.run import accepted_results, why_rejected
from drivelab.measure.launch import Context
from drivelab.plans.steps import JobSection, OwnJob
from drivelab.plans.workload import Extent
from drivelab.store.records import Launch
from drivelab.system.errors import DrivelabError

_GLOBAL = ["[global]", "thread", "allow_file_create=0", "group_reporting", "randseed=${SEED}"]


def has_cached_writes(section: JobSection, machine: Machine) -> bool:
    """Whether the system caches its writes for their size, even with direct I/O."""
    extent = Extent(section.options)
    return bool(extent.write_share) and any(map(machine.caches_writes_of, extent.blocks_bytes))


def adapted_job(step: OwnJob, context: Context, *, hidden_cache: bool = False) -> OwnJob:
    """Writes that pass through a cache are flushed, and the flush is timed."""
    machine, flushing_engine = context.machine, context.flushing_engine

    def adapted(section: JobSection) -> JobSection:
        options = dict(section.options)
        if not context.direct or options.get("direct") != "1":
            options["direct"] = "0"
        cached = options["direct"] == "0" or hidden_cache or has_cached_writes(section, machine)
        if cached and Extent(options).write_share:
            options["end_fsync"] = "1"
        is_plain = options.get("ioengine", "psync") in SYNCHRONOUS_ENGINES
        if flushing_engine != "psync" and is_plain and Extent(options).write_share:
            options |= {"ioengine": flushing_engine, "iodepth": "1"}
        return section.replace(options=options)

    return step.replace(sections=list(map(adapted, step.sections)))


def job_text(step: OwnJob) -> str:
    """Checks everything again, since a stored plan is a file that anyone can edit."""
    lines = list(_GLOBAL)
    for number, section in enumerate(step.sections, 1):
        try:
            options = dict(checked(name, value) for name, value in section.options.items())
            extent = Extent(options)
            if not extent.last_start_bytes < extent.end_bytes <= step.span_bytes:
                raise ValueError("the job does not lie inside its span")
        except ValueError as error:
            raise DrivelabError(f"The stored plan is damaged ({error}). Use `redo`.") from None
        window = str(extent.log_interval_ms)
        # fio logs at the shortest of these windows.
        options |= dict.fromkeys(["log_avg_msec", "bwavgtime", "iopsavgtime"], window)
        lines += ["", f"[job{number}]", "new_group"]
        lines += [f"{name}={value}" for name, value in options.items()]
        lines.append(f"write_bw_log=${{OUTPUT}}-{number}")
    return "\n".join(lines) + "\n"


def _why_rejected(step: OwnJob, results: JobResults) -> str | None:
    if len(results.jobs) != len(step.sections):
        return f"it reported {len(results.jobs)} jobs, not {len(step.sections)}"
    for section, job in zip(step.sections, results.jobs, strict=True):
        extent = Extent(section.options)
        least_bytes, blocks = extent.most_bytes, extent.blocks_bytes
        slack_bytes = blocks[-1] * extent.depth * extent.workers
        if least_bytes and len(blocks) > 1:
            # Blocks of several sizes do not fit a range exactly, on any pass.
            margin = slack_bytes + least_bytes // 10
            least_bytes, slack_bytes = max(least_bytes - margin, 1), 2 * margin
        fault = why_rejected(
            replace(results, jobs=[job]),
            most_bytes=least_bytes,
            seconds=extent.runtime_s,
            slack_bytes=slack_bytes,
        )
        if fault:
            return f"in {section.name!r}, {fault}"
    return None


def run_own_job(step: OwnJob, target: Path, output: Path, machine: Machine) -> Launch:
    """Leaves the job as run, its results and its logs beside `output`."""
    job, report = (output.with_name(f"{output.name}.{suffix}") for suffix in ("fio", "json"))
    job.write_text(job_text(step), encoding="utf-8")
    options = [f"--filename={target.name}", "--output-format=json+"]
    if all(each.options.get("rw", "read").endswith("read") for each in step.sections):
        options.append("--readonly")
    variables = {"SEED": str(machine.seed()), "OUTPUT": str(output)}
    arguments = [*options, f"--output={report}", str(job)]
    ran = machine.run_fio(arguments, target.parent, variables)
    remedy = "Change the job: on macOS, for one, `ioengine` must be psync or posixaio"
    accepted_results(ran, report, partial(_why_rejected, step), remedy)
    return Launch(job=job.name, variables=variables, options=options)
