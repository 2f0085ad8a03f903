import os
import signal
import subprocess
import sys

import pytest

from drivelab.drives.folder.subfolder import MARKER
from drivelab.drives.volume import reserve_bytes
from drivelab.system.errors import DrivelabError
from drivelab.system.tools import run_tool
from drivelab.values.units import GB, GIB, KIB, MIB, TB
from drives.folder_rigs import folder_drive, leave_the_machines_disk_alone


@pytest.fixture
def folder(tmp_path, monkeypatch):
    leave_the_machines_disk_alone(monkeypatch)
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "a b:c#d;$HOME é [x]"
    folder.mkdir()
    (folder / "span").write_text("precious")
    return folder


@pytest.fixture
def drive(folder):
    drive = folder_drive(folder)
    drive.attach()
    yield drive
    drive.detach()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.name != MARKER and path.is_file())
    return sorted(path.read_text() for path in files)


def assert_untouched(folder):
    assert [path.name for path in folder.iterdir()] == ["span"]
    assert contents(folder) == ["precious"]


def keep_a_file(drive, text):
    drive.attach()
    with drive.files(["kept"], KIB) as place:
        (place / "kept").write_text(text)
    drive.detach(keep_files=True)
    return place


def test_fio_writes_in_an_awkward_folder_and_nothing_is_left(drive, folder):
    with drive.span(MIB) as span:
        job = ["--name=x", "--thread", "--rw=write", f"--size={MIB}", f"--filename={span.name}"]
        subprocess.run(["fio", *job], cwd=span.parent, check=True, capture_output=True)
    assert (span.parent.parent, span.stat().st_size) == (folder, MIB)
    assert drive.erase() == "none"
    assert not span.exists()
    drive.detach()
    assert_untouched(folder)


def test_looking_changes_nothing(folder):
    drive = folder_drive(folder)
    facts = drive.facts()
    drive.check(MIB)
    drive.detach()
    assert_untouched(folder)
    assert set(facts.cannot) == {"erase", "trim", "switch-discard", "encrypt"}
    assert folder.name not in facts.model_dump_json()
    assert facts.identity == folder_drive(folder.parent, name="other").facts().identity


@pytest.mark.parametrize("stranger", ["empty", "folder", "file", "link", "linked marker"])
def test_a_strangers_entry_of_our_name_is_not_adopted(folder, tmp_path, stranger):
    place = keep_a_file(folder_drive(folder), "theirs")
    moved = place.rename(tmp_path / "moved")
    if stranger == "link":
        place.symlink_to(moved)
    elif stranger == "file":
        place.write_text("theirs")
    else:
        place.mkdir()
        if stranger != "empty":
            (place / "kept").write_text("theirs")
        if stranger == "linked marker":
            (place / MARKER).symlink_to(moved / MARKER)
    before = sorted(tmp_path.rglob("*")), contents(tmp_path)
    drive = folder_drive(folder)
    assert keep_a_file(drive, "ours") != place
    drive.attach()
    drive.detach()
    assert (sorted(tmp_path.rglob("*")), contents(tmp_path)) == before


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_planted_link_is_neither_lent_nor_followed(drive, folder, link, recorded):
    with drive.files(["span"] if recorded else [], 0) as place:
        link(folder / "span", place / "span")
    with pytest.raises(DrivelabError, match="not a file that drivelab made"), drive.span(KIB):
        pass
    drive.detach()
    assert (folder / "span").read_text() == "precious"
    assert os.path.lexists(place / "span") != recorded


def test_a_subfolder_swapped_for_a_link_leads_nowhere(drive, folder, tmp_path):
    with drive.span(KIB) as span:
        span.write_text("ours")
    span.parent.rename(tmp_path / "moved")
    span.parent.symlink_to(folder)
    with pytest.raises(DrivelabError, match="was replaced"), drive.span(KIB):
        pass
    drive.detach()
    assert contents(tmp_path) == ["precious"]


def test_only_recorded_files_are_removed(drive, folder):
    with drive.files(["a", "b"], KIB) as place:
        for name in ("a", "b", "notes"):
            (place / name).write_text(name)
    with pytest.raises(DrivelabError, match="did not make notes"):
        drive.delete(["a", "notes"])
    drive.delete(["a"])
    assert contents(place) == ["b", "notes"]
    drive.detach()
    assert contents(folder) == ["notes", "precious"]


@pytest.mark.parametrize("name", ["../span", "/span", "", "..", "a\nb", MARKER])
def test_names_must_be_plain(drive, name):
    with pytest.raises(DrivelabError, match="plain name"), drive.files([name], KIB):
        pass


