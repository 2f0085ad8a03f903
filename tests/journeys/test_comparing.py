"""docs/comparing.md, from its own commands and settings."""

import pytest

from journeys.user import User, simulated

pytestmark = pytest.mark.slow

PAGE = "docs/comparing.md"
FAST, SLOW = simulated("tlc"), simulated("sata-8tb")


@pytest.mark.poppler
def test_before_and_after(tmp_path):
    user = User(tmp_path, drives=[FAST], experiments=["rated", "sync"])
    before, after, compare, check = user.block(PAGE, "run=before").splitlines()
    user.type(before.replace("run ", "run --until collect ", 1))
    user.configure(drives=[SLOW], experiments=["rated", "sync"])
    user.type(after.replace("run ", "run --until measure ", 1))
    user.type(compare)

    changes = user.table("changes").set_index(["condition", "metric"])
    read = changes.loc["SEQ1M Q8T1 read", "throughput"]
    assert (read["before"], read["after"]) == pytest.approx((7000, 550), rel=0.05)
    assert (read["baseline"], read["watched"], read["outcome"]) == ("before", True, "worse")
    assert "worse" in user.pdf_text("-l", "1")
    assert "worse" in user.html_text()
    assert "worse" in user.type(check, status=1)


def test_three_runs_a_side_with_chosen_figures_and_limits(tmp_path):
    common = {"drives": [FAST], "experiments": ["rated", "sync"]}
    user = User(tmp_path, **common)
    sides = user.settings(PAGE, "[b1, b2, b3]")
    for seed, run in enumerate([*sides["compare"]["before"], *sides["compare"]["after"]]):
        user.configure(**common | {"drives": [FAST | {"parameters": {"seed": seed}}]})
        user.type(f"drivelab run --until measure --config run={run}")
    user.configure(**common, **sides, **user.settings(PAGE, "limits:"))
    user.type("drivelab run --until assemble")

    watched = user.table("changes").query("watched")
    assert set(watched["metric"]) == {"iops", "sync-p99"}
    assert all(watched["condition"].str.match("RND4K|etcd"))
    assert "same" in set(watched["outcome"]) <= {"same", "undecided"}
    assert "at least 500 MB/s" in user.report_source()
    done = user.shell("drivelab check")
    assert done.returncode == (0 if set(watched["outcome"]) == {"same"} else 3), done.stdout
    # Three figures, in each run of the last side.
    assert done.stdout.count("\n  met ") == 9, done.stdout


def test_a_ci_job_passes_and_then_catches_a_slower_drive(tmp_path):
    user = User(tmp_path, drives=[FAST])
    (tmp_path / "drive-ci").symlink_to(user.folder)
    job = user.block(PAGE, "JOB_ID")
    user.type(f"JOB_ID=1\n{job}")
    user.configure(drives=[SLOW])
    # Another model stands in for a slower drive, and cannot repeat the baseline's line.
    later = "\n".join(line for line in job.splitlines() if "JOB_ID" in line)
    assert "worse" in user.type(f"JOB_ID=2\n{later}", status=1)
    assert not (user.results / "report.html").exists()

    # A limit needs no baseline.
    user.configure(drives=[SLOW], run="job-2", **user.settings(PAGE, "limits:"))
    assert "missed" in user.type("drivelab check", status=1)


def test_an_engine_that_differs_on_purpose(tmp_path):
    job = {"mine": {"job": "config/own-job.fio", "rounds": 3}}
    user = User(tmp_path, drives=[FAST], experiments=[job])
    user.type("drivelab run --until measure --config run=before")
    text = (user.folder / "config/own-job.fio").read_text()
    user.write("config/own-job.fio", text.replace("ioengine=libaio", "ioengine=io_uring"))
    user.type("drivelab run --until measure --config run=after")

    check = "drivelab check --config 'compare=[before,after]'"
    meant = "'changes={on_purpose: [ioengine]}'"
    assert "ot compared" in user.type(check, status=3)
    assert "`ioengine` (libaio, then io_uring)" in user.type(f"{check} {meant}")
