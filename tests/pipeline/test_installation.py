"""The pipeline from an installed package, far from the checkout."""

import os

import pytest

from installing import build_wheel, call, commit_elsewhere, install, without_checkout

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return commit_elsewhere(tmp_path_factory.mktemp("repository"))


@pytest.mark.git
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_makes_the_report(repository, tmp_path, source):
    package = (
        build_wheel(repository, tmp_path) if source == "wheel" else f"git+{repository.as_uri()}"
    )
    home, work = tmp_path / "venv", tmp_path / "my review"
    drivelab = install(package, home)
    installed = {path: path.stat().st_mtime_ns for path in home.rglob("*") if not path.is_symlink()}
    call("chmod", "-R", "a-w", home)
    try:
        call(drivelab, "init", work)
        chapter = work / "report" / "chapters" / "40-road.qmd"
        chapter.write_text(chapter.read_text() + "\nA remark of my own.\n")
        assert "Wrote 0 files" in call(drivelab, "init", work)
        environment = without_checkout(os.environ) | {"DRIVELAB_LOCK": str(tmp_path / "lock")}
        options = ["--config", "scale=smoke", "experiments=[road]"]
        call(drivelab, "run", *options, cwd=work, env=environment)
    finally:
        call("chmod", "-R", "u+w", home)
    assert "A remark of my own." in (work / "results" / "report.html").read_text()
    assert (work / "results" / "report.pdf").exists()
    assert list(work.glob("notebooks/*.ipynb"))
    call("git", "init", cwd=work)
    assert "text: unset" in call("git", "check-attr", "text", "data/raw/a/b.fio", cwd=work)
    assert {p: p.stat().st_mtime_ns for p in home.rglob("*") if not p.is_symlink()} == installed