def test_a_damaged_record_removes_nothing_else(folder):
    place = keep_a_file(folder_drive(folder), "ours")
    (place / "file-1").write_text("theirs")
    with (place / MARKER).open("a") as marker:
        marker.write("../span\nfile-1")
    drive = folder_drive(folder)
    drive.attach(keep_files=True)
    with drive.files(["x"], KIB):
        (place / "x").write_text("ours too")
    drive.detach()
    assert contents(folder) == ["precious", "theirs"]


@pytest.mark.parametrize("then", ["nothing", "the project moves", "the drive is renamed"])
def test_the_next_attach_clears_what_a_kill_left(folder, monkeypatch, then):
    script = (
        "import os, sys\n"
        "from drivelab.drives.folder.drive import DriveSettings, FolderDrive\n"
        "drive = FolderDrive(DriveSettings(name='disk', folder=sys.argv[1]))\n"
        "drive.attach()\n"
        "with drive.span(10) as span:\n"
        "    span.write_text('left')\n"
        "    os.kill(os.getpid(), 9)\n"
    )
    run_tool(sys.executable, "-c", script, folder, ok=(-signal.SIGKILL,))
    assert contents(folder) == ["left", "precious"]
    if then == "the project moves":
        monkeypatch.chdir(folder)
    drive = folder_drive(folder, name="new" if then == "the drive is renamed" else "disk")
    drive.check(KIB)
    assert contents(folder) == ["left", "precious"]
    drive.attach()
    assert contents(folder) == ["precious"]
    drive.detach()
    assert_untouched(folder)


def test_the_files_of_a_run_in_progress_are_not_taken_for_abandoned(drive, folder):
    with drive.span(KIB) as span:
        span.write_text("in use")
    other = folder_drive(folder, name="other")
    other.attach()
    other.detach()
    assert contents(folder) == ["in use", "precious"]


def test_files_kept_for_a_restart_follow_a_project_that_moves(folder, tmp_path, monkeypatch):
    (before := tmp_path / "old place").mkdir()
    monkeypatch.chdir(before)
    keep_a_file(folder_drive(folder), "kept")
    monkeypatch.chdir(before.rename(tmp_path / "new place"))
    drive = folder_drive(folder)
    drive.check(KIB)
    drive.attach(keep_files=True)
    with drive.files(["kept"], KIB) as place:
        assert (place / "kept").read_text() == "kept"
    drive.detach()
    assert_untouched(folder)


def test_kept_files_survive_other_drives_and_projects(folder, tmp_path, monkeypatch):
    owner = folder_drive(folder)
    keep_a_file(owner, "kept")
    others = [folder_drive(folder, name="other")]
    monkeypatch.chdir(folder)
    for other in [*others, folder_drive(folder)]:
        other.attach()
        other.detach()
    monkeypatch.chdir(tmp_path)
    restarted = folder_drive(folder)
    restarted.check(KIB)
    restarted.detach()
    restarted.attach(keep_files=True)
    with restarted.files(["kept"], KIB) as place:
        assert (place / "kept").read_text() == "kept"
    restarted.detach()
    assert_untouched(folder)


@pytest.mark.parametrize(
    ("name", "problem"), [("absent", "does not exist"), ("span", "is not a folder")]
)
def test_a_bad_folder_names_the_key(folder, name, problem):
    with pytest.raises(DrivelabError, match=f"`folder` .* {problem}. Create"):
        folder_drive(folder / name).facts()
    with pytest.raises(DrivelabError, match=f"`encrypted_folder` .* {problem}. Create"):
        folder_drive(folder, encrypted_folder=folder / name).check(KIB)
    assert_untouched(folder)


def test_too_much_data_is_refused_first(drive):
    with pytest.raises(DrivelabError, match="smaller `scale`"):
        drive.check(10**6 * TB)
    with pytest.raises(DrivelabError, match="reserve"), drive.span(10**6 * TB):
        pass


def test_what_a_folder_cannot_do_is_refused(drive):
    with pytest.raises(DrivelabError, match="spare drive"):
        drive.trim(0, MIB)
    with pytest.raises(DrivelabError, match="Set `encrypted_folder`"):
        drive.make_filesystem(discard=False, encrypted=True)


def test_the_reserve_suits_the_volume():
    sizes = (60 * MIB, 32 * GB, 500 * GB, 4 * TB)
    assert [reserve_bytes(size) for size in sizes] == [6 * MIB, GIB, 5 * GB, 16 * GIB]
