"""Two benches through a real Slurm. Run as: tests/lab/cluster.sh ./run pytest THIS_FILE"""

import subprocess

from project import ROOT, Project, wait_for


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_benches_measure_together_and_a_cancelled_job_resumes(tmp_path, request):
    drives = [{"name": f"ssd-{n}", "folder": f"disk-{n}", "host": f"bench-{n}"} for n in (1, 2)]
    experiments = [{"patterns": {"rounds": 4, "random_time": "300ms"}}]
    project = Project(tmp_path, drives=drives, experiments=experiments)
    for drive in drives:
        (project.folder / drive["folder"]).mkdir()
    profile = ("--profile", ROOT / "profiles" / "slurm")

    pipeline = project.start(*profile)
    request.addfinalizer(pipeline.kill)
    wait_for(lambda: project.manifests("ssd-1/*/*/round-1") or pipeline.poll() is not None)
    assert pipeline.poll() is None, pipeline.communicate()[0]
    jobs = [job.split(",") for job in slurm("squeue", "-h", "-t", "running", "-o", "%N,%i,%l,%C")]
    assert sorted(node for node, *_ in jobs) == ["bench-1", "bench-2"]
    # The plan's limit, not the profile's 30 minutes, and every processor of the node.
    for *_, limit, processors in jobs:
        assert (10 < int(limit.split(":")[0]) < 20, processors) == (True, "2")
    slurm("scancel", next(job for node, job, *_ in jobs if node == "bench-1"))
    output, _ = pipeline.communicate()
    assert pipeline.returncode != 0, output
    assert 1 <= len(project.manifests("ssd-1/*/*/[!.]*")) < 4
    assert len(project.manifests("ssd-2/*/*/[!.]*")) == 4
    assert not project.running_fio()

    kept = project.raw()
    project.run(*profile)
    assert project.raw().items() >= kept.items()
    assert len(project.manifests()) == 8
    assert set(project.table("findings")["drive"]) == {"ssd-1", "ssd-2"}
    assert (project.folder / "results" / "report.pdf").exists()
    assert not list(project.folder.glob("disk-*/*"))
