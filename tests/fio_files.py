"""Real output of every kind, made once by fio's null engine, with all the runs side by side."""

import csv
import io
import signal
import subprocess
import time

import pytest

from drivelab.commands.main import main

PACED = "--ioengine=null --thread --size=1g --time_based --runtime=2 --rate_iops=200 --name=job"
LOGS = {
    "averaged": "--log_avg_msec=250",
    "both": "--log_avg_msec=250 --log_window_value=both",
    "both-offset": "--log_avg_msec=250 --log_window_value=both --log_offset=1",
    "all-columns": "--log_avg_msec=250 --log_window_value=both --log_offset=1 --log_issue_time=1",
    "epoch": "--log_avg_msec=250 --log_unix_epoch=1",
    "each": "",
    "each-both": "--log_window_value=both",
    "each-offset": "--log_offset=1",
    "each-issue": "--log_offset=1 --log_issue_time=1 --log_prio=1",
    "each-epoch": "--log_unix_epoch=1",
    "two": "--log_avg_msec=250 --numjobs=2",
    "shared": "--log_avg_msec=250 --numjobs=2 --per_job_logs=0",
    "each-shared": "--numjobs=2 --per_job_logs=0",
    "histogram": "--write_hist_log=histogram --log_hist_msec=500 --numjobs=2",
    "coarse": "--write_hist_log=coarse --log_hist_msec=500 --log_hist_coarseness=3",
}
RESULTS = {
    **{
        f"terse{v}": f"--rw=rw --output-format=json,terse --terse-version={v}" for v in (2, 3, 4, 5)
    },
    **{
        f"terse{v}-{how}": f"--rw=rw --unified_rw_reporting={how} --output-format=json,terse "
        f"--terse-version={v}"
        for v in (2, 3, 4, 5)
        for how in ("mixed", "both")
    },
    "synced": "--rw=rw --ioengine=sync --filename=synced --size=1m --fdatasync=1 --numjobs=2 "
    "--output-format=json+,normal",
    **{
        name: f"--write_iops_log={name} --write_bw_log={name} --log_avg_msec=200 {more} "
        f"--runtime=1 --name=slow --stonewall --write_iops_log={name} {more} --log_avg_msec=200 "
        "--ioengine=null --size=1g --time_based --runtime=1 --rate_iops=50 --output-format=json"
        for name, more in {"staged": "", "staged-shared": "--per_job_logs=0"}.items()
    },
    "trim3": "--rw=trim --output-format=terse --terse-version=3",
    "trim5": "--rw=trim --output-format=terse --terse-version=5",
    "normal": "--rw=rw --output-format=json,normal",
    "decimal": "--rw=rw --kb_base=1000 --lat_percentiles=1 --output-format=json,normal",
    "unified": "--rw=rw --unified_rw_reporting=both --output-format=json,normal",
    "grouped": "--rw=rw --numjobs=2 --group_reporting --output-format=json,normal",
    "dumps": "--rw=rw --numjobs=2 --status-interval=1 --output-format=json,normal",
    "failed": "--ioengine=psync --allow_file_create=0 --filename=absent --output-format=json",
    "interrupted": "--runtime=60 --write_lat_log=interrupted --status-interval=1 "
    "--output-format=json,terse,normal",
}


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fio")
    logged = {
        name: f"--rw=randrw --write_bw_log={name} --write_iops_log={name} --write_lat_log={name} "
        f"--output-format=json+ {extra}"
        for name, extra in LOGS.items()
    }
    running = {}
    # In two waves: starting too many at once would stretch the logged runs.
    for wave in (logged, RESULTS):
        for process in running.values():
            process.wait(60)
        for name, extra in wave.items():
            with (folder / f"{name}.out").open("w") as output:
                command = ["fio", *PACED.split(), *extra.split()]
                running[name] = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    interrupted = running.pop("interrupted")
    try:
        for process in running.values():
            process.wait(60)
        while interrupted.poll() is None and not (folder / "interrupted.out").stat().st_size:
            time.sleep(0.1)
    finally:
        interrupted.send_signal(signal.SIGINT)
        interrupted.wait(60)
    return folder


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def tidy(capsys):
    """Runs the command, and gives its exit status, rows and messages."""

    def tidy(*arguments):
        status = main(["tidy", *map(str, arguments)])
        output = capsys.readouterr()
        return status, list(csv.DictReader(io.StringIO(output.out))), output.err

    return tidy
